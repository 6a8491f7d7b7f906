package queue_test

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"weak"

	"github.com/sluice/sluice/impl/queue"
)

func TestNoAllocationWithoutParking(t *testing.T) {
	ctx, in, out := t.Context(), count(16), make([]int, 0, 16)
	for _, k := range kinds {
		q := k.make(t, queue.Config{})
		allocs := testing.AllocsPerRun(1000, func() {
			q.Enqueue(ctx, 1)
			q.EnqueueMany(ctx, in)
			q.Dequeue(ctx)
			q.AppendMany(ctx, out, len(in))
		})
		if allocs != 0 || q.Size() != 0 {
			t.Errorf("%s: %v allocations a round and %d elements left, want 0 and 0", k.name, allocs, q.Size())
		}
	}
}

func TestMemoryDoesNotFollowDeclaredSizes(t *testing.T) {
	each(t, kinds, func(t *testing.T, k kind) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		q := k.make(t, queue.Config{Capacity: queue.MaxCapacity}, 1, 2, 3)
		dequeueMany(t, q, queue.MaxCapacity).wantParked()
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
			t.Errorf("allocated %d bytes for 3 elements", used)
		}
	})
}

func TestDrainedQueueKeepsNothingAlive(t *testing.T) {
	type blob [64]byte
	for name, newQueue := range map[string]func(queue.Config) (*queue.Queue[*blob], error){
		"fifo":    queue.NewFIFO[*blob],
		"shuffle": queue.NewShuffle[*blob],
		"priority": func(c queue.Config) (*queue.Queue[*blob], error) {
			return queue.NewPriority(c, func(*blob) int64 { return 0 })
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			q, err := newQueue(queue.Config{Capacity: 8})
			if err != nil {
				t.Fatal(err)
			}
			var all []weak.Pointer[blob]
			blobs := func(n int) []*blob {
				made := make([]*blob, n)
				for i := range made {
					made[i] = new(blob)
					all = append(all, weak.Make(made[i]))
				}
				return made
			}
			wantNoneAlive := func(after string) {
				synctest.Wait()
				runtime.GC()
				for i, p := range all {
					if p.Value() != nil {
						t.Fatalf("%s, after %s: element %d is alive, with %d in the queue", name, after, i, q.Size())
					}
				}
			}

			ctx := t.Context()
			for range 3 { // goes round the end of the ring
				q.EnqueueMany(ctx, blobs(6))
				q.DequeueMany(ctx, 6)
				wantNoneAlive("a batch")
			}
			q.Enqueue(ctx, blobs(1)[0])
			q.Dequeue(ctx)
			wantNoneAlive("one element")

			cancelled, cancel := context.WithCancel(ctx)
			go q.EnqueueMany(cancelled, blobs(20))
			synctest.Wait()
			cancel()
			synctest.Wait()
			q.DequeueMany(ctx, 8)
			wantNoneAlive("a cancelled enqueue")

			go q.DequeueUpTo(ctx, 8)
			q.EnqueueMany(ctx, blobs(5))
			synctest.Wait()
			q.Close()
			wantNoneAlive("a put-back")
			runtime.KeepAlive(q)
		})
	}
}
