package schedule_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/sluice/sluice/linearizability/schedule"
	"github.com/sluice/sluice/linearizability/schedule/internal/protocol"
)

var programs = flag.Int("programs", 100, "random programs on which the reduction is compared with every order")

// race runs the functions under a strategy, each as a task of its own.
func race(t *testing.T, strategy schedule.Strategy, setUp func() []func()) (switches []schedule.Switch) {
	if !schedule.Enabled() {
		t.Skip("it needs sluice test")
	}
	defer func() { recover() }() // threads may be left blocked
	protocol.Link.Run(func() {   // sluice test would explore a synctest.Test
		s := schedule.Start(schedule.Config{Strategy: strategy, Wait: synctest.Wait, Panicked: func(v any, _ []byte) { t.Error(v) }})
		defer s.Stop()
		for task, f := range setUp() {
			s.Go(0, func(me *schedule.Thread) {
				me.Begin(task, task+1)
				f()
			})
		}
		s.Rest(schedule.Rest{})
		switches = s.Switches()
	})
	return switches
}

// A world is what the threads of a program share. Its ops return what they saw.
type world struct {
	mu    [2]sync.Mutex
	rw    sync.RWMutex
	guard [3]int
	word  [2]atomic.Int64
	pipe  [2]chan int
}

var ops = []func(w *world, i, me int) int{
	func(w *world, i, _ int) int { return int(w.word[i].Load()) },
	func(w *world, i, me int) int { return int(w.word[i].Swap(int64(me))) },
	func(w *world, i, me int) (seen int) {
		w.mu[i].Lock()
		defer w.mu[i].Unlock()
		seen, w.guard[i] = w.guard[i], me
		return seen
	},
	func(w *world, i, _ int) int { // may deadlock
		w.mu[i].Lock()
		defer w.mu[i].Unlock()
		w.mu[1-i].Lock()
		defer w.mu[1-i].Unlock()
		return 0
	},
	func(w *world, i, me int) (seen int) {
		l := []sync.Locker{&w.rw, w.rw.RLocker()}[i]
		l.Lock()
		defer l.Unlock()
		if seen = w.guard[2]; i == 0 {
			w.guard[2] = me
		}
		return seen
	},
	func(w *world, i, _ int) int {
		if !w.mu[i].TryLock() {
			return -1
		}
		defer w.mu[i].Unlock()
		return w.guard[i]
	},
	func(w *world, i, me int) int {
		w.pipe[i] <- me
		return 0
	},
	func(w *world, _, _ int) int {
		select {
		case v := <-w.pipe[0]:
			return v
		case v := <-w.pipe[1]:
			return 10 + v
		}
	},
	func(w *world, i, _ int) int {
		select {
		case v := <-w.pipe[i]:
			return v
		default:
			return -1
		}
	},
}

// outcomes returns what the threads can have seen, and how many runs it took to find out.
func outcomes(t *testing.T, program [][][2]int, e *schedule.Enumerator) (seen map[string]bool, runs int) {
	seen = map[string]bool{}
	for ; e.Next(); runs++ {
		results := make([][]int, len(program))
		race(t, e, func() (threads []func()) {
			w := &world{pipe: [2]chan int{make(chan int), make(chan int, 1)}}
			for me, steps := range program {
				threads = append(threads, func() {
					for _, step := range steps {
						results[me] = append(results[me], ops[step[0]](w, step[1], me+1))
					}
				})
			}
			return threads
		})
		seen[fmt.Sprint(results)] = true
	}
	if e.Err() != nil {
		t.Fatal(e.Err())
	}
	return seen, runs
}

func TestReductionLosesNoOutcome(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var reduced, unreduced int
	for n := range *programs {
		program := [][][2]int{make([][2]int, 2), make([][2]int, 1)}
		if n%4 == 0 {
			program = [][][2]int{make([][2]int, 1), make([][2]int, 1), make([][2]int, 1)}
		}
		for _, steps := range program {
			for i := range steps {
				steps[i] = [2]int{random.IntN(len(ops)), random.IntN(2)}
				if len(program) == 3 { // which would have millions of orders if all took locks
					steps[i][0] = []int{0, 1, 6, 7, 8}[random.IntN(5)]
				}
			}
		}
		got, few := outcomes(t, program, new(schedule.Enumerator))
		want, many := outcomes(t, program, &schedule.Enumerator{Unreduced: true})
		if reduced, unreduced = reduced+few, unreduced+many; !maps.Equal(got, want) {
			t.Fatalf("program %v has the outcomes\n%v, but the reduction finds\n%v", program, want, got)
		}
	}
	if t.Logf("%d runs, against %d unreduced", reduced, unreduced); 2*reduced > unreduced {
		t.Error("the reduction saves less than half")
	}
}

func TestSampledScheduleIsFollowed(t *testing.T) {
	run := func(strategy schedule.Strategy) (order string, switches []schedule.Switch) {
		switches = race(t, strategy, func() (threads []func()) {
			var mu sync.Mutex
			for i := range 3 {
				threads = append(threads, func() {
					for range 3 {
						mu.Lock()
						order += fmt.Sprint(i)
						mu.Unlock()
					}
				})
			}
			return threads
		})
		return order, switches
	}
	orders := map[string]bool{}
	for seed := range uint64(50) {
		want, switches := run(schedule.Sample(rand.New(rand.NewPCG(seed, 0))))
		if got, _ := run(schedule.Follow(switches)); got != want {
			t.Fatalf("seed %d: the order is %s, and %s when its switches are followed", seed, want, got)
		}
		orders[want] = true
	}
	if len(orders) < 25 {
		t.Errorf("50 seeds gave only %d orders", len(orders))
	}
}

// losesUpdate runs two threads that make so many loads, and then race to add one.
func losesUpdate(t *testing.T, strategy schedule.Strategy, loads ...int) bool {
	var idle, n atomic.Int32
	race(t, strategy, func() (threads []func()) {
		for _, count := range loads {
			threads = append(threads, func() {
				for range count {
					idle.Load()
				}
				n.Store(n.Load() + 1)
			})
		}
		return threads
	})
	return n.Load() == 1
}

func TestRaceBehindManyLoads(t *testing.T) {
	found, e := false, new(schedule.Enumerator)
	for e.Next() {
		found = losesUpdate(t, e, 60, 70) || found
	}
	if !found || e.Err() != nil {
		t.Errorf("enumeration: found = %v, and the error is %v", found, e.Err())
	}
	for seed := range uint64(10) {
		random, tries := rand.New(rand.NewPCG(seed, 0)), 1
		for ; !losesUpdate(t, schedule.Sample(random), 60, 70); tries++ {
			if tries == 300 {
				t.Fatalf("seed %d: %d samples miss it", seed, tries)
			}
		}
	}
}

func TestIncompleteSearchIsAnError(t *testing.T) {
	stopped, long, straying := new(schedule.Enumerator), new(schedule.Enumerator), new(schedule.Enumerator)
	stopped.Next()
	losesUpdate(t, stopped, 1, 1)
	for long.Next() {
		losesUpdate(t, long, 1000, 1)
	}
	for loads := 0; straying.Next(); loads++ {
		losesUpdate(t, straying, 3-loads, 1)
	}
	for name, e := range map[string]*schedule.Enumerator{"stopped early": stopped, "a long loop": long, "other steps each time": straying} {
		if !errors.Is(e.Err(), schedule.ErrIncomplete) {
			t.Errorf("%s: the error is %v", name, e.Err())
		}
	}
}
