package pipeline_test

import (
	"context"
	"fmt"
	"log"
	"math/big"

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
