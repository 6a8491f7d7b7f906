package queue_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/sluice/sluice/impl/queue"
)

// A producer closes the queue when it is done, and the consumer reads batches
// until there is nothing left.
func Example() {
	ctx := context.Background()
	q, err := queue.NewFIFO[string](queue.Config{Capacity: 2})
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		defer q.Close()
		if _, err := q.EnqueueMany(ctx, []string{"a", "b", "c", "d", "e"}); err != nil {
			log.Print(err)
		}
	}()
	for {
		batch, err := q.DequeueUpTo(ctx, 3)
		if len(batch) > 0 { // elements can come with an error
			fmt.Println(batch)
		}
		if errors.Is(err, queue.ErrClosed) {
			break
		} else if err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// [a b c]
	// [d e]
}

func ExampleNewFIFO() {
	ctx := context.Background()
	q, err := queue.NewFIFO[string](queue.Config{})
	if err != nil {
		log.Fatal(err)
	}
	q.Enqueue(ctx, "first")
	q.Enqueue(ctx, "second")
	fmt.Println(q.Dequeue(ctx))
	// Output: first <nil>
}

func ExampleNewShuffle() {
	ctx := context.Background()
	q, err := queue.NewShuffle[int](queue.Config{MinAfterDequeue: 2, Seed: 1, Seed2: 2})
	if err != nil {
		log.Fatal(err)
	}
	q.EnqueueMany(ctx, []int{0, 1, 2, 3, 4, 5})
	fmt.Println(q.DequeueMany(ctx, 4))
	q.Close() // lets the last two go
	fmt.Println(q.DequeueUpTo(ctx, 4))
	// Output:
	// [5 0 2 3] <nil>
	// [1 4] <nil>
}

func ExampleNewPriority() {
	ctx := context.Background()
	q, err := queue.NewPriority(queue.Config{}, func(word string) int64 { return int64(len(word)) })
	if err != nil {
		log.Fatal(err)
	}
	q.EnqueueMany(ctx, []string{"sluice", "a", "gate"})
	fmt.Println(q.DequeueMany(ctx, 3))
	// Output: [a gate sluice] <nil>
}

// A batch that is cut short, by a cancellation or a deadline, is not lost.
func ExampleQueue_DequeueMany() {
	q, err := queue.NewFIFO[int](queue.Config{Capacity: 1})
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		q.EnqueueMany(ctx, []int{1, 2, 3})
		cancel()
	}()

	batch, err := q.DequeueMany(ctx, 100)
	fmt.Println(batch, errors.Is(err, context.Canceled))
	// Output: [1 2 3] true
}

func ExampleShortError() {
	ctx := context.Background()
	q, err := queue.NewFIFO[int](queue.Config{Name: "numbers"})
	if err != nil {
		log.Fatal(err)
	}
	q.EnqueueMany(ctx, []int{1, 2, 3})
	q.Close()

	_, err = q.DequeueMany(ctx, 4)
	fmt.Println(err)
	if short, ok := errors.AsType[*queue.ShortError](err); ok {
		fmt.Println(q.DequeueMany(ctx, short.Available))
	}
	// Output:
	// FIFOQueue 'numbers' is closed and has insufficient elements (requested 4, current size 3)
	// [1 2 3] <nil>
}
