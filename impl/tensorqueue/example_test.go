package tensorqueue_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sluice/sluice/impl/tensorqueue"
	"github.com/sluice/sluice/spec/tensor"
)

func ExampleNew() {
	ctx := context.Background()
	q, err := tensorqueue.New(tensorqueue.Config{
		Kind:   tensorqueue.PaddingFIFO,
		Types:  []tensor.DType{tensor.Int32},
		Shapes: []tensor.PartialShape{tensor.Partial(-1)},
	})
	if err != nil {
		log.Fatal(err)
	}
	q.Enqueue(ctx, tensor.Vector[int32](1))
	q.Enqueue(ctx, tensor.Vector[int32](2, 3, 4))

	batch, err := q.DequeueMany(ctx, 2)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(batch[0].Shape())
	fmt.Println(tensor.Items[int32](batch[0]))
	// Output:
	// [2,3]
	// [1 0 0 2 3 4] <nil>
}

// The priority is left out of the config, and comes first in every tuple.
func ExampleNew_priority() {
	ctx := context.Background()
	q, err := tensorqueue.New(tensorqueue.Config{
		Kind:   tensorqueue.Priority,
		Types:  []tensor.DType{tensor.String},
		Shapes: []tensor.PartialShape{tensor.Partial()},
	})
	if err != nil {
		log.Fatal(err)
	}
	q.EnqueueMany(ctx, tensor.Vector[int64](20, 10), tensor.Vector("later", "sooner"))

	tuple, err := q.Dequeue(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tensor.Item[string](tuple[1]))
	// Output: sooner <nil>
}
