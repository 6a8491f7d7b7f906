// Resume is a training loop that can stop and carry on. A dataset deals out
// batches of file numbers, and a shuffle queue mixes the files that are loaded.
//
//	go run . -state job.snapshot -batches 2    # again and again, until it prints nothing
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"

	"github.com/sluice/sluice/impl/dataset"
	"github.com/sluice/sluice/impl/queue"
	"github.com/sluice/sluice/spec/tensor"
)

func main() {
	state := flag.String("state", "job.snapshot", "keep the position in this `file`")
	batches := flag.Int("batches", 2, "stop after `n` batches")
	flag.Parse()
	if *batches < 1 {
		log.Fatal("-batches must be positive")
	}
	if err := run(context.Background(), *state, *batches); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, state string, batches int) error {
	it, err := open(state)
	if err != nil {
		return err
	}
	q, err := queue.NewShuffle[string](queue.Config{Capacity: 4, MinAfterDequeue: 2, Seed: 1})
	if err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	loaded := make(chan error, 1)
	go func() {
		defer q.Close() // lets out the last MinAfterDequeue files too
		loaded <- load(ctx, it, batches, q)
	}()
	for {
		file, err := q.Dequeue(ctx)
		if errors.Is(err, queue.ErrClosed) {
			break
		} else if err != nil {
			return err
		}
		fmt.Println("training on", file)
	}
	if err := <-loaded; err != nil {
		return err
	}
	// A snapshot knows nothing of the queue, so take it only now that that is empty.
	return save(it, state)
}

// open carries on from the state file, or starts afresh if there is none.
func open(state string) (*dataset.Iterator, error) {
	snapshot, err := os.ReadFile(state)
	if errors.Is(err, fs.ErrNotExist) {
		return dataset.Range(0, 6, 1).
			Shuffle(dataset.ShuffleConfig{BufferSize: 6, Seed: 7}).
			Batch(dataset.BatchConfig{Size: 4}).
			Repeat(3).
			Iterator()
	} else if err != nil {
		return nil, err
	}
	return dataset.Resume(snapshot)
}

func load(ctx context.Context, it *dataset.Iterator, batches int, q *queue.Queue[string]) error {
	for batch, err := range it.All(ctx) {
		if err != nil {
			return err
		}
		numbers, err := tensor.Items[int64](batch.Tensors()[0])
		if err != nil {
			return err
		}
		for _, n := range numbers {
			if err := q.Enqueue(ctx, fmt.Sprintf("%d.png", n)); err != nil {
				return err
			}
		}
		if batches--; batches == 0 {
			break
		}
	}
	return nil
}

// save renames the file into place, so that being killed leaves the old one whole.
func save(it *dataset.Iterator, state string) error {
	snapshot, err := it.Snapshot()
	if err != nil {
		return err
	}
	if err := os.WriteFile(state+".new", snapshot, 0o666); err != nil {
		return err
	}
	return os.Rename(state+".new", state)
}
