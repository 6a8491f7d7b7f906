package object

import (
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"

	"github.com/anishathalye/porcupine"
	"github.com/davecgh/go-spew/spew"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/checking/budget"
	"github.com/sluice/sluice/linearizability/internal/reporting/describe"
	"github.com/sluice/sluice/spec"
)

// A search is porcupine's, of one history under one model.
type search[S any] struct {
	blocking.Model[S]
	index
	budget *budget.Budget
	memory int64 // that each run starts with

	// audit has each state printed when it is made and whenever it is used, which
	// shows a model that changes one in place.
	audit bool

	auditor        *Audit // nil for a model that is sluice's own
	ignoredFailure bool   // the auditor has counted this history

	stopped error // why every further step is refused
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

func (n *node) has(c *blocking.Call) bool {
	// What had returned before c began is before it in any order.
	for ; n != nil && n.Returned > c.Began; n = n.before {
		if n.Call == c {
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
	s.pending = func(c *blocking.Call) bool { return !s.at.has(c) }
	if s.Init != nil {
		st.model = s.Init(s.size)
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
	if s.audit && s.stopped == nil && printer.Sdump(st.model) != st.print {
		s.stopped = fmt.Errorf("%w: %s; copy a slice or a map before changing it, as by slices.Clone, or slices.Clip before append", ErrModel, how)
	}
}

const shared = "a state changed after it was returned, so two states share memory"

// take applies one step.
func (s *search[S]) take(st state[S], next *step) (state[S], objection) {
	s.inspect(st, shared)
	waiting := slices.Index(st.failing, next)
	switch {
	case next.Call == nil:
		if o := s.rest(st, next); o.Objection != nil {
			return st, o
		}
		st.failing = next.failing
	case next.Failed && next.Parked != blocking.NoTime && waiting < 0:
		return st, objection{} // it has had its reason
	case next.gaveUp():
		st.taken = &node{next, st.taken}
		if waiting >= 0 {
			st.failing = slices.Delete(slices.Clone(st.failing), waiting, waiting+1)
		}
	default:
		after, o := s.call(st, next)
		if o != nil {
			return st, objection{o, next}
		}
		if st.taken = (&node{next, st.taken}); !next.Failed {
			st.model = after
			st = s.sealed(st)
		}
	}
	// A parked call that fails does so as soon as the model lets it.
	for i := 0; i < len(st.failing); i++ {
		if _, o := s.call(st, st.failing[i]); o == nil {
			st.taken = &node{st.failing[i], st.taken}
			st.failing, i = slices.Delete(slices.Clone(st.failing), i, i+1), -1
		}
	}
	return st, objection{}
}

func (s *search[S]) call(st state[S], next *step) (S, *blocking.Objection) {
	c := *next.Call
	s.at, c.Pending = st.taken, s.pending
	after, o := s.Ops[next.op].Step(st.model, c)
	if s.audit {
		s.inspect(st, "the Step of "+c.Op+" changes its state in place")
	}
	if c.Failed && o == nil && s.auditor != nil {
		s.auditFailure(s.Ops[next.op], c, st.model, after)
	}
	return after, o
}

// rest checks that each call which is parked at an idle has reason to be.
func (s *search[S]) rest(st state[S], idle *step) objection {
	s.at = st.taken
	others := make([]*blocking.Call, 0, len(idle.parked))
	for _, p := range idle.parked {
		others = others[:0]
		for _, q := range idle.parked {
			if q != p {
				others = append(others, q.Call)
			}
		}
		c := blocking.Call{ID: p.ID, Op: p.Op, Arg: p.Arg, Began: p.Began, Parked: p.Parked,
			Cancelled: blocking.NoTime, Returned: blocking.NoTime, Overlaps: others, Pending: s.pending}
		var o *blocking.Objection
		switch op := s.Ops[p.op]; {
		case p.Cancelled < idle.to:
			o = &blocking.Objection{What: "is still parked but should have returned its context's error", Rule: "a call returns once its context ends"}
		case op.MayWait == nil:
			o = &blocking.Objection{Rule: p.Op + " does not wait"}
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
		if v := recover(); v != nil && s.stopped == nil {
			s.stopped = fmt.Errorf("%w: it panicked: %s\n\n%s", ErrModel, spec.Printable(fmt.Sprint(v)), debug.Stack())
		} else if v == nil && !returned {
			s.stopped = fmt.Errorf("%w: it ended its goroutine, as t.Fatal does; return an Objection instead\n\n%s", ErrModel, debug.Stack())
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

func (s *search[S]) porcupine() (porcupine.Model, []porcupine.Operation) {
	operations := make([]porcupine.Operation, len(s.steps))
	for i, st := range s.steps {
		operations[i] = porcupine.Operation{Input: st, Call: int64(st.from), Return: int64(st.to)}
	}
	s.budget.Memory = s.memory
	return porcupine.Model{
		Init: func() (first any) {
			s.shield(func() { first = s.start() })
			return first
		},
		Step: func(st, next, _ any) (ok bool, after any) {
			if s.stopped == nil && s.budget.Spend() {
				s.stopped = budget.Reason(s.budget.Err, s.memory)
			}
			if s.stopped != nil {
				return false, nil
			}
			var reached state[S]
			var o objection
			if s.shield(func() { reached, o = s.take(st.(state[S]), next.(*step)) }); o.Objection != nil || s.stopped != nil {
				return false, nil
			}
			s.budget.Memory -= stateBytes + int64(len(operations)/8) // porcupine keeps a bit for each
			return true, reached
		},
		Equal: func(a, b any) bool {
			x, y := a.(state[S]), b.(state[S])
			s.budget.Memory -= comparisonBytes
			s.inspect(x, shared)
			s.inspect(y, shared)
			return slices.Equal(x.failing, y.failing) && reflect.DeepEqual(x.model, y.model)
		},
	}, operations
}

// run reports whether the history is legal, unless it sets stopped.
func (s *search[S]) run() bool {
	legal := false
	return s.await(func() { legal = porcupine.CheckOperations(s.porcupine()) }) && legal && s.stopped == nil
}

// explain says why the history is illegal, or returns nil if it cannot. Of the
// orders that porcupine could not extend, it takes the one that gets furthest.
func (s *search[S]) explain() (fault *Fault) {
	s.await(func() {
		model, operations := s.porcupine()
		_, info := porcupine.CheckOperationsVerbose(model, operations, 0)
		if s.stopped != nil || len(operations) == 0 {
			return
		}
		s.shield(func() {
			for _, order := range slices.SortedFunc(slices.Values(append(info.PartialLinearizations()[0], nil)), slices.Compare) {
				if f := s.after(order); fault == nil || f != nil && f.Event >= fault.Event {
					fault = f
				}
			}
		})
	})
	return fault
}

// after takes the steps in the given order, and says why the most urgent of the
// rest cannot come next. It returns nil if it can.
func (s *search[S]) after(order []int) *Fault {
	st, taken := s.start(), make([]bool, len(s.steps)+1)
	for _, i := range order {
		st, _ = s.take(st, s.steps[i])
		taken[i] = true
	}
	i := slices.Index(taken, false)
	if i == len(s.steps) {
		return nil
	}
	next := s.steps[i]
	_, o := s.take(st, next)
	if o.Objection == nil {
		return nil
	}
	what := o.What
	switch {
	case what != "":
	case next.Call == nil:
		what = "is still parked but should have returned"
	case next.Failed:
		what = "should not have failed"
	case len(next.Results) > 0:
		what = "should not have given " + describe.Clip(fmt.Sprint(next.Results), 100)
	default:
		what = "should not have succeeded"
	}
	return &Fault{Event: next.to, Call: spec.ID(o.call.ID), Summary: fmt.Sprintf("call %d %s", o.call.ID, what), State: fmt.Sprintf("%+v", st.model), Rule: o.Rule}
}
