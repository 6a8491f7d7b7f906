package kernel

import (
	"errors"

	"github.com/sluice/sluice/spec/status"
)

// The stages in this file run a function of package pipeline. They have no op
// in the seam, and cannot be stored.

var errFunction = errors.New("the pipeline runs a function")

type unstorable struct{}

func (unstorable) save(*call, *encoder) {} // the encoder has refused the pipeline

func (unstorable) restore(_ *call, r *decoder) { r.fail("%v", errFunction) }

// Map gives what Apply makes of each element, which has the given Columns.
type Map struct {
	Apply   func(Element) (Element, error)
	Columns []Column
	Cost    int64 // of one call, in the work of reading one stage
}

func (*Map) signature() signature { return signature{inputs: 1} }

func (s *Map) outline(in []*Dataset) (outline, error) {
	o := outlineOf(s.Columns, in[0].cardinality, in[0].elements)
	o.held = in[0].held
	return o, nil
}

func (s *Map) open(c *call, d *Dataset) cursor { return &mapper{input: opened(c, d, 0), args: s} }

type mapper struct {
	input
	unstorable
	args *Map
}

func (s *mapper) next(c *call) (Element, error) {
	e, err := s.read(c)
	if err != nil {
		return e, err
	}
	e, err = s.args.Apply(e)
	c.work += s.args.Cost + e.footprint()/64
	return e, err
}

// Filter gives the elements for which Keep is true.
type Filter struct {
	Keep func(Element) (bool, error)
	Cost int64
}

func (*Filter) signature() signature { return signature{inputs: 1} }

func (*Filter) outline(in []*Dataset) (outline, error) {
	o := in[0].outline
	o.cardinality, o.elements = Unknown, 0
	return o, nil
}

func (s *Filter) open(c *call, d *Dataset) cursor { return &filterer{input: opened(c, d, 0), args: s} }

type filterer struct {
	input
	unstorable
	args *Filter
}

func (s *filterer) next(c *call) (Element, error) {
	for {
		if err := c.poll(); err != nil {
			return Element{}, err
		}
		e, err := s.read(c)
		if err != nil {
			return e, err
		}
		c.work += s.args.Cost + e.footprint()/64
		if keep, err := s.args.Keep(e); keep || err != nil {
			return e, err
		}
	}
}

// Interleave makes a dataset of each element of its first input, keeps Cycle of
// them open, and reads Block elements of each in turn. With a Cycle of 1 it is
// flat_map. Its other inputs are the datasets that Expand builds on, and it
// does not open them itself.
type Interleave struct {
	Expand       func(Element) (*Dataset, error)
	Columns      []Column
	Cycle, Block int64
}

// maxInner is the most stages that the interleaves of one iterator may have open.
const maxInner = 1 << 18

func (*Interleave) signature() signature { return signature{inputs: several} }

func (s *Interleave) outline(in []*Dataset) (outline, error) {
	switch {
	case s.Cycle <= 0:
		return outline{}, invalid("cycle_length must be greater than zero.")
	case s.Block <= 0:
		return outline{}, invalid("block_length must be greater than zero.")
	}
	o := outlineOf(s.Columns, Unknown, 0)
	o.held = in[0].held
	return o, nil
}

func (s *Interleave) open(c *call, d *Dataset) cursor {
	return &interleaver{outer: opened(c, d, 0), args: s}
}

type interleaver struct {
	unstorable
	args  *Interleave
	outer input
	slots []slot // as many of the cycle as have been reached
	live  int    // slots that are open
	turn  int    // the slot to read
	given int64  // in this turn
}

type slot struct {
	input
	stages int
}

func (s *interleaver) next(c *call) (Element, error) {
	for s.outer.isOpen() || s.live > 0 {
		if err := c.poll(); err != nil {
			return Element{}, err
		}
		if s.turn == len(s.slots) {
			s.slots = append(s.slots, slot{})
		}
		switch current := &s.slots[s.turn]; {
		case current.isOpen():
			e, err := current.readAndKeep(c)
			if err == ErrEnd {
				s.vacate(c, current)
				s.pass()
				continue
			}
			if err == nil {
				if s.given++; s.given == s.args.Block {
					s.pass()
				}
			}
			return e, err
		case s.outer.isOpen():
			if err := s.fill(c, current); err != nil && err != ErrEnd {
				return Element{}, err
			}
		default:
			c.work++
			s.pass()
		}
	}
	return Element{}, ErrEnd
}

// pass gives the turn to the next slot. Those beyond the end of the outer input
// would stay empty, and are left out.
func (s *interleaver) pass() {
	if s.turn, s.given = s.turn+1, 0; int64(s.turn) == s.args.Cycle || s.turn == len(s.slots) && !s.outer.isOpen() {
		s.turn = 0
	}
}

func (s *interleaver) fill(c *call, empty *slot) error {
	e, err := s.outer.read(c)
	if err != nil {
		return err
	}
	d, err := s.args.Expand(e)
	switch {
	case err != nil:
		return err
	case d.held > MaxHeldBytes:
		return errHeld
	case c.inner+d.stages > maxInner:
		return status.Errorf(status.ResourceExhausted, "the pipeline's interleaves would have more than the limit of %d stages open", maxInner)
	}
	const workToBuild = 64
	c.work += workToBuild * int64(d.stages)
	empty.open(c, d)
	empty.stages, c.inner = d.stages, c.inner+d.stages
	s.live++
	return nil
}

func (s *interleaver) vacate(c *call, full *slot) {
	full.release(c)
	c.inner -= full.stages
	s.live--
}

func (s *interleaver) release(c *call) {
	for i := range s.slots {
		if s.slots[i].isOpen() {
			s.vacate(c, &s.slots[i])
		}
	}
	s.outer.release(c)
}
