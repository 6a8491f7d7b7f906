package schedule

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"unsafe"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/stacks"
)

// A world is what the threads of a program share. Its ops have the points that
// matter before them, as rewritten code does, and return what they saw.
type world struct {
	mu    [2]sync.Mutex
	guard [2]int
	word  [2]atomic.Int64
	pipe  [2]chan int
}

func (w *world) lock(i int) { point(opLock, "", &w.mu[i], 0); w.mu[i].Lock() }
func (w *world) unlock(i int) {
	w.mu[i].Unlock()
	point(opUnlocked, "", &w.mu[i], 0)
}

var ops = []func(w *world, i, me int) int{
	func(w *world, i, _ int) int {
		point(opRead, "", nil, uintptr(unsafe.Pointer(&w.word[i])))
		return int(w.word[i].Load())
	},
	func(w *world, i, me int) int {
		point(opWrite, "", nil, uintptr(unsafe.Pointer(&w.word[i])))
		return int(w.word[i].Swap(int64(me)))
	},
	func(w *world, i, me int) (seen int) {
		w.lock(i)
		seen, w.guard[i] = w.guard[i], me
		w.unlock(i)
		return seen
	},
	func(w *world, i, _ int) int { // may deadlock
		w.lock(i)
		w.lock(1 - i)
		w.unlock(1 - i)
		w.unlock(i)
		return 0
	},
	func(w *world, i, me int) int {
		point(opWrite, "", w.pipe[i], 0)
		w.pipe[i] <- me
		point(opDone, "", nil, 0)
		return 0
	},
	func(w *world, i, _ int) int {
		var v int
		return 10*point([]string{opSelect, opPoll}[i], "", []any{w.pipe[0], &v, false, w.pipe[1], &v, false}, 0) + v
	},
}

// outcomes returns what the threads can have seen, and how many runs it took to find out.
func outcomes(t *testing.T, program [][][2]int, e *Explorer) (seen map[string]bool, runs int) {
	seen = map[string]bool{}
	for ; e.Next(); runs++ {
		results := make([][]int, len(program))
		func() {
			defer func() { recover() }() // threads may be left blocked
			synctest.Test(t, func(*testing.T) {
				w := &world{pipe: [2]chan int{make(chan int), make(chan int, 1)}}
				s := Start(Config{Strategy: e, Bubble: stacks.Bubble(), Wait: synctest.Wait, Feed: func() {}})
				defer s.Stop()
				for me, steps := range program {
					s.Go(0, func(*Thread) {
						for _, step := range steps {
							results[me] = append(results[me], ops[step[0]](w, step[1], me+1))
						}
					})
				}
				s.Rest(0, 0)
				seen[fmt.Sprint(results)] = true
			})
		}()
	}
	if e.Err() != nil {
		t.Fatal(e.Err())
	}
	return seen, runs
}

func TestReductionLosesNoOutcome(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var reduced, unreduced int
	for range *programs {
		program := [][][2]int{make([][2]int, 1), make([][2]int, 1), make([][2]int, 1)}
		program[0] = make([][2]int, 2)
		for _, steps := range program {
			for i := range steps {
				steps[i] = [2]int{random.IntN(len(ops)), random.IntN(2)}
			}
		}
		got, few := outcomes(t, program, new(Explorer))
		want, many := outcomes(t, program, &Explorer{Unreduced: true})
		if reduced, unreduced = reduced+few, unreduced+many; !maps.Equal(got, want) {
			t.Fatalf("program %v has the outcomes\n%v, but the reduction finds\n%v", program, want, got)
		}
	}
	if t.Logf("%d runs, against %d unreduced", reduced, unreduced); 2*reduced > unreduced {
		t.Error("the reduction saves less than half")
	}
}

func TestSampledScheduleIsFollowed(t *testing.T) {
	sc := script.Script{Bursts: []script.Burst{make(script.Burst, 3)}}
	run := func(strategy Strategy) (order string, scheduled script.Script) {
		synctest.Test(t, func(*testing.T) {
			s := Start(Config{Strategy: strategy, Bubble: stacks.Bubble(), Wait: synctest.Wait, Feed: func() {}})
			defer s.Stop()
			var mu sync.Mutex
			for i := range 3 {
				s.Go(0, func(me *Thread) {
					for me.Step(i, script.Step{}); ; point(opOther, "", nil, 0) {
						mu.Lock()
						order += fmt.Sprint(i)
						done := len(order) > 10
						if mu.Unlock(); done {
							return
						}
					}
				})
			}
			s.Rest(0, 0)
			scheduled = s.Scheduled(sc)
		})
		return order, scheduled
	}
	orders := map[string]bool{}
	for seed := range uint64(50) {
		want, scheduled := run(Sample(rand.New(rand.NewPCG(seed, 0))))
		if got, _ := run(Follow(scheduled)); got != want {
			t.Fatalf("seed %d: the order is %s, and %s when its switches are followed", seed, want, got)
		}
		orders[want] = true
	}
	if len(orders) < 25 {
		t.Errorf("50 seeds gave only %d orders", len(orders))
	}
}

var programs = flag.Int("programs", 20, "random programs on which the reduction is compared with every order")
