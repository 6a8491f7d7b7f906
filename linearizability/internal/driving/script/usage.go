package script

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// An object's definition is enforced as the steps are taken, and not as they are
// made up. So it holds however the races come out, and however a script is shrunk.

// usage is what the calls on an object so far mean for the next.
type usage struct {
	size         int
	open, called map[spec.Op]int
	held         []holding // by calls that have succeeded, and not been handed back
	unblocks     int
}

type holding struct {
	op    spec.Op
	value int
}

// maxOpen bounds a crowd that a script has misjudged.
const maxOpen = 48

func (l *Log) cancellable(op spec.Op) bool {
	return l.Object == nil || l.Object.Op(op).GivesUp == blocking.WithContext
}

// admit reports whether an object's call may be made now, and completes it.
func (l *Log) admit(step *Step) bool {
	u, op := &l.usage, l.Object.Op(step.Call.Op)
	switch {
	case step.Call.Op == object.New:
		u.size = object.Integers(step.Call.Inputs)[0]
	case op.Name == "" || op.Forbids(u.open, u.called) || op.Waits && u.open[op.Name] >= maxOpen:
		return false
	case op.HandsBack != nil:
		// The input picks a holding: the one of that value, or else by its place.
		n, choices := object.Integers(step.Call.Inputs)[0], []int{}
		for i, h := range u.held {
			if slices.Contains(op.HandsBack, string(h.op)) {
				choices = append(choices, i)
			}
		}
		if len(choices) == 0 {
			return false
		}
		i := slices.IndexFunc(choices, func(i int) bool { return u.held[i].value == n })
		if i < 0 {
			i = int(uint(n) % uint(len(choices)))
		}
		step.Call.Inputs, u.held = object.Scalars(u.held[choices[i]].value), slices.Delete(u.held, choices[i], choices[i]+1)
	}
	switch op.GivesUp {
	case blocking.Never:
		step.Timeout = 0
	case blocking.AtDeadline:
		if step.Timeout == 0 {
			step.Timeout = LongTimeout
		}
	}
	u.open[step.Call.Op]++
	u.called[step.Call.Op]++
	return true
}

// LongTimeout is a [Step]'s Timeout that mostly outlasts the calls around it.
const LongTimeout = 8

func (u *usage) returned(c *spec.Call, r spec.Result) {
	if u.open[c.Op]--; r.Code == status.OK {
		value := slices.Concat(object.Integers(r.Outputs), object.Integers(c.Inputs), []int{0})[0]
		u.held = append(u.held, holding{c.Op, value})
	}
}

// Unblock takes a step that may end the oldest open call of an object's that cannot
// be cancelled, even if the log has stopped. It reports false if there is none.
func (l *Log) Unblock() (Step, bool) {
	open := l.Open()
	stuck := slices.IndexFunc(open, func(c *spec.Call) bool { return !l.cancellable(c.Op) })
	if stuck < 0 {
		return Step{}, false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.usage.unblocks++
	dice := blocking.Dice{Size: l.usage.size, Intn: func(int) int { return 0 }, Fresh: func() int { return 1_000_000 + l.usage.unblocks }}
	flow := l.Object.Op(open[stuck].Op).Flow
	for _, helps := range []func(object.Usage) bool{
		object.Usage.Final,
		func(op object.Usage) bool { return op.Flow != 0 && op.Flow != flow },
		func(op object.Usage) bool { return op.HandsBack != nil },
	} {
		for _, op := range l.Object.Ops {
			if !helps(op) {
				continue
			}
			step := NewStep(op, math.MaxInt32+spec.ID(l.usage.unblocks), dice) // no script has such an ID
			if _, ok := l.take(&step); ok {
				return step, true
			}
		}
	}
	return Step{}, false
}

// NewStep returns a step that calls an object's op, with an argument from the dice.
func NewStep(op object.Usage, id spec.ID, dice blocking.Dice) Step {
	step := Step{Call: spec.Call{ID: id, Op: op.Name}}
	if op.Arg != nil {
		step.Call.Inputs = object.Scalars(op.Arg(dice))
	} else if op.HandsBack != nil {
		step.Call.Inputs = object.Scalars(dice.Intn(8))
	}
	return step
}

// fits reports whether the arguments of s could have been drawn for an object of
// another size. A model need not be right about others, such as a weight above the size.
func (s Script) fits(size int) bool {
	steps := s.Steps()
	if s.Object == nil {
		return true
	}
	for _, op := range s.Object.Ops {
		if op.Arg == nil {
			continue
		}
		then, now := draws(op, object.Integers(steps[0].Call.Inputs)[0]), draws(op, size)
		strange := func(step Step) bool {
			return step.Call.Op == op.Name && !slices.Contains(now, object.Integers(step.Call.Inputs)[0])
		}
		if !slices.Equal(then, now) && slices.ContainsFunc(steps, strange) {
			return false
		}
	}
	return true
}

// draws returns a sample of an op's arguments, always from the same dice.
func draws(op object.Usage, size int) []int {
	all, fresh := make([]int, 200), 0
	dice := blocking.Dice{Size: size, Intn: rand.New(rand.NewPCG(1, 1)).IntN, Fresh: func() int { fresh++; return fresh }}
	for i := range all {
		all[i] = op.Arg(dice)
	}
	return all
}
