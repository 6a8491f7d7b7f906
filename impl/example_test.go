package impl_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/impl/tensorqueue"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

func ExampleResources_Queue() {
	r := impl.New(impl.Config{})
	config := tensorqueue.Config{Name: "examples", Types: []tensor.DType{tensor.String}, Capacity: 10}
	producer, err := r.Queue("training", config)
	if err != nil {
		log.Fatal(err)
	}
	consumer, err := r.Queue("training", config)
	fmt.Println(consumer == producer, err)

	config.Capacity = 20
	_, err = r.Queue("training", config)
	fmt.Println(err)
	// Output:
	// true <nil>
	// shared queue "examples" has capacity 10, but the request is for 20
}

func ExampleResources_Do() {
	ctx := context.Background()
	r := impl.New(impl.Config{})
	r.Do(ctx, spec.Call{ID: 1, Op: spec.FIFOQueue, Attrs: spec.Attrs{
		ComponentTypes: []tensor.DType{tensor.Int64}, Capacity: 10, SharedName: "q",
	}})
	r.Do(ctx, spec.Call{ID: 2, Op: spec.QueueClose, On: 1})

	result := r.Do(ctx, spec.Call{ID: 3, Op: spec.QueueDequeue, On: 1})
	fmt.Println(result.Code)
	fmt.Println(result.Message)
	// Output:
	// OUT_OF_RANGE
	// FIFOQueue 'q' is closed and has insufficient elements (requested 1, current size 0)
}
