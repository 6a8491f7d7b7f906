package queue_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/sluice/sluice/impl/queue"
	"github.com/sluice/sluice/philox"
)

// Each buffer is compared with a slice, over a walk long enough that the ring
// wraps and grows, the heap reuses slots and the shuffle runs out of samples.
func TestOrderOverALongWalk(t *testing.T) {
	stream := philox.NewStream(3, math.MaxUint64)
	for _, tt := range []struct {
		kind   kind
		config queue.Config
		take   func(items []int) (item int, rest []int)
	}{
		{fifo, queue.Config{}, func(items []int) (int, []int) { return items[0], items[1:] }},
		{priority, queue.Config{}, func(items []int) (int, []int) { slices.Sort(items); return items[0], items[1:] }},
		{shuffle, queue.Config{Seed: 3, Seed2: -1}, func(items []int) (int, []int) {
			i, last := stream.Uint32()%uint32(len(items)), len(items)-1
			item := items[i]
			items[i] = items[last]
			return item, items[:last]
		}},
	} {
		q, random := tt.kind.make(t, tt.config), rand.New(rand.NewPCG(1, 2))
		var held []int
		for step := range 1000 {
			in := random.Perm(50)[:random.IntN(12)]
			if len(in) == 1 {
				q.Enqueue(t.Context(), in[0])
			} else {
				q.EnqueueMany(t.Context(), in)
			}
			held = append(held, in...)

			want := make([]int, min(random.IntN(12), len(held)))
			for i := range want {
				want[i], held = tt.take(held)
			}
			var got []int
			var err error
			if len(want) == 1 {
				got, err = one(q.Dequeue(t.Context()))
			} else {
				got, err = q.DequeueMany(t.Context(), len(want))
			}
			if !slices.Equal(got, want) || err != nil {
				t.Fatalf("%s, step %d: got %v, %v; want %v", tt.kind.name, step, got, err, want)
			}
		}
	}
}

func TestEqualPrioritiesFollowTheHeap(t *testing.T) {
	q, err := queue.NewPriority(queue.Config{}, func(int) int64 { return 0 })
	if err != nil {
		t.Fatal(err)
	}
	q.EnqueueMany(t.Context(), count(10))
	want := []int{0, 2, 6, 9, 8, 5, 7, 4, 1, 3}
	if got, err := q.DequeueMany(t.Context(), 10); !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestUnseededShufflesDiffer(t *testing.T) {
	a, _ := shuffle.make(t, queue.Config{}, count(100)...).DequeueMany(t.Context(), 100)
	b, _ := shuffle.make(t, queue.Config{}, count(100)...).DequeueMany(t.Context(), 100)
	if slices.Equal(a, b) {
		t.Errorf("two unseeded queues both gave %v", a)
	}
}

func TestRacingBatchesDeliverEveryElementOnce(t *testing.T) {
	const workers, total = 4, 4000
	for _, k := range kinds {
		q := k.make(t, queue.Config{Capacity: 8})
		var producers, consumers sync.WaitGroup
		got := make([][]int, workers)
		for w := range workers {
			producers.Go(func() {
				for batch := range slices.Chunk(count(total)[w*total/workers:][:total/workers], 1+3*w) {
					if _, err := q.EnqueueMany(t.Context(), batch); err != nil {
						t.Error(err)
					}
				}
			})
			consumers.Go(func() {
				for err := error(nil); err == nil; {
					got[w], err = q.AppendUpTo(t.Context(), got[w], 1+2*w)
				}
			})
		}
		producers.Wait()
		q.Close()
		consumers.Wait()
		if all := slices.Sorted(slices.Values(slices.Concat(got...))); !slices.Equal(all, count(total)) {
			t.Errorf("%s delivered %d elements, want each of %d once", k.name, len(all), total)
		}
	}
}
