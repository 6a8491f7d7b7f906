package conformance

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/linearizability/internal/checking/ordinary"
)

// A Queue is an ordinary blocking queue. It needs a way to put and a way to get,
// and the rest may be left out.
//
// Put and Get wait until they are served, their context ends or the queue is closed,
// and return an error in the last two cases. Which error is up to the queue. A
// call that returns an error has had no effect. If a call is cancelled just as
// it is served, it may go either way.
type Queue struct {
	Put func(ctx context.Context, element int) error
	Get func(ctx context.Context) (int, error)

	// Close makes later Puts fail, and Gets once the queue is empty. It is
	// called at most once.
	Close func()

	// Len counts the elements in the queue, without those of parked Puts. Leave
	// it out if it is only an estimate while other calls run.
	Len func() int

	// Stop is called when a history is over, to end any goroutines that the
	// queue has started. One that is left fails the test.
	Stop func()

	// These never wait. They report false if the queue is full or closed, or if it
	// is empty. Peek leaves its element in the queue.
	TryPut       func(element int) bool
	TryGet, Peek func() (int, bool)

	// These fail when their time-out, which is positive, has passed.
	PutWithin func(element int, timeout time.Duration) error
	GetWithin func(timeout time.Duration) (int, error)

	// GetUpTo waits for one element, and takes all that there are, up to n, in one step.
	GetUpTo func(ctx context.Context, n int) ([]int, error)

	ofChannels bool
}

