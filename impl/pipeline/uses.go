package pipeline

import (
	"context"
	"maps"
	"slices"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/python"
)

// A use is a reading of a dataset by the program itself. It moves seed
// generators and fills caches, and so changes the loops that come after it.
type use struct {
	at        python.Pos
	statement int
	iterator  *iterator
	action    action
}

func (u use) lost() string {
	return noteAt(u.at, "sluice does not know how far the dataset is read here, so TensorFlow's later loops may have another order")
}

func (u use) fails(err error) string {
	return noteAt(u.at, "this read fails, so in TensorFlow the program ends here: %v", err)
}

type action int

const (
	opens action = iota
	advances
	exhausts
	loses // code that sluice does not run gets hold of it
)

// An iterator is Python's iter of a dataset.
type iterator struct{ of *node }

func (*iterator) kind() string { return "an iterator" }

func init() {
	builtins["iter"] = known(func(c *call, v value) value {
		switch v := v.(type) {
		case *node:
			return c.open(v)
		case *iterator:
			return v
		}
		return unknownOf(c.at, module("iter"))
	})
	builtins["next"] = known(func(c *call, v value) value {
		if it, ok := v.(*iterator); ok {
			return c.advance(it)
		}
		return unknownOf(c.at, module("next"))
	})
	builtins["enumerate"] = func(c *call) value {
		if args := c.positional(); len(args) > 0 {
			if n, ok := args[0].(*node); ok {
				return c.open(n)
			}
		}
		return c.enumerated()
	}
}

func (m *machine) record(at python.Pos, it *iterator, a action) {
	if m.isTracing() {
		giveUp(at, "sluice does not read a dataset inside a dataset's function")
	}
	if m.doubt != nil && a != opens {
		a = loses
	}
	m.allocate(at, 1, 64*bytesPerValue)
	m.uses = append(m.uses, use{at, m.statement, it, a})
}

func (c *call) open(n *node) *iterator {
	it := &iterator{n}
	c.record(c.at, it, opens)
	return it
}

func (c *call) advance(it *iterator) value {
	c.record(c.at, it, advances)
	return unknownAt(c.at, "sluice does not compute with the elements that a program reads")
}

// exhaust notes a loop over all of v, if that is a dataset or an iterator.
func (m *machine) exhaust(at python.Pos, v value) {
	if n, ok := v.(*node); ok {
		v = (&call{machine: m, at: at}).open(n)
	}
	if it, ok := v.(*iterator); ok {
		m.record(at, it, exhausts)
	}
}

// lose notes that the datasets and iterators in v may be read any number of times.
func (m *machine) lose(at python.Pos, v value) {
	m.reach(at, v, func(v value) {
		if n, ok := v.(*node); ok {
			v = &iterator{n}
		}
		if it, ok := v.(*iterator); ok {
			m.record(at, it, loses)
		}
	})
}

// reach calls visit for all that code with v in hand can get at: what v holds,
// and the variables that its functions name.
func (m *machine) reach(at python.Pos, v value, visit func(value)) {
	seen := make(map[value]bool)
	for pending := []value{v}; len(pending) > 0; pending = pending[1:] {
		m.walk(at, pending[0], func(v value) {
			visit(v)
			switch v := v.(type) {
			case *closure:
				for _, name := range v.Mentions {
					if named := v.scope.find(name); named != nil && !seen[v] {
						pending = append(pending, named)
					}
				}
				m.step(at, int64(len(v.Mentions)))
				seen[v] = true
			case *namespace:
				if !seen[v] {
					for _, name := range slices.Sorted(maps.Keys(v.names)) {
						pending = append(pending, v.names[name])
					}
				}
				if seen[v] = true; v.class != nil {
					pending = append(pending, v.class)
				}
			case *bound:
				pending = append(pending, v.function)
				for _, arg := range v.args {
					pending = append(pending, arg.value)
				}
			}
		})
	}
}

// maxReplayed is how much work the program's own reads may take together, at
// about one unit for each element that a stage reads. It bounds their buffers too.
const maxReplayed = 1 << 25

// A budget is the context of those reads.
type budget struct {
	context.Context
	left    int64
	reading bool
}

func (b *budget) isSpent() bool { return b.left <= 0 }

// Err is asked as a read starts, and after each [kernel.WorkPerCheck] of it.
func (b *budget) Err() error {
	if b.reading {
		b.left -= kernel.WorkPerCheck
	}
	if b.reading = true; b.isSpent() {
		return errTimeout
	}
	return nil
}

func (b *budget) read(it *kernel.Iterator) error {
	b.reading = false
	_, err := it.Next(b)
	b.left -= it.Work()
	return err
}

// replay makes the uses that come before a statement, and notes the later ones
// that a reader might expect to count.
func (s *session) replay(before int, roots []*kernel.Dataset) {
	open := make(map[*iterator]*kernel.Iterator)
	var opened []use
	glances := &budget{Context: context.Background(), left: maxGlanced}
	budget := &budget{Context: context.Background(), left: maxReplayed}
	for _, u := range s.uses {
		d := s.compile(u.iterator.of)
		matters := slices.ContainsFunc(roots, d.SharesStateWith)
		switch it := open[u.iterator]; {
		case u.statement >= before:
			if matters && u.action != advances {
				s.say(noteAt(u.at, "this reads the dataset after it is defined. What is printed starts with the first loop, as before this line"))
			}
		case s.config.Graph:
		case !d.Varies():
			if u.action == exhausts {
				s.glance(u, d, glances)
			}
		case budget.isSpent() || u.action == loses || u.action == exhausts && d.Cardinality() == kernel.Infinite:
			d.Doubt(u.lost())
		case u.action == opens:
			open[u.iterator], _ = d.Iterator() // it has been compiled without an error
			opened, budget.left = append(opened, u), budget.left-16*open[u.iterator].Work()
		default:
			var err error
			for more := true; more && err == nil; more = u.action == exhausts {
				err = budget.read(it)
			}
			if err != nil && err != kernel.ErrEnd {
				d.Doubt(u.lost())
				if !budget.isSpent() {
					s.say(u.fails(err))
				}
			}
		}
	}
	for _, u := range opened {
		if budget.isSpent() {
			s.compile(u.iterator.of).Doubt(u.lost())
		} else {
			open[u.iterator].Abandon(false)
			budget.left -= open[u.iterator].Work()
		}
	}
}

// maxGlanced is the work for the loops that change nothing, but might fail.
const maxGlanced = 1 << 16

func (s *session) glance(u use, d *kernel.Dataset, b *budget) {
	it, err := d.Iterator()
	for err == nil && !b.isSpent() {
		err = b.read(it)
	}
	if err != nil && err != kernel.ErrEnd && !b.isSpent() {
		s.say(u.fails(err))
	}
}
