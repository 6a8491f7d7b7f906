package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/big"

	"github.com/sluice/sluice/impl/dataset"
	"github.com/sluice/sluice/impl/pipeline"
)

func ExampleParse() {
	p, err := pipeline.Parse("range(5).shuffle(5, seed=42).repeat(2).batch(5)", pipeline.Config{})
	if err != nil {
		log.Fatal(err)
	}
	for loop := range 2 {
		for batch, err := range p.Dataset.All(context.Background()) {
			if err != nil {
				log.Fatal(err)
			}
			fmt.Println(loop, batch)
		}
	}
	// Output:
	// 0 [0 4 1 3 2]
	// 0 [3 4 1 0 2]
	// 1 [2 4 3 0 1]
	// 1 [1 2 4 3 0]
}

func ExampleParseGraphDef() {
	// TensorFlow's DatasetToGraphV2 writes such bytes, and its DatasetFromGraph runs these.
	graph, err := dataset.Range(0, 5, 1).Batch(dataset.BatchConfig{Size: 3}).MarshalGraphDef()
	if err != nil {
		log.Fatal(err)
	}
	p, err := pipeline.ParseGraphDef(graph, pipeline.Config{})
	if err != nil {
		log.Fatal(err)
	}
	for batch, err := range p.Dataset.All(context.Background()) {
		fmt.Println(batch, err)
	}
	// Output:
	// [0 1 2] <nil>
	// [3 4] <nil>
}

func ExampleConfig() {
	const program = "range(3).map(decode)"
	_, err := pipeline.Parse(program, pipeline.Config{})
	fmt.Println(errors.Is(err, pipeline.ErrUnsure))
	_, err = pipeline.Parse(program, pipeline.Config{Positions: true})
	fmt.Println(err)
	// Output:
	// true
	// <nil>
}

func ExampleSeeds() {
	seeds := pipeline.NewSeeds(big.NewInt(42)) // tf.random.set_seed(42)
	fmt.Println(seeds.Dataset(nil))            // ds.shuffle(100)
	fmt.Println(seeds.Dataset(big.NewInt(7)))  // ds.shuffle(100, seed=7)
	fmt.Println(seeds.Queue(nil, "q"))         // RandomShuffleQueue(..., shared_name="q")
	// Output:
	// 42 478163327
	// 42 7
	// 42 1002747533
}