// Channels returns the queue whose elements go into one channel and come out of
// another, or of the same. Close closes in, so [LatePutForbidden] is implied.
func Channels(in chan<- int, out <-chan int) Queue {
	var once sync.Once
	q := Queue{ofChannels: true, Close: func() { once.Do(func() { close(in) }) }}
	q.Put = func(ctx context.Context, element int) error {
		select {
		case in <- element:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	q.Get = func(ctx context.Context) (int, error) {
		select {
		case element, ok := <-out:
			if !ok {
				return 0, errors.New("the channel is closed")
			}
			return element, nil
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	q.Stop = func() {
		q.Close()
		ctx, stop := context.WithTimeout(context.Background(), time.Second)
		defer stop()
		for _, err := q.Get(ctx); err == nil; _, err = q.Get(ctx) {
		}
	}
	return q
}

// Promises say what a [Queue] guarantees. The zero value describes a bounded
// FIFO queue that promises no more than a channel with select does.
type Promises struct {
	Order Order

	// Fair promises that parked calls are served first come, first served, and
	// that a newcomer does not get ahead of them.
	Fair bool

	// Rendezvous promises that at capacity 0 a Put waits for a Get, and returns
	// only when that Get has its element. Otherwise capacity 0 is not tried.
	Rendezvous bool

	// Unbounded promises that Put never waits, whatever the capacity.
	Unbounded bool

	// Capacities are the capacities to try, by default 1, 2, 3, 4, 7 and 64. Races
	// show soonest in the smallest.
	Capacities []int

	// StrictCancel promises that a call whose context has already ended fails.
	// Otherwise it may still succeed if it need not wait, as with select.
	StrictCancel bool

	// OnClose says what Close does to parked Puts.
	OnClose OnClose

	// StrictClose promises that no Put gets in once Close has returned (unless
	// it is kept by [CloseKeepsPuts]) or a Get has found the queue closed.
	// Otherwise a Put that overlaps Close may, as with select.
	StrictClose bool

	// CloseDropsItems allows a Get on a closed queue to fail while elements are
	// left. Otherwise they must all come out first.
	CloseDropsItems bool

	// LatePut says what a Put after Close does.
	LatePut LatePut

	// DropOldest promises that a Put on a full queue does not wait, but pushes
	// the oldest element out.
	DropOldest bool

	// These say that Put, or Get and GetUpTo, cannot be cancelled.
	PutIgnoresContext, GetIgnoresContext bool

	// These keep the calls that put, or those that get or peek, from overlapping.
	OneProducer, OneConsumer bool

	// WeakTry allows TryPut, TryGet and Peek to fail whenever another call runs
	// beside them, as they do in many lock-free queues.
	WeakTry bool
}

// A LatePut says what a Put after Close does.
type LatePut int

// The fates of late Puts.
const (
	LatePutFails     LatePut = iota // it fails
	LatePutForbidden                // it is never made, and Close is never called while a Put is open
	LatePutDropped                  // it may report success, but its element is gone
	LatePutAccepted                 // it is as if the queue were open, and so are parked Puts
)

// An Order says which element a Get gives.
type Order int

// The orders.
const (
	FIFO      Order = iota // the oldest
	Priority               // the smallest; the suite never puts the same element twice
	Unordered              // any that is in the queue
)

// An OnClose says what Close does to Puts that are parked on a full queue.
type OnClose int

// The fates of parked Puts.
const (
	CloseFailsPuts  OnClose = iota // they fail
	CloseKeepsPuts                 // Close returns, and they go in as room is made
	CloseAwaitsPuts                // Close waits until they have gone in or are cancelled
)

// TestQueue tests an ordinary blocking queue against its owner's promises, in the
// subtests of [TestObject] and in "soak". That passes many elements from producers
// to consumers at full speed, and accounts for each.
//
// It calls newQueue for each history, and once beforehand to see what the queue
// has. The elements are positive.
func TestQueue(t *testing.T, newQueue func(capacity int) Queue, promises Promises, options Options) {
	t.Helper()
	test(t, options, queueSuite(newQueue, promises))
}

func queueSuite(newQueue func(int) Queue, p Promises) builder {
	return func(s *suite) error {
		promises, err := p.set()
		if err != nil {
			return err
		}
		capacities, err := promises.Capacities(p.Capacities)
		if err != nil {
			return err
		}
		var q Queue
		if err := s.probeObject(capacities[0], func(capacity int) Object { q = newQueue(capacity); return q.object() }); err != nil {
			return err
		}
		if q.Put == nil && q.TryPut == nil && q.PutWithin == nil || q.Get == nil && q.TryGet == nil && q.GetWithin == nil && q.GetUpTo == nil {
			return errors.New("a Queue needs both Put and Get, or another form of each")
		}
		if q.ofChannels && p.LatePut == LatePutFails {
			promises |= ordinary.LatePutForbidden
		}
		if err := promises.Validate(); err != nil {
			return err
		}
		if q.Close == nil {
			s.skip("missing/Close", "the queue has no Close")
		}
		if q.Len == nil {
			s.skip("missing/Len", "the queue has no Len")
		}
		s.addObject(promises.Checker(), capacities, q.object(), func(capacity int) Object { return newQueue(capacity).object() })
		if !s.NoBubble && !s.Spins && !p.DropOldest && q.Put != nil && q.Get != nil {
			s.addSoak(newQueue, p, capacities)
		}
		return nil
	}
}

// set checks the promises, and returns them as the model takes them.
func (p Promises) set() (set ordinary.Promises, err error) {
	switch {
	case p.Order < FIFO || p.Order > Unordered:
		return 0, fmt.Errorf("unknown Order %d", p.Order)
	case p.OnClose < CloseFailsPuts || p.OnClose > CloseAwaitsPuts:
		return 0, fmt.Errorf("unknown OnClose %d", p.OnClose)
	case p.LatePut < LatePutFails || p.LatePut > LatePutAccepted:
		return 0, fmt.Errorf("unknown LatePut %d", p.LatePut)
	}
	for promise, made := range map[ordinary.Promises]bool{
		ordinary.Priority: p.Order == Priority, ordinary.Unordered: p.Order == Unordered,
		ordinary.Fair: p.Fair, ordinary.Rendezvous: p.Rendezvous, ordinary.Unbounded: p.Unbounded, ordinary.DropOldest: p.DropOldest,
		ordinary.StrictCancel: p.StrictCancel, ordinary.PutIgnoresContext: p.PutIgnoresContext, ordinary.GetIgnoresContext: p.GetIgnoresContext,
		ordinary.OneProducer: p.OneProducer, ordinary.OneConsumer: p.OneConsumer, ordinary.WeakTry: p.WeakTry,
		ordinary.CloseKeepsPuts: p.OnClose == CloseKeepsPuts, ordinary.CloseAwaitsPuts: p.OnClose == CloseAwaitsPuts,
		ordinary.StrictClose: p.StrictClose, ordinary.CloseDropsItems: p.CloseDropsItems, ordinary.LatePutForbidden: p.LatePut == LatePutForbidden,
		ordinary.LatePutDropped: p.LatePut == LatePutDropped, ordinary.LatePutAccepted: p.LatePut == LatePutAccepted,
	} {
		if made {
			set |= promise
		}
	}
	return set, set.Validate()
}

var errRefused = errors.New("false")

// object returns the ops that q has, under the names that its model gives them.
func (q Queue) object() Object {
	o := Object{Ops: map[string]Func{}, Stop: q.Stop}
	add := func(name string, has bool, f Func) {
		if has {
			o.Ops[name] = f
		}
	}
	one := func(v int, err error) ([]int, error) { return []int{v}, err }
	tried := func(v int, ok bool) ([]int, error) {
		if !ok {
			return nil, errRefused
		}
		return []int{v}, nil
	}
	timeout := func(ctx context.Context) time.Duration {
		deadline, _ := ctx.Deadline()
		return max(time.Until(deadline), 1)
	}
	add(ordinary.Put, q.Put != nil, func(ctx context.Context, v int) ([]int, error) { return nil, q.Put(ctx, v) })
	add(ordinary.TryPut, q.TryPut != nil, func(_ context.Context, v int) ([]int, error) { _, err := tried(v, q.TryPut(v)); return nil, err })
	add(ordinary.PutWithin, q.PutWithin != nil, func(ctx context.Context, v int) ([]int, error) { return nil, q.PutWithin(v, timeout(ctx)) })
	add(ordinary.Get, q.Get != nil, func(ctx context.Context, _ int) ([]int, error) { return one(q.Get(ctx)) })
	add(ordinary.TryGet, q.TryGet != nil, func(context.Context, int) ([]int, error) { return tried(q.TryGet()) })
	add(ordinary.GetWithin, q.GetWithin != nil, func(ctx context.Context, _ int) ([]int, error) { return one(q.GetWithin(timeout(ctx))) })
	add(ordinary.GetUpTo, q.GetUpTo != nil, q.GetUpTo)
	add(ordinary.Peek, q.Peek != nil, func(context.Context, int) ([]int, error) { return tried(q.Peek()) })
	add(ordinary.Len, q.Len != nil, func(context.Context, int) ([]int, error) { return one(q.Len(), nil) })
	add(ordinary.Close, q.Close != nil, func(context.Context, int) ([]int, error) { q.Close(); return nil, nil })
	return o
}
