// Package hunt holds further public queues, pools and semaphores to their contracts.
// Some of its tests find a bug, and so fail: ../verdicts lists which.
package hunt

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/jackc/puddle/v2"
	trylock "github.com/subchen/go-trylock/v2"
	"github.com/zeromicro/go-zero/core/syncx"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/conformance"
)

// testSlots tests anything that lends out a fixed number of slots: a lock, a
// semaphore or a pool. The state is the number that are free.
func testSlots(t *testing.T, givesUp blocking.GivesUp, sizes []int, open func(size int) (take func(context.Context) error, give func())) {
	model := blocking.Model[int]{Name: "slots", Sizes: sizes, Init: func(size int) int { return size }, Ops: []blocking.Op[int]{{
		Name: "Take", Flow: +1, GivesUp: givesUp,
		Step: func(free int, c blocking.Call) (int, *blocking.Objection) {
			return free - 1, blocking.Unless(free > 0 && !c.Failed, "Take waits for a free slot")
		},
		MayWait: func(free int, _ blocking.Call) *blocking.Objection {
			return blocking.Unless(free == 0, "Take waits only while no slot is free")
		},
	}, {
		Name: "Give", Flow: -1, HandsBack: []string{"Take"},
		Step: func(free int, c blocking.Call) (int, *blocking.Objection) {
			return free + 1, blocking.Unless(!c.Failed, "Give never fails")
		},
	}}}
	conformance.TestObject(t, model, func(size int) conformance.Object {
		take, give := open(size)
		return conformance.Object{Ops: map[string]conformance.Func{
			"Take": func(ctx context.Context, _ int) ([]int, error) { return nil, take(ctx) },
			"Give": func(context.Context, int) ([]int, error) { give(); return nil, nil },
		}}
	}, conformance.Options{})
}

func TestTryLock(t *testing.T) {
	testSlots(t, blocking.WithContext, []int{1}, func(int) (func(context.Context) error, func()) {
		l := trylock.New()
		return func(ctx context.Context) error {
			if !l.TryLock(ctx) {
				return ctx.Err()
			}
			return nil
		}, l.Unlock
	})
}

func TestTimeoutLimit(t *testing.T) {
	testSlots(t, blocking.AtDeadline, nil, func(size int) (func(context.Context) error, func()) {
		l := syncx.NewTimeoutLimit(size)
		return func(ctx context.Context) error {
			deadline, _ := ctx.Deadline()
			return l.Borrow(time.Until(deadline))
		}, func() { l.Return() }
	})
}

func TestZeroPool(t *testing.T) {
	testSlots(t, blocking.Never, nil, func(size int) (func(context.Context) error, func()) {
		p := syncx.NewPool(size, func() any { return 1 }, func(any) {})
		return func(context.Context) error { p.Get(); return nil }, func() { p.Put(1) }
	})
}

func TestPuddle(t *testing.T) {
	testSlots(t, blocking.WithContext, nil, func(size int) (func(context.Context) error, func()) {
		p, _ := puddle.NewPool(&puddle.Config[int]{
			MaxSize: int32(size), Constructor: func(context.Context) (int, error) { return 1, nil }, Destructor: func(int) {},
		})
		var mu sync.Mutex
		var held []*puddle.Resource[int]
		return func(ctx context.Context) error {
				r, err := p.Acquire(ctx)
				if mu.Lock(); err == nil {
					held = append(held, r)
				}
				mu.Unlock()
				return err
			}, func() {
				mu.Lock()
				r := held[0]
				held = held[1:]
				mu.Unlock()
				r.Release()
			}
	})
}
