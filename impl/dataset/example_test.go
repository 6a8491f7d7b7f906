package dataset_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sluice/sluice/impl/dataset"
	"github.com/sluice/sluice/spec/tensor"
)

func Example() {
	ctx := context.Background()
	ds := dataset.Range(0, 5, 1).
		Shuffle(dataset.ShuffleConfig{BufferSize: 5, Seed: 87654321, Seed2: 42}).
		Repeat(2).
		Batch(dataset.BatchConfig{Size: 4})
	for batch, err := range ds.All(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(batch)
	}
	// Output:
	// [0 4 1 3]
	// [2 3 4 1]
	// [0 2]
}

func ExampleRandom() {
	ds := dataset.Random(dataset.RandomConfig{Seed: 1, Seed2: 2})
	fmt.Println(ds, ds.Types(), ds.Shapes())
	for e, err := range ds.Take(2).All(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		sample, _ := e.Int64()
		fmt.Println(sample)
	}
	// Output:
	// RandomDatasetOp(1, 2)::Dataset [int64] [[]]
	// 3878945999
	// 2364392915
}

func ExampleSlices() {
	ds := dataset.Slices(tensor.Vector("cat.png", "dog.png"), tensor.Vector[int64](3, 5))
	for e, err := range ds.All(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		components := e.Tensors()
		file, _ := tensor.Item[string](components[0])
		label, _ := tensor.Item[int64](components[1])
		fmt.Println(file, label)
	}
	// Output:
	// cat.png 3
	// dog.png 5
}

func ExampleIterator_Restore() {
	ctx := context.Background()
	ds := dataset.Range(0, 5, 1).Shuffle(dataset.ShuffleConfig{BufferSize: 5, Seed: 87654321, Seed2: 42})
	it, err := ds.Iterator()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(it.Next(ctx))

	checkpoint, err := it.Save() // bytes to keep in a file
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(it.Next(ctx))

	if err := it.Restore(checkpoint); err != nil {
		log.Fatal(err)
	}
	fmt.Println(it.Next(ctx)) // the same element again
	// Output:
	// 0 <nil>
	// 4 <nil>
	// 4 <nil>
}

func ExampleResume() {
	ctx := context.Background()
	it, err := dataset.Range(0, 5, 1).Batch(dataset.BatchConfig{Size: 2}).Iterator()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(it.Next(ctx))

	snapshot, err := it.Snapshot() // bytes to keep in a file
	if err != nil {
		log.Fatal(err)
	}
	resumed, err := dataset.Resume(snapshot) // in any process
	if err != nil {
		log.Fatal(err)
	}
	batch, err := resumed.Next(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tensor.Items[int64](batch.Tensors()[0]))
	// Output:
	// [0 1] <nil>
	// [2 3] <nil>
}

func ExampleIterator_Dataset() {
	ctx := context.Background()
	ds := dataset.Range(0, 5, 1).Shuffle(dataset.ShuffleConfig{BufferSize: 5, Seed: 87654321, Seed2: 42}).Batch(dataset.BatchConfig{Size: 5})
	it, err := ds.Iterator()
	if err != nil {
		log.Fatal(err)
	}
	snapshot, err := it.Snapshot()
	if err != nil {
		log.Fatal(err)
	}

	resumed, err := dataset.Resume(snapshot)
	if err != nil {
		log.Fatal(err)
	}
	for batch, err := range resumed.All(ctx) { // the rest of the epoch
		fmt.Println(batch, err)
	}
	for batch, err := range resumed.Dataset().All(ctx) { // the next epoch
		fmt.Println(batch, err)
	}
	// Output:
	// [0 4 1 3 2] <nil>
	// [3 4 1 0 2] <nil>
}

func ExampleDataset_Map() {
	ds := dataset.Range(0, 5, 1).
		Filter(func(e dataset.Element) (bool, error) {
			n, _ := e.Int64()
			return n%2 == 0, nil
		}).
		Map(dataset.MapConfig{Types: []tensor.DType{tensor.String}}, func(e dataset.Element) ([]tensor.Tensor, error) {
			return []tensor.Tensor{tensor.Scalar(e.String() + ".png")}, nil
		})
	for e, err := range ds.All(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(tensor.Item[string](e.Tensors()[0]))
	}
	// Output:
	// 0.png <nil>
	// 2.png <nil>
	// 4.png <nil>
}

func ExampleIterator_NextOptional() {
	it, err := dataset.Range(7, 8, 1).Iterator()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(it.NextOptional(context.Background()))
	fmt.Println(it.NextOptional(context.Background()))
	// Output:
	// some(7) <nil>
	// none <nil>
}

func ExampleUnmarshal() {
	unseeded := dataset.Random(dataset.RandomConfig{})
	definition, err := unseeded.Marshal()
	if err != nil {
		log.Fatal(err)
	}
	rebuilt, err := dataset.Unmarshal(definition)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("same seeds:", rebuilt.String() == unseeded.String())
	// Output: same seeds: true
}
