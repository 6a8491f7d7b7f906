package object

import (
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"

	"github.com/davecgh/go-spew/spew"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/checking/budget"
	"github.com/sluice/sluice/linearizability/internal/checking/segmented"
	"github.com/sluice/sluice/linearizability/internal/reporting/describe"
	"github.com/sluice/sluice/spec"
)

// A search is porcupine's, of one history under one model.
type search[S any] struct {
	Of[S]
	index
	budget *budget.Budget // whose Err is why every further step is refused

	// audit has each state printed when it is made and whenever it is used, which
	// shows a model that changes one in place.
	audit bool

	ignoredFailure bool // the Audit has counted this history

	exited  chan struct{}
	at      *node // what Call.Pending looks at
	pending func(*blocking.Call) bool
}

// A state is the model's, with what the search knows besides.
type state[S any] struct {
	model   S
	print   string  // of model, under audit
	failing []*step // parked calls that are going to fail, and have had no reason yet
	taken   *node
}

// A node is a list of the calls that have taken effect, the latest first.
type node struct {
	*step
	before *node
}

func (n *node) has(s *step) bool {
	// A call that has returned before another wakes is before it in any order.
	if s == nil || n == nil || s.returned < n.wakes {
		return s != nil && n != nil
	}
	for ; n != nil && n.returned >= s.wakes; n = n.before {
		if n.step == s {
			return true
		}
	}
	return false
}

// An objection is the model's, with the call that it is about.
type objection struct {
	*blocking.Objection
	call *step
}

func (s *search[S]) start() (st state[S]) {
	s.pending = func(c *blocking.Call) bool { return !s.at.has(s.stepOf(c)) }
	if s.Init != nil {
		s.shield(func() { st.model = s.Init(s.size) })
	}
	return s.sealed(st)
}

var printer = spew.ConfigState{Indent: " ", SortKeys: true, SpewKeys: true, DisableMethods: true, DisablePointerAddresses: true, DisableCapacities: true}

func (s *search[S]) sealed(st state[S]) state[S] {
	if s.audit {
		st.print = printer.Sdump(st.model)
	}
	return st
}

func (s *search[S]) inspect(st state[S], how string) {
	if s.audit && s.budget.Err == nil && printer.Sdump(st.model) != st.print {
		s.budget.Err = fmt.Errorf("%w: %s; copy a slice or a map before changing it, as by slices.Clone, or slices.Clip before append", ErrModel, how)
	}
}

const shared = "a state changed after it was returned, so two states share memory"

// take applies one step.
func (s *search[S]) take(st state[S], next *step) (state[S], objection) {
	s.inspect(st, shared)
	waiting := slices.Index(st.failing, next)
	switch {
	case next.idle != nil:
		if o := s.rest(st, next); o.Objection != nil {
			return st, o
		}
		st.failing = next.idle.failing
	case next.failing && waiting < 0:
		return st, objection{} // it has had its reason
	case next.gaveUp():
		st.taken = &node{next, st.taken}
		if waiting >= 0 {
			st.failing = s.without(st.failing, waiting)
		}
	default:
		after, o := s.call(st, next)
		if o != nil {
			return st, objection{o, next}
		}
		if st.taken = (&node{next, st.taken}); !next.failed() {
			st.model = after
			st = s.sealed(st)
		}
	}
	// A parked call that fails does so as soon as the model lets it.
	for i := 0; i < len(st.failing) && !s.budget.Spend(); i++ {
		if _, o := s.call(st, st.failing[i]); o == nil {
			st.taken = &node{st.failing[i], st.taken}
			st.failing, i = s.without(st.failing, i), -1
		}
	}
	return st, objection{}
}

// without returns the steps other than step i, and leaves the list as it is.
func (s *search[S]) without(steps []*step, i int) []*step {
	if i == 0 {
		return steps[1:]
	}
	s.budget.Memory -= 8 * int64(len(steps))
	return slices.Concat(steps[:i], steps[i+1:])
}

func (s *search[S]) call(st state[S], next *step) (S, *blocking.Objection) {
	c := next.view()
	s.at, c.Pending = st.taken, s.pending
	after, o := s.Ops[next.op].Step(st.model, c)
	if s.audit {
		s.inspect(st, "the Step of "+c.Op+" changes its state in place")
	}
	if c.Failed && o == nil && s.Audit != nil {
		s.auditFailure(s.Ops[next.op], c, st.model, after)
	}
	return after, o
}

// rest checks that each call which is parked at an idle has reason to be.
func (s *search[S]) rest(st state[S], idle *step) objection {
	s.at = st.taken
	parked := idle.idle.parked
	others := make([]*blocking.Call, 0, len(parked))
	for i, p := range parked {
		if i > 0 {
			others[i-1] = parked[i-1].share()
		} else {
			for _, other := range parked[1:] {
				others = append(others, other.share())
			}
		}
		c := p.view()
		c.Results, c.Failed, c.Cancelled, c.Returned, c.Overlaps, c.Pending = nil, false, never, never, others, s.pending
		if s.Audit != nil {
			c.Overlaps = slices.Clone(others) // a user's model might reorder it
		}
		var o *blocking.Objection
		switch op := s.Ops[p.op]; {
		case p.cancelled < idle.to:
			o = &blocking.Objection{What: "is still parked but should have returned its context's error", Rule: "a call returns once its context ends"}
		case op.MayWait == nil:
			o = &blocking.Objection{Rule: c.Op + " does not wait"}
		default:
			if o = op.MayWait(st.model, c); s.audit {
				s.inspect(st, "the MayWait of "+c.Op+" changes its state in place")
			}
		}
		if o != nil {
			return objection{o, p}
		}
	}
	return objection{}
}

