package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/linearizability/internal/checking/blocking"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/workload"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// A Queue is an ordinary blocking queue. Put and Get are required.
//
// They wait until they are served, their context ends or the queue is closed,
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
	// queue has started.
	Stop func()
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

	// Capacities are the capacities to try, by default 1, 2 and 3. Small ones
	// find the most, because a script makes only some 20 calls.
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
}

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

// TestQueue tests an ordinary blocking queue against its owner's promises, in
// the subtests "stepped" and "racing".
//
// It calls newQueue for each history, and once beforehand to see whether there
// is a Close and a Len. The elements are positive.
func TestQueue(t *testing.T, newQueue func(capacity int) Queue, promises Promises, options Options) {
	t.Helper()
	test(t, options, queueSuite(newQueue, promises))
}

func queueSuite(newQueue func(int) Queue, p Promises) builder {
	return func(s *suite) error {
		capacities, err := p.capacities()
		if err != nil {
			return err
		}
		probe := &queueSubject{newQueue: newQueue}
		if err := s.probe(probe, spec.Call{Op: spec.FIFOQueue, Attrs: spec.Attrs{Capacity: int64(capacities[0])}}); err != nil {
			return err
		}
		q := probe.queue
		if q.Put == nil || q.Get == nil {
			return errors.New("a Queue needs both Put and Get")
		}
		if q.Close == nil {
			s.skip("missing/Close", "the queue has no Close")
		}
		if q.Len == nil {
			s.skip("missing/Len", "the queue has no Len")
		}

		s.local.New = func(spec.Dialect) spec.Subject { return &queueSubject{newQueue: newQueue} }
		s.source = "conformance.TestQueue: an ordinary queue under TensorFlow's op names, which sluice check would judge by the wrong rules"
		s.MayLeak = !s.FailOnLeak
		s.schedulesPerRun = 8
		s.Chancy = true // select chooses at random
		s.Admits = func(sc script.Script) bool {
			return slices.Contains(capacities, int(sc.Bursts[0][0].Call.Attrs.Capacity))
		}
		s.Contract = blocking.Rules{
			Order: blocking.Order(p.Order), Fair: p.Fair, Unbounded: p.Unbounded, StrictCancel: p.StrictCancel,
			OnClose: blocking.OnClose(p.OnClose), StrictClose: p.StrictClose, CloseDropsItems: p.CloseDropsItems,
		}
		w := workload.Ordinary{Capacities: capacities, Unbounded: p.Unbounded, Close: q.Close != nil, Len: q.Len != nil}
		s.generators = append(s.generators, w)
		s.addGenerated("stepped", w.Stepped, nil)
		s.addGenerated("racing", w.Racing, nil)
		return nil
	}
}

// capacities checks the promises, and returns the capacities to try.
func (p Promises) capacities() ([]int, error) {
	capacities := p.Capacities
	if len(capacities) == 0 {
		capacities = []int{1, 2, 3}
	}
	switch least := slices.Min(capacities); {
	case p.Order < FIFO || p.Order > Unordered:
		return nil, fmt.Errorf("unknown Order %d", p.Order)
	case p.OnClose < CloseFailsPuts || p.OnClose > CloseAwaitsPuts:
		return nil, fmt.Errorf("unknown OnClose %d", p.OnClose)
	case p.Rendezvous && p.Unbounded:
		return nil, errors.New("an Unbounded queue cannot be a Rendezvous")
	case least < 0:
		return nil, fmt.Errorf("capacity %d is negative: for a queue with no limit, promise Unbounded", least)
	case least == 0 && !p.Rendezvous && !p.Unbounded:
		return nil, errors.New("capacity 0 needs the promise Rendezvous")
	case least > 0 && p.Rendezvous:
		return slices.Concat(capacities, []int{0}), nil
	}
	return capacities, nil
}

// queueSubject puts a Queue behind the seam.
type queueSubject struct {
	newQueue func(int) Queue
	queue    Queue
	closed   atomic.Bool
}

func (s *queueSubject) Do(ctx context.Context, call spec.Call) spec.Result {
	var err error
	switch call.Op {
	case spec.FIFOQueue:
		s.queue = s.newQueue(int(call.Attrs.Capacity))
	case spec.QueueEnqueue:
		err = s.queue.Put(ctx, int(integers(call.Inputs[0])[0]))
	case spec.QueueDequeue:
		v, err := s.queue.Get(ctx)
		return spec.ResultOf([]tensor.Tensor{tensor.Scalar(int64(v))}, err)
	case spec.QueueClose:
		// After a history, the runner closes a queue whose calls will not end.
		if s.queue.Close != nil && !s.closed.Swap(true) {
			s.queue.Close()
		}
	case spec.QueueSize:
		return spec.Result{Outputs: []tensor.Tensor{tensor.Scalar(int64(s.queue.Len()))}}
	}
	return spec.ResultOf(nil, err)
}

// Close ends the history, not the queue.
func (s *queueSubject) Close() error {
	if s.queue.Stop != nil {
		s.queue.Stop()
	}
	return nil
}
