// Package blocking describes an object whose calls may wait, such as a semaphore,
// a pool or a work queue, by a sequential model. Package conformance tests an
// implementation against that:
//
//	lock := blocking.Model[bool]{Name: "lock", Ops: []blocking.Op[bool]{{
//		Name: "Lock", Flow: +1, GivesUp: blocking.WithContext,
//		Step: func(held bool, c blocking.Call) (bool, *blocking.Objection) {
//			return true, blocking.Unless(!held && !c.Failed, "Lock waits until nobody holds it")
//		},
//		MayWait: func(held bool, _ blocking.Call) *blocking.Objection {
//			return blocking.Unless(held, "a free lock is taken at once")
//		},
//	}, {
//		Name: "Unlock", Flow: -1, HandsBack: []string{"Lock"},
//		Step: func(_ bool, c blocking.Call) (bool, *blocking.Objection) {
//			return false, blocking.Unless(!c.Failed, "Unlock never fails")
//		},
//	}}}
//
// A history is legal if its calls can be put in an order in which each takes
// effect in one step, and the model objects to none. A call's step lies before its
// return, and after its start and any idle at which it was parked. At each idle,
// the model must let every parked call wait: that is what finds lost wake-ups.
//
// Two rules need no model. A call that fails has no effect. And a call that can
// give up may fail once its context has ended, and must not stay parked then.
package blocking

import "math"

// A Model defines an object with states of type S. Its functions must not change a
// state or a call that they are given, or anything that those refer to: copy a
// slice or a map first. States are compared by [reflect.DeepEqual], and reports
// print them with %+v.
type Model[S any] struct {
	Name string

	// Init returns the state of a new object. Nil means the zero S.
	Init func(size int) S

	// Sizes are the sizes to try, by default 1, 2, 3, 4, 7 and 64. What a size
	// means is up to the model.
	Sizes []int

	Ops []Op[S]
}

// An Op is one kind of call. Only Name and Step are required.
type Op[S any] struct {
	Name string

	// Step returns the state after c, or objects to c's having its outcome in s.
	// If c has failed, only the objection counts: without one, it may fail in s.
	Step func(s S, c Call) (S, *Objection)

	// MayWait objects to c's being parked in s. Nil means that the op never waits.
	MayWait func(s S, c Call) *Objection

	GivesUp GivesUp

	// The other fields say how to make up calls.

	// Arg draws the argument. Nil means that the op takes none.
	Arg func(Dice) int

	// Flow is +1 for an op that fills the object towards its size, as Put and
	// Acquire do, and -1 for one that empties it. Scripts steer by it, to a full
	// object, an empty one and crowds of waiters.
	Flow int

	// HandsBack makes this op the second half of those named, as Release is of
	// Acquire. It is called at most once for each successful call of theirs. Its
	// argument is that call's first result, or if there is none, its argument.
	HandsBack []string

	// NotDuring names the ops that must not be under way when this one is called.
	NotDuring []string

	// NotAfter names an op that must not have been called before. An op that names
	// itself, as Close does, is called at most once, and mostly late in a script.
	NotAfter string
}

// GivesUp says how a caller can end a wait.
type GivesUp int

const (
	// Never is for an op that takes no context.
	Never GivesUp = iota
	// WithContext is for one that returns when its context ends.
	WithContext
	// AtDeadline is for one that takes a time-out. Its context always has a
	// deadline, and is never cancelled.
	AtDeadline
)

// Dice are for drawing an argument.
type Dice struct {
	Size  int             // of the object
	Intn  func(n int) int // returns a number from 0, the simplest, to n-1
	Fresh func() int      // returns a positive number that it has not given for this object
}

// A Call is what a history says about one call.
type Call struct {
	ID  int
	Op  string
	Arg int

	Results []int
	Failed  bool

	// When it began, was first seen parked, had its context end, and returned. Times
	// only compare with each other, and are [NoTime] for what did not happen.
	Began, Parked, Cancelled, Returned int

	// Overlaps are the other calls that were open at some time while this one was.
	// For MayWait, they are the others that are parked.
	Overlaps []*Call

	// Pending reports whether another call has yet to take effect.
	Pending func(*Call) bool
}

// NoTime is later than any time.
const NoTime = math.MaxInt32

// Gave reports whether c succeeded with exactly one result, n.
func (c Call) Gave(n int) bool { return !c.Failed && len(c.Results) == 1 && c.Results[0] == n }

// Ahead returns the calls that were parked before c began and are still in line.
func (c Call) Ahead() (ahead []*Call) {
	for _, other := range c.Overlaps {
		if other.Parked < c.Began && c.Pending(other) {
			ahead = append(ahead, other)
		}
	}
	return ahead
}

// An Objection says what is wrong with a call.
type Objection struct {
	Rule string // the rule that it breaks
	What string // optional: the rest of a sentence that starts "call 3"
}

// Unless returns nil if ok is true, and otherwise an objection with the given rule.
func Unless(ok bool, rule string) *Objection {
	if ok {
		return nil
	}
	return &Objection{Rule: rule}
}