// shield runs f, and makes an error of it if the model panics or ends the goroutine.
func (s *search[S]) shield(f func()) {
	returned := false
	defer func() {
		if v := recover(); v != nil && s.budget.Err == nil {
			s.budget.Err = fmt.Errorf("%w: it panicked: %s\n\n%s", ErrModel, spec.Printable(fmt.Sprint(v)), debug.Stack())
		} else if v == nil && !returned {
			s.budget.Err = fmt.Errorf("%w: it ended its goroutine, as t.Fatal does; return an Objection instead\n\n%s", ErrModel, debug.Stack())
			close(s.exited)
		}
	}()
	f()
	returned = true
}

// await runs f, which calls the model, until it returns or the model ends a goroutine.
// porcupine would wait for that goroutine for good.
func (s *search[S]) await(f func()) (returned bool) {
	done := make(chan struct{})
	s.exited = make(chan struct{})
	go func() { f(); close(done) }()
	select {
	case <-done:
		return true
	case <-s.exited:
		return false
	}
}

// stateBytes is a guess at the size of a state. A comparison is charged too, because
// porcupine compares each state with all that it has reached by the same calls.
const stateBytes, comparisonBytes = 512, 32

func (s *search[S]) porcupine() *segmented.Search[state[S]] {
	states := s.States
	if states == nil {
		states = &States[S]{Equal: func(a, b S) bool { return reflect.DeepEqual(a, b) }, Bytes: func(S) int64 { return 0 }}
	}
	bits := int64(min(len(s.steps), 2*segmented.Size) / 8) // porcupine keeps one for each step
	p := &segmented.Search[state[S]]{
		Steps: len(s.steps), Needed: s.needed, Budget: s.budget, Size: s.SegmentSize,
		Window: func(i int) (from, to int) { return int(s.steps[i].from), int(s.steps[i].to) },
		Bytes:  func(st state[S]) int64 { return stateBytes + states.Bytes(st.model) },
		Next: func(st state[S], i int) (next state[S], ok bool) {
			if !s.budget.Spend() {
				s.shield(func() {
					var o objection
					next, o = s.take(st, s.steps[i])
					ok = o.Objection == nil
				})
			}
			if ok {
				s.budget.Memory -= stateBytes + states.Bytes(next.model) + bits
			}
			return next, ok && s.budget.Err == nil
		},
		Equal: func(x, y state[S]) bool {
			s.budget.Memory -= comparisonBytes
			s.inspect(x, shared)
			s.inspect(y, shared)
			return slices.Equal(x.failing, y.failing) && states.Equal(x.model, y.model)
		},
	}
	if states.Hash != nil {
		p.Hash = func(st state[S]) uint64 { return states.Hash(st.model) }
	}
	return p
}

// run reports whether the history is legal, unless it ends the budget.
func (s *search[S]) run() (legal bool) {
	return s.budget.Err == nil && s.await(func() { _, legal = s.porcupine().Run(s.start()) }) && legal && s.budget.Err == nil
}

// explain says why the history is illegal, or returns nil if it cannot. Of the
// orders that porcupine could not extend, it takes the one that gets furthest.
func (s *search[S]) explain() (fault *Fault) {
	if s.budget.Err != nil {
		return nil
	}
	s.await(func() {
		p := s.porcupine()
		if _, legal := p.Run(s.start()); legal || s.budget.Err != nil {
			return
		}
		var last state[S]
		for st, missing := range p.DeadEnds {
			s.shield(func() {
				if f := s.refusal(st, s.steps[missing]); f != nil && (fault == nil || f.Event >= fault.Event) {
					fault, last = f, st
				}
			})
		}
		if s.budget.Err != nil {
			fault = nil // which may be that of a wrong guess
		} else if fault != nil {
			fault.State = fmt.Sprintf("%+v", last.model)
		}
	})
	return fault
}

// refusal says why a step cannot come next, or returns nil if it can.
func (s *search[S]) refusal(st state[S], next *step) *Fault {
	_, o := s.take(st, next)
	if o.Objection == nil {
		return nil
	}
	what := o.What
	switch {
	case what != "":
	case next.idle != nil:
		what = "is still parked but should have returned"
	case next.failed():
		what = "should not have failed"
	case len(next.view().Results) > 0:
		what = "should not have given " + describe.Clip(fmt.Sprint(next.view().Results), 100)
	default:
		what = "should not have succeeded"
	}
	id := o.call.call.ID
	return &Fault{Event: int(next.to), Call: id, Summary: fmt.Sprintf("call %d %s", id, what), Rule: o.Rule}
}
