// Package queuesearch searches the history of one queue, far faster than a search on
// the model can, for an order that works or a proof that none does.
//
// A search on the model tries every order in which overlapping calls can join a line.
// This one only ever chooses the call that is served next, which is the head of its
// line. So a state is just the set of calls that have ended, the two heads and the
// buffer. A move serves a head once, cancels a call or closes the queue. Elements are
// small numbers, and the search backtracks by undoing a move, with no copy of the state.
//
// The rules here allow all that the model allows, and in a few cases more. So a
// dead end is a proof, but an order is only a plan, which the model has to follow
// before it counts. Two relaxations allow more still, and make proofs short: free
// order in place of a seed or a heap's layout, and a window, which starts in the
// middle of the history from every state that the counts allow there.
package queuesearch

import (
	"slices"

	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/philox"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// A problem is all that is fixed about one history.
type problem struct {
	*evidence.Evidence
	atomic, free bool
	closedCode   status.Code // of an enqueue that finds the queue closed

	steps   []part.Step
	calls   []call
	checks  []check
	earlier [][]*part.Call // for each call, some that are ahead of it in its line

	offers     int     // how many elements all enqueues have
	firstOffer []int   // when each item was first offered
	standIn    []int32 // for each item that is never delivered, one such of its priority
	largest    int     // the most that one dequeue can take
	firstClose int     // when the first Close of either kind was called
	samples    []uint32
	stream     philox.Stream // the samples after those
}

// A role is what a call does to the state.
type role uint8

const (
	enqueuer role = iota
	dequeuer
	gracefulClose   // a Close that waits in the enqueue line
	cancellingClose // a Close with cancel_pending_enqueues
	observer        // any call that changes nothing
)

// The two lines.
const (
	in  = 0
	out = 1
)

// Codes that no result has.
const (
	anyCode status.Code = -1 - iota // the call never returned
	noCode                          // no state gives its result
)

type call struct {
	*part.Call
	role  role
	code  status.Code
	items []int32 // what it offered or received
	need  int     // of a dequeuer; for Size and IsClosed, the value that they gave
}

func (c *call) side() int {
	if c.role == dequeuer {
		return out
	}
	return in
}

func (c *call) inLine() bool { return c.role <= gracefulClose }

func (c *call) mayEnd(code status.Code) bool { return c.code == code || c.code == anyCode }

// A check is a return, an idle or the end of the history.
type check struct {
	time     int
	call     *call // nil unless it is a return
	returned int   // how many calls return before it
	hopeless bool  // an idle at which a call is open that cannot be parked
}

func newProblem(ev *evidence.Evidence, steps []part.Step, rules machine.Rules) *problem {
	attrs := &ev.Maker.Attrs
	p := &problem{
		Evidence: ev, atomic: rules.Atomic, free: evidence.Free(ev.Maker, ev, rules.AnyOrder),
		closedCode: status.Cancelled, firstClose: part.Never,
		steps: steps, calls: make([]call, len(ev.Part.Calls)), earlier: arrivalOrder(ev),
		firstOffer: slices.Repeat([]int{part.Never}, len(ev.Items)),
		stream:     philox.NewStream(uint64(attrs.Seed), uint64(attrs.Seed2)),
	}
	if ev.Part.Dialect == spec.TF0 {
		p.closedCode = status.Aborted
	}
	p.standIn = make([]int32, len(ev.Items))
	firstOfPriority := map[int64]int32{}
	for i, it := range slices.Backward(ev.Items) {
		if _, known := firstOfPriority[it.Priority]; it.Delivered == 0 && !known {
			firstOfPriority[it.Priority] = int32(i)
		}
		p.standIn[i] = firstOfPriority[it.Priority]
	}
	hopeless := map[int]bool{}
	for i, pc := range ev.Part.Calls {
		p.calls[i] = p.describe(pc)
		c := &p.calls[i]
		switch c.role {
		case enqueuer:
			p.offers += len(c.items)
			for _, item := range c.items {
				p.firstOffer[item] = min(p.firstOffer[item], c.Called)
			}
		case dequeuer:
			p.largest = max(p.largest, c.need)
		case gracefulClose, cancellingClose:
			p.firstClose = min(p.firstClose, c.Called)
		}
		if !c.inLine() && c.ArrivesBy < c.Returned {
			hopeless[c.ArrivesBy] = true
		} else if c.role != gracefulClose && c.Cancelled < c.CancelledBy && c.CancelledBy < c.Returned {
			hopeless[c.CancelledBy] = true
		}
	}
	p.largest = min(p.largest, p.offers)
	returned := 0
	p.checks = make([]check, 0, len(p.calls)+len(ev.Part.Idles)+1)
	for _, s := range steps {
		switch s.Kind {
		case part.Return:
			p.checks, returned = append(p.checks, check{time: s.From, call: &p.calls[s.Call.Index], returned: returned}), returned+1
		case part.Rest, part.End:
			p.checks = append(p.checks, check{time: s.From, returned: returned, hopeless: hopeless[s.From]})
		}
	}
	return p
}

// describe asks the model what kind of call pc is.
func (p *problem) describe(pc *part.Call) call {
	c := call{Call: pc, role: observer, code: anyCode, items: p.Of(pc)}
	if pc.Seen != nil {
		c.code = pc.Seen.Code
	}
	// only says that the call has one result, unless it is cancelled before it arrives.
	only := func(is func(spec.Result) bool) {
		if pc.Seen != nil && !is(*pc.Seen) && !c.cancelledFirst() {
			c.code = noCode
		}
	}
	switch {
	case pc.PreCancelled:
		only(spec.Result{Code: status.Cancelled}.Equal)
	case pc.On == 0:
		if pc.Called > p.Maker.Returned { // otherwise it may have come first
			only(spec.ResultOf(nil, p.Empty.Share(pc.Spec())).Equal)
		}
	case pc.Op == spec.QueueSize:
		only(func(r spec.Result) bool {
			size, ok := scalar[int32](r)
			c.need = int(size)
			return ok
		})
	case pc.Op == spec.QueueIsClosed:
		only(func(r spec.Result) bool {
			closed, ok := scalar[bool](r)
			c.need = number(closed)
			return ok
		})
	case pc.Op == spec.QueueClose && !pc.Attrs.CancelPendingEnqueues:
		c.role = gracefulClose
	case pc.Op == spec.QueueClose:
		if only(spec.Result{}.Equal); c.mayEnd(status.OK) {
			c.role = cancellingClose
		}
	case evidence.IsEnqueue(pc) && len(c.items) > 0:
		c.role = enqueuer
	default:
		if _, ended := p.Empty.Arrive(p.Empty.Admit(new(pc.Spec()))); len(ended) > 0 {
			only(ended[0].Result().Equal)
		} else {
			c.role, c.need = dequeuer, int(evidence.Asks(pc))
		}
	}
	if c.inLine() && c.side() == in && c.code == status.OK && len(pc.Seen.Outputs) > 0 || c.role == dequeuer && p.Misshapen(pc) {
		c.code = noCode
	}
	return c
}

// cancelledFirst reports whether the call's result can be due to its cancellation.
func (c *call) cancelledFirst() bool { return c.code == status.Cancelled && c.Cancelled != part.Never }

func scalar[T int32 | bool](r spec.Result) (value T, ok bool) {
	if len(r.Outputs) != 1 {
		return value, false
	}
	value, err := tensor.Item[T](r.Outputs[0])
	return value, err == nil
}

func number(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (p *problem) seeded() bool { return !p.free && p.Maker.Op == spec.RandomShuffleQueue }

// sample returns sample i of a shuffle queue.
func (p *problem) sample(i int) uint32 {
	for len(p.samples) <= i {
		p.samples = append(p.samples, p.stream.Uint32())
	}
	return p.samples[i]
}
