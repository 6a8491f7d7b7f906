package object

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// A Definition says how an object may be used.
type Definition struct {
	Name, Promises string // as in a history's header
	Sizes          []int
	Ops            []Usage

	// Hint, if set, names a nearby model under which a failing history would be none, or is "".
	Hint func(context.Context, *part.Log) string
}

// A Usage is a [blocking.Op] without its states.
type Usage struct {
	Name      spec.Op
	Waits     bool
	GivesUp   blocking.GivesUp
	Arg       func(blocking.Dice) int
	Flow      int
	HandsBack []string
	NotDuring []string
	NotAfter  spec.Op
}

// Final reports whether the op is called at most once.
func (u Usage) Final() bool { return u.NotAfter == u.Name }

// Definition implements [Checker].
func (c Of[S]) Definition() *Definition {
	d := &Definition{Name: cmp.Or(c.Name, "object"), Promises: c.Promises, Sizes: c.Sizes, Ops: make([]Usage, len(c.Ops)), Hint: c.Hint}
	if len(d.Sizes) == 0 {
		d.Sizes = DefaultSizes()
	}
	for i, op := range c.Ops {
		d.Ops[i] = Usage{spec.Op(op.Name), op.MayWait != nil, op.GivesUp, op.Arg, op.Flow, op.HandsBack, op.NotDuring, spec.Op(op.NotAfter)}
	}
	return d
}

// DefaultSizes returns the sizes that are tried unless a model has its own.
func DefaultSizes() []int { return []int{1, 2, 3, 4, 7, 64} }

// Op returns the usage of the op with that name, which is zero if there is none.
func (d *Definition) Op(name spec.Op) Usage {
	for _, u := range d.Ops {
		if u.Name == name {
			return u
		}
	}
	return Usage{}
}

// Forbids reports whether an op must not be called now, given which ops are under
// way and which have been called.
func (u Usage) Forbids(open, called map[spec.Op]int) bool {
	return called[u.NotAfter] > 0 || slices.ContainsFunc(u.NotDuring, func(op string) bool { return open[spec.Op(op)] > 0 })
}

// Misuse returns the first call that the definition forbids, or nil.
func (d *Definition) Misuse(log *part.Log) *part.Call {
	open, called := map[spec.Op]int{}, map[spec.Op]int{}
	for _, e := range log.Events {
		switch e.Kind {
		case history.Call:
			c := log.Calls[e.Call]
			if d.Op(c.Op).Forbids(open, called) {
				return c
			}
			open[c.Op]++
			called[c.Op]++
		case history.Return:
			open[log.Calls[e.Call].Op]--
		}
	}
	return nil
}

// Validate checks what can be checked of a model without running it.
func Validate[S any](m blocking.Model[S]) error {
	named := map[string]bool{}
	for _, op := range m.Ops {
		_, err := spec.ParseOp(op.Name)
		switch {
		case op.Name == "" || op.Name == string(New) || err == nil || named[op.Name]:
			return fmt.Errorf("%w: each op needs a name of its own that is not %s or one of TensorFlow's, unlike %q", ErrModel, New, op.Name)
		case op.Step == nil:
			return fmt.Errorf("%w: %s has no Step", ErrModel, op.Name)
		case op.GivesUp < blocking.Never || op.GivesUp > blocking.AtDeadline || op.Flow < -1 || op.Flow > 1:
			return fmt.Errorf("%w: %s has an unknown GivesUp, or a Flow other than -1, 0 and +1", ErrModel, op.Name)
		case op.Arg != nil && op.HandsBack != nil:
			return fmt.Errorf("%w: %s has both Arg and HandsBack to give it its argument", ErrModel, op.Name)
		}
		if named[op.Name] = true; op.Arg != nil {
			if err := tryArg(op, Of[S]{Model: m}.Definition().Sizes); err != nil {
				return err
			}
		}
	}
	for _, op := range m.Ops {
		for _, other := range slices.Concat(op.HandsBack, op.NotDuring, []string{cmp.Or(op.NotAfter, op.Name)}) {
			if !named[other] {
				return fmt.Errorf("%w: %s names %q, which is not one of its ops", ErrModel, op.Name, other)
			}
		}
	}
	switch {
	case len(m.Ops) == 0:
		return fmt.Errorf("%w: it has no ops", ErrModel)
	case m.Name == "queue":
		return fmt.Errorf(`%w: the name "queue" is taken by the ordinary queue`, ErrModel)
	case slices.ContainsFunc(m.Sizes, func(size int) bool { return size < 0 }):
		return fmt.Errorf("%w: a size is negative", ErrModel)
	}
	return nil
}

// tryArg draws arguments for each size, so that a panic does not come later, in a generator.
func tryArg[S any](op blocking.Op[S], sizes []int) (err error) {
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("%w: the Arg of %s panicked: %s", ErrModel, op.Name, spec.Printable(fmt.Sprint(v)))
		}
	}()
	random := rand.New(rand.NewPCG(1, 1))
	for _, size := range slices.Repeat(sizes, 100) {
		op.Arg(blocking.Dice{Size: size, Intn: random.IntN, Fresh: func() int { return 1 + random.IntN(1000) }})
	}
	return nil
}
