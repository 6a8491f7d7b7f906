package plan

import (
	"context"
	"slices"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/problem"
)

// A Use is a reading of a dataset by the program itself. It moves seed
// generators and fills caches, and so changes the loops that come after it.
type Use struct {
	At       problem.Place
	Iterator *Iterator
	Action   Action
	Shown    bool // the program prints the elements, or trains on them
}

// An Iterator is Python's iter of a dataset.
type Iterator struct{ Of *Node }

// An Action is what a use does with its iterator.
type Action int

// The actions.
const (
	Opens Action = iota
	Advances
	Exhausts
	Loses // code that sluice does not run gets hold of it
)

func (u Use) lost() *problem.Doubt {
	return problem.Assumption(u.At, "it is not read", "sluice does not know how far the dataset is read here, and each loop over it changes the next")
}

func (u Use) fails(err error) *problem.Doubt {
	return problem.Assumption(u.At, "the program goes on", "this read fails, so in TensorFlow the program ends here: %v", err)
}

// maxReplayed is how much work the program's own reads may take together, at
// about one unit for each element that a stage reads. It bounds their buffers too.
const maxReplayed = 1 << 25

// maxTried is the work for the loops that change nothing, but might fail.
const maxTried = 1 << 16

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

// read reads once or, if toTheEnd is set, until an error.
func (b *budget) read(it *kernel.Iterator, toTheEnd bool) (err error) {
	for more := true; more && err == nil; more = toTheEnd {
		b.reading = false
		_, err = it.Next(b)
		b.left -= it.Work()
	}
	if err == kernel.ErrEnd {
		return nil
	}
	return err
}

// replay makes the uses that come before the roots are defined.
func (s *session) replay() {
	open := make(map[*Iterator]*kernel.Iterator)
	var opened []Use
	trials := &budget{Context: context.Background(), left: maxTried}
	budget := &budget{Context: context.Background(), left: maxReplayed}
	for _, u := range s.Uses {
		switch d, it := s.compile(u.Iterator.Of), open[u.Iterator]; {
		case !d.Varies():
			if u.Action == Exhausts && !trials.isSpent() {
				it, _ := d.Iterator() // it has been compiled without an error
				if err := trials.read(it, true); err != nil && !trials.isSpent() {
					s.doubts = append(s.doubts, u.fails(err))
				}
			}
		case budget.isSpent() || u.Action == Loses || u.Action != Opens && it == nil || u.Action == Exhausts && d.Cardinality() == kernel.Infinite:
			d.Doubt(u.lost())
		case u.Action == Opens:
			open[u.Iterator], _ = d.Iterator()
			opened, budget.left = append(opened, u), budget.left-16*open[u.Iterator].Work()
		default:
			if err := budget.read(it, u.Action == Exhausts); err != nil {
				if d.Doubt(u.lost()); !budget.isSpent() {
					s.doubts = append(s.doubts, u.fails(err))
				}
			}
		}
	}
	for _, u := range opened {
		s.settle(u, open[u.Iterator], budget)
	}
}

// settle drops an iterator of the program. What was in doubt about its reads is
// now in doubt about the state that they changed.
func (s *session) settle(u Use, it *kernel.Iterator, b *budget) {
	d := s.compile(u.Iterator.Of)
	for _, doubt := range append(u.Iterator.Of.doubts(), it.Doubts()...) {
		if doubt.Level >= problem.Assumed {
			d.Doubt(doubt)
		}
	}
	if b.isSpent() {
		d.Doubt(u.lost())
		return
	}
	it.Abandon(false)
	b.left -= it.Work()
}

// doubtLaterUses looks at the first later use that shares state with each root. If the
// program shows a root's elements there, that is the loop that is printed first.
// Any other use may as well come before that loop.
func (s *session) doubtLaterUses() {
	for _, root := range s.Roots {
		i := slices.IndexFunc(s.LaterUses, func(u Use) bool { return s.checked.compile(u.Iterator.Of).SharesStateWith(s.checked.compile(root)) })
		if i < 0 {
			continue
		}
		if u := s.LaterUses[i]; u.Shown && slices.Contains(s.Roots, u.Iterator.Of) && (u.Action == Opens || u.Action == Loses) {
			s.doubts = append(s.doubts, problem.Remark(u.At, "this reads the dataset after it is defined. What is printed starts with the first loop, as before this line"))
		} else {
			s.doubts = append(s.doubts, problem.Assumption(u.At, "the loops to print come before this line",
				"this changes the order of the dataset after it is defined. To count it, name the dataset again in the last line"))
		}
	}
}
