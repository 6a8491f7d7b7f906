package kernel

import (
	"errors"
	"strings"

	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// The stages in this file run a function. They have no row in the table of ops, and no
// definition that could be stored.

const (
	opMap        spec.Op = "MapDataset"
	opFilter     spec.Op = "FilterDataset"
	opInterleave spec.Op = "InterleaveDataset"
)

var (
	errFunction   = errors.New("the pipeline runs a function, which cannot be stored: use Save, and Restore into a pipeline that is built in the same way")
	errInterleave = errors.New("the pipeline runs a function that makes datasets, whose positions cannot be stored")
)

// An Effort is what one call of a function reports to the read that made it.
type Effort struct {
	Items int64          // of tensors that it went through
	Doubt *problem.Doubt // about its result
}

// called accounts for a call of a function that had c.effort.
func (c *call) called(cost int64) {
	c.work += cost + c.effort.Items/4
	if c.effort.Doubt != nil {
		c.doubt(c.effort.Doubt)
	}
	c.effort = Effort{}
}

// Map gives what Apply makes of each element, which has the given Columns.
type Map struct {
	Apply     func(Element, *Effort) (Element, error)
	Columns   []Column
	Cost      int64 // of one call, in the work of reading one stage
	Uncounted bool  // TensorFlow does not know the cardinality, as after the map of version 1
}

func (s *Map) signature() signature {
	var types []string
	for _, c := range s.Columns {
		types = append(types, c.DType.String())
	}
	return signature{op: opMap, inputs: 1, function: true, structure: strings.Join(types, ",")}
}

func (s *Map) outline(in []*Dataset) (outline, error) {
	o := outlineOf(s.Columns, in[0].cardinality, in[0].elements)
	if o.held = in[0].held; s.Uncounted {
		o.cardinality = Unknown
	}
	return o, nil
}

func (s *Map) open(c *call, d *Dataset) cursor { return &mapper{passer{opened(c, d, 0)}, s} }

// A passer is a cursor that has no state but its input.
type passer struct{ input }

func (s *passer) transfer(c *call, k *codec) { s.transferInput(c, k, nil) }

type mapper struct {
	passer
	args *Map
}

func (s *mapper) next(c *call) (Element, error) {
	e, err := s.read(c)
	if err != nil {
		return e, err
	}
	e, err = s.args.Apply(e, &c.effort)
	c.called(s.args.Cost + e.Footprint()/64)
	return e, err
}

// Filter gives the elements for which Keep is true.
type Filter struct {
	Keep func(Element, *Effort) (bool, error)
	Cost int64
}

func (*Filter) signature() signature { return signature{op: opFilter, inputs: 1, function: true} }

func (*Filter) outline(in []*Dataset) (outline, error) {
	o := in[0].outline
	o.cardinality, o.elements = Unknown, 0
	return o, nil
}

func (s *Filter) open(c *call, d *Dataset) cursor { return &filterer{passer{opened(c, d, 0)}, s} }

type filterer struct {
	passer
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
		keep, err := s.args.Keep(e, &c.effort)
		if c.called(s.args.Cost + e.Footprint()/64); keep || err != nil {
			return e, err
		}
	}
}

// Interleave makes a dataset of each element of its first input, keeps Cycle of
// them open, and reads Block elements of each in turn. With a Cycle of 1 it is
// flat_map. Its other inputs are the datasets that Expand builds on, and it
// does not open them itself.
type Interleave struct {
	Expand       func(Element, *Effort) (*Dataset, error)
	Columns      []Column
	Cycle, Block int64
}

// maxInner is the most stages that the interleaves of one iterator may have open.
const maxInner = 1 << 18

func (*Interleave) signature() signature {
	return signature{op: opInterleave, inputs: several, function: true}
}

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
	args  *Interleave
	outer input
	slots []slot // as many of the cycle as have been reached
	live  int    // slots that are open
	turn  int    // the slot to read
	given int64  // in this turn
}

// transfer refuses to read. A writer has refused the pipeline already.
func (*interleaver) transfer(_ *call, k *codec) { k.fail("%v", errInterleave) }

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
	d, err := s.args.Expand(e, &c.effort)
	switch c.called(0); {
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
