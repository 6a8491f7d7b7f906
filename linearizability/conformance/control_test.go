package conformance_test

import (
	"context"
	"encoding/binary"
	"io"
	"runtime"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/conformance"
	"github.com/sluice/sluice/linearizability/schedule"
)

// The subjects here are those about which a scheduler might guess wrong.

func needControl(t *testing.T) {
	if !schedule.Enabled() {
		t.Skip("it needs sluice test")
	}
}

// around returns a correct queue whose Put runs inside what the maker returns.
func around(maker func() func(put func())) conformance.Suite {
	return conformance.QueueSuite(func(int) conformance.Queue {
		out, wrap := newOutbox(), maker()
		return conformance.Queue{Get: out.get, Put: func(_ context.Context, v int) error {
			wrap(func() { out <- v })
			return nil
		}}
	}, promises{Unbounded: true, PutIgnoresContext: true})
}

func holding(l sync.Locker) func(func()) {
	return func(put func()) {
		l.Lock()
		defer l.Unlock()
		put()
	}
}

type (
	countingLocker struct {
		sync.Mutex
		unlocks int
	}
	lockerByValue struct{ mu *sync.Mutex }
	outerLock     struct {
		sync.Mutex
		innerLock
	}
	innerLock struct{ sync.RWMutex }
)

func (l *countingLocker) Unlock() { l.unlocks++; l.Mutex.Unlock() }
func (l lockerByValue) Lock()     { l.mu.Lock() }
func (l lockerByValue) Unlock()   { l.mu.Unlock() }

func TestEveryKindOfLockIsControlled(t *testing.T) {
	for name, maker := range map[string]func() func(func()){
		"its own Unlock": func() func(func()) { return holding(new(countingLocker)) },
		"by value":       func() func(func()) { return holding(lockerByValue{new(sync.Mutex)}) },
		"at two depths": func() func(func()) {
			l := new(outerLock)
			return func(put func()) { holding(l)(func() { holding(&l.innerLock)(put) }) }
		},
		"a method expression": func() func(func()) {
			var mu sync.Mutex
			return func(put func()) {
				(*sync.Mutex).Lock(&mu)
				defer (*sync.Mutex).Unlock(&mu)
				put()
			}
		},
	} {
		t.Run(name, func(t *testing.T) { wantControlledPass(t, around(maker).Run(t, "racing", few)) })
	}
}

func wantControlledPass(t *testing.T, o conformance.Outcome) {
	t.Helper()
	if wantPass(t, o); o.Lost > 0 || schedule.Enabled() && o.Schedules == 0 {
		t.Errorf("control was lost %d times, in %d schedules", o.Lost, o.Schedules)
	}
}

func TestLongWorkIsNoSpin(t *testing.T) {
	busy := around(func() func(func()) {
		var mu sync.Mutex
		var once sync.Once
		return func(put func()) {
			once.Do(func() {
				for range 50_000 {
					holding(&mu)(func() {})
				}
			})
			put()
		}
	})
	wantControlledPass(t, busy.Run(t, "stepped|racing", conformance.Options{Runs: 2}))
}

func TestControlResumesAfterAStall(t *testing.T) {
	needControl(t)
	var stalled atomic.Bool
	outside := make(chan struct{})
	defer close(outside)
	o := around(func() func(func()) {
		return func(put func()) {
			if !stalled.Swap(true) {
				<-outside
				runtime.Goexit()
			}
			put()
		}
	}).Run(t, "racing", conformance.Options{Runs: few.Runs, Timeout: time.Second})
	if wantPass(t, o); o.Lost != 1 || o.Schedules < few.Runs {
		t.Errorf("control was lost %d times, and there were %d schedules", o.Lost, o.Schedules)
	}
}

// A pipe's writers wait for each other on a mutex, inside the standard library.
func TestPipeOfTheStandardLibrary(t *testing.T) {
	needControl(t)
	wantControlledPass(t, conformance.QueueSuite(func(int) conformance.Queue {
		r, w := io.Pipe()
		return conformance.Queue{
			Put: func(_ context.Context, v int) error { return binary.Write(w, binary.BigEndian, int64(v)) },
			Get: func(context.Context) (int, error) {
				var v int64
				err := binary.Read(r, binary.BigEndian, &v)
				return int(v), err
			},
			Stop: func() { w.Close() },
		}
	}, promises{Rendezvous: true, Capacities: []int{0}, PutIgnoresContext: true, GetIgnoresContext: true}).Run(t, "stepped|racing", few))
}

func TestLabelledGoroutines(t *testing.T) {
	labelled := conformance.QueueSuite(func(capacity int) conformance.Queue {
		q := condQueue(None)(capacity)
		get := q.Get
		q.Get = func(ctx context.Context) (v int, err error) {
			pprof.Do(ctx, pprof.Labels("role", "consumer [1]"), func(ctx context.Context) { v, err = get(ctx) })
			return v, err
		}
		return q
	}, promises{})
	wantControlledPass(t, labelled.Run(t, "stepped|racing", few))
	wantPass(t, labelled.Run(t, "stepped", conformance.Options{Runs: 5, NoBubble: true}))
}

func TestJanitorHidesNoLostWakeUp(t *testing.T) {
	wantFailure(t, conformance.QueueSuite(func(int) conformance.Queue {
		var mu sync.Mutex
		var items []int
		cond := sync.NewCond(&mu)
		wake := func() { holding(&mu)(cond.Broadcast) }
		life, stop := context.WithCancel(context.Background())
		go func() {
			for ticks := time.Tick(30 * time.Minute); life.Err() == nil; wake() {
				select {
				case <-ticks:
				case <-life.Done():
				}
			}
		}()
		return conformance.Queue{
			Stop: stop,
			Put: func(_ context.Context, v int) error {
				holding(&mu)(func() { items = append(items, v) }) // and wakes nobody
				return nil
			},
			Get: func(ctx context.Context) (v int, err error) {
				defer context.AfterFunc(ctx, wake)()
				mu.Lock()
				defer mu.Unlock()
				for ; len(items) == 0; cond.Wait() {
					if ctx.Err() != nil {
						return 0, ctx.Err()
					}
				}
				v, items = items[0], items[1:]
				return v, nil
			},
		}
	}, promises{Unbounded: true}).Run(t, "stepped", few), "is still parked")
}

// A limiter that reads the clock before it locks can set its own clock back.
func TestTimePassesWhereTheClockIsRead(t *testing.T) {
	needControl(t)
	model := blocking.Model[int]{Name: "limiter", Ops: []blocking.Op[int]{{
		Name: "Allow",
		Step: func(_ int, c blocking.Call) (int, *blocking.Objection) {
			return 0, blocking.Unless(!c.Failed, "its clock never goes back")
		},
	}}}
	limiter := func(readsFirst bool) conformance.Suite {
		return conformance.ObjectSuite(model, func(int) conformance.Object {
			var mu sync.Mutex
			var last time.Time
			return conformance.Object{Ops: map[string]conformance.Func{"Allow": func(context.Context, int) (_ []int, err error) {
				now := time.Now()
				mu.Lock()
				defer mu.Unlock()
				if !readsFirst {
					now = time.Now()
				}
				if now.Before(last) {
					err = io.ErrNoProgress
				}
				last = now
				return nil, err
			}}}
		})
	}
	wantFailure(t, limiter(true).Run(t, "racing", conformance.Options{}), "passes")
	wantControlledPass(t, limiter(false).Run(t, "racing", few))
}
