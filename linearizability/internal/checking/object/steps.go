package object

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// New is the op of a history's first call, which makes the object of the given size.
const New spec.Op = "New"

const never = blocking.NoTime

// A step is one of porcupine's operations: a call or an idle. Times are indexes of events.
type step struct {
	call   *part.Call     // nil for an idle
	idle   *idle          // nil for a call
	shared *blocking.Call // what the model sees of a call that overlaps another; any other's is not kept

	op                          int32
	parked, cancelled, returned int32 // or never
	wakes                       int32 // the call has no effect before this, as it is parked or has not begun
	from, to                    int32 // when porcupine may place the step
	failing                     bool  // an idle lists it as such
}

// An idle has the calls that are parked, and those of them that fail before the next idle.
type idle struct{ parked, failing []*step }

func (s *step) failed() bool { return s.returned != never && s.call.Seen.Code != status.OK }

func (s *step) gaveUp() bool { return s.failed() && s.cancelled < s.returned }

// view returns the call as the model sees it.
func (s *step) view() blocking.Call {
	if s.shared != nil {
		return *s.shared
	}
	c := blocking.Call{ID: int(s.call.ID), Op: string(s.call.Op), Arg: first(s.call.Inputs), Failed: s.failed(),
		Began: s.call.Called, Parked: int(s.parked), Cancelled: int(s.cancelled), Returned: int(s.returned)}
	if s.returned != never {
		c.Results = Integers(s.call.Seen.Outputs)
	}
	return c
}

func (s *step) share() *blocking.Call {
	if s.shared == nil {
		s.shared = new(s.view())
	}
	return s.shared
}

// An index is a history as a search needs it.
type index struct {
	size   int
	calls  []step  // in the order in which they began
	idles  []*step // in order
	steps  []*step // in the order of their latest times
	needed int     // how many of the steps an order must have
}

// read indexes the events of a well-formed history that come before the given time. A call that
// has not returned by then has no step.
func read(log *part.Log, until int, ops []Usage) (ix index, err error) {
	calls := log.Calls[:sort.Search(len(log.Calls), func(i int) bool { return log.Calls[i].Called >= until })]
	within := func(time int) int32 {
		if time >= until {
			return never
		}
		return int32(time)
	}
	for at, e := range log.Events {
		if e.Kind == history.Idle && at < until {
			ix.idles = append(ix.idles, &step{idle: new(idle), from: int32(at), to: int32(at)})
		}
	}
	ix.calls = make([]step, 0, len(calls))
	for i, c := range calls {
		op := slices.IndexFunc(ops, func(u Usage) bool { return u.Name == c.Op })
		switch {
		case i == 0 && (c.Op != New || len(c.Inputs) != 1 || c.Returned != c.Called+1 || c.Seen.Code != status.OK || first(c.Inputs) < 0):
			err = fmt.Errorf("the first call must be %s with a size that is not negative, and succeed before anything else happens", New)
		case i == 0:
			ix.size = first(c.Inputs)
			continue
		case op < 0:
			err = fmt.Errorf("the %s has no op %.60q", log.Object, c.Op)
		case len(c.Inputs) > 1 || len(c.Inputs) == 0 && ops[op].Arg != nil:
			err = fmt.Errorf("%s cannot take %d inputs", c.Op, len(c.Inputs))
		}
		if err != nil {
			return ix, &history.Error{Line: log.Line(c.Called), Err: err}
		}
		s := step{call: c, op: int32(op), parked: never, cancelled: within(c.Cancelled), returned: within(c.Returned), wakes: int32(c.Called)}
		if ops[op].GivesUp == blocking.Never {
			s.cancelled = never
		} else if c.PreCancelled {
			s.cancelled = int32(c.Called)
		}
		if c.ArrivesBy < min(c.Returned, until) {
			s.parked, s.wakes = int32(c.ArrivesBy), ix.idles[ix.idleAfter(s.returned)-1].to+1
		}
		ix.calls = append(ix.calls, s)
	}
	return ix, nil
}

// idleAfter returns the index of the first idle from the given time on, or how many there are.
func (ix *index) idleAfter(time int32) int {
	return sort.Search(len(ix.idles), func(i int) bool { return ix.idles[i].to >= time })
}

// views yields what the model sees of each call.
func (ix *index) views(yield func(blocking.Call) bool) {
	for i := 0; i < len(ix.calls) && yield(ix.calls[i].view()); i++ {
	}
}

// stepOf returns the step of a call that the model has been shown, or nil.
func (ix *index) stepOf(c *blocking.Call) *step {
	i := sort.Search(len(ix.calls), func(i int) bool { return ix.calls[i].call.Called >= c.Began })
	if i == len(ix.calls) || ix.calls[i].call.Called != c.Began {
		return nil
	}
	return &ix.calls[i]
}

// order makes the steps. With open set, a call that never returns gets one too, which
// an order may leave out. See [Shortcut] for onlyCancelsFail.
func (ix *index) order(open, onlyCancelsFail bool) {
	ix.steps = append(make([]*step, 0, len(ix.idles)+len(ix.calls)), ix.idles...)
	for i := range ix.calls {
		if s := &ix.calls[i]; s.returned != never || open {
			s.from, s.to, ix.steps = s.wakes, s.returned, append(ix.steps, s)
		} else {
			s.wakes = never
		}
	}
	byEnd := func(a, b *step) int { return cmp.Compare(a.to, b.to) }
	slices.SortFunc(ix.steps, byEnd)
	for _, s := range ix.steps {
		if s.to != never {
			ix.needed++
		}
		// What fails has no effect, so there is no need to try it at each place in
		// the order. That would take 2^n steps when a crowd gives up or is sent away.
		if s.call != nil && s.failed() && s.parked != never && !(onlyCancelsFail && s.gaveUp()) {
			last := ix.idles[ix.idleAfter(s.returned)-1].idle
			last.failing, s.failing, s.from = append(last.failing, s), true, s.returned
		}
		if s.call != nil && s.gaveUp() {
			s.from = max(s.cancelled, s.wakes)
			s.to = s.from
		}
	}
	if !slices.IsSortedFunc(ix.steps, byEnd) {
		slices.SortStableFunc(ix.steps, byEnd)
	}
}

// Integers returns the inputs or outputs of an object's call.
func Integers(scalars []tensor.Tensor) []int {
	all := make([]int, len(scalars))
	for i := range scalars {
		all[i] = first(scalars[i:])
	}
	return all
}

// Scalars is the inverse of [Integers].
func Scalars(integers ...int) (all []tensor.Tensor) {
	for _, n := range integers {
		all = append(all, tensor.Scalar(int64(n)))
	}
	return all
}

func first(scalars []tensor.Tensor) int {
	if len(scalars) == 0 {
		return 0
	}
	n, _ := tensor.Item[int64](scalars[0]) // a well-formed history has nothing else
	return int(n)
}
