// Package confirm shows each finding of the hunt without sluice, by repeating its
// calls until Go's own scheduler hits the window. That takes two processors.
package confirm

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jolestar/go-commons-pool/v2/collections"
	"github.com/pion/transport/v3/packetio"
	trylock "github.com/subchen/go-trylock/v2"
	"github.com/zeromicro/go-zero/core/syncx"
)

// A round has waiters, and as many calls that each serve one.
type round struct {
	waiters     int
	wait, serve func()
}

// race fails the test if it ever leaves a waiter parked that has been served.
func race(t *testing.T, newRound func() round) {
	for try := 1; try <= 3_000_000 && !t.Failed(); try++ {
		synctest.Test(t, func(t *testing.T) {
			r := newRound()
			var waiting, absent atomic.Int32
			waiting.Store(int32(r.waiters))
			absent.Store(int32(r.waiters + 1))
			start := func(f func()) {
				for absent.Add(-1); absent.Load() > 0; {
					runtime.Gosched()
				}
				for range rand.N(200) {
					absent.Load()
				}
				f()
			}
			for range r.waiters {
				go start(func() { r.wait(); waiting.Add(-1) })
			}
			start(func() {
				for range r.waiters {
					r.serve()
				}
			})
			if synctest.Wait(); waiting.Load() > 0 {
				t.Errorf("try %d: a waiter has been served, but is still parked", try)
				time.Sleep(time.Hour) // on the bubble's clock, which ends a wait that has a time-out
				for ; waiting.Load() > 0; synctest.Wait() {
					r.serve()
				}
			}
		})
	}
}

func TestTryLock(t *testing.T) {
	race(t, func() round {
		l := trylock.New()
		l.Lock()
		return round{1, func() { l.TryLockTimeout(time.Minute) }, l.Unlock}
	})
}

func TestTimeoutLimit(t *testing.T) {
	race(t, func() round {
		l := syncx.NewTimeoutLimit(1)
		l.TryBorrow()
		return round{1, func() { l.Borrow(time.Minute) }, func() { l.Return() }}
	})
}

// Readers look at the deadline inside the window, so clearing it holds them up there.
func TestPacketBuffer(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	race(t, func() round {
		b := packetio.NewBuffer()
		return round{8, func() { b.SetReadDeadline(time.Time{}); b.Read(make([]byte, 1)) }, func() { b.SetReadDeadline(time.Time{}); b.Write([]byte{1}) }}
	})
}

// yielding is a context that lets other goroutines run, as any function may.
type yielding struct{ context.Context }

func (c yielding) Done() <-chan struct{} {
	runtime.Gosched()
	return c.Context.Done()
}

func TestBlockingDeque(t *testing.T) {
	race(t, func() round {
		d := collections.NewDeque(100)
		return round{4, func() { d.PollFirstWithContext(yielding{context.Background()}) }, func() { d.AddLast(1) }}
	})
}
