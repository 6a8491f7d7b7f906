package pipeline

import (
	"cmp"
	"math"

	"github.com/sluice/sluice/impl/internal/kernel"
)

// A reader loops over one dataset, as a for loop does or as Keras does.
type reader struct {
	*session
	node     *node
	patience *patience
	iterator *kernel.Iterator
	skip     int64 // how many more elements nobody will look at
	doubts   int   // how many of its iterator's have been noted

	// Keras's, which it keeps from epoch to epoch.
	steps   int64 // steps_per_epoch, or 0
	batches int64 // that it believes the dataset to have, or 0
	seen    int64 // steps taken with the iterator
}

func (r *reader) open() error {
	r.drop()
	if r.config.Graph { // running the initializer makes the datasets anew
		r.reset()
	}
	var d *kernel.Dataset
	err := guard(func() {
		if d = r.compile(r.node); r.skip == math.MaxInt64 && r.steps == 0 && d.Cardinality() == kernel.Infinite {
			fail(r.node.at, "the dataset has no end, so a whole loop over it cannot be skipped")
		}
	})
	if err == nil {
		r.iterator, err = d.Iterator()
	}
	r.seen, r.doubts = 0, 0
	return err
}

// drop lets go of the iterator. A step of training is slow enough for a
// prefetch to have found the end.
func (r *reader) drop() {
	if r.iterator != nil {
		r.iterator.Abandon(r.batches > 0 && r.seen >= r.batches)
		r.iterator = nil
	}
}

// read gives one element to yield. It reports whether to go on, and the end as kernel.ErrEnd.
func (r *reader) read(yield func(kernel.Element) bool) (more bool, err error) {
	r.seen++
	skipped := r.skip > 0
	r.iterator.Discard(skipped)
	e, err := r.patience.next(r.iterator)
	if doubts := r.iterator.Doubts(); err == nil && len(doubts) > r.doubts {
		r.say(doubts...)
		r.doubts = len(doubts)
	}
	if skipped {
		r.skip--
	}
	return err == nil && (skipped || yield(e)), err
}

// loop is one for loop.
func (r *reader) loop(yield func(kernel.Element) bool) error {
	err := r.open()
	for more := err == nil; more; {
		more, err = r.read(yield)
	}
	if r.drop(); err == kernel.ErrEnd {
		return nil
	}
	return err
}

// epoch is one epoch of Keras 3's fit or evaluate. Where Keras knows the number
// of batches, it reads just that many, and then opens an iterator that only
// steps_per_epoch makes use of.
func (r *reader) epoch(yield func(kernel.Element) bool) (err error) {
	if r.iterator == nil || r.steps == 0 {
		if err := r.open(); err != nil {
			return err
		}
	}
	isSpent := func() bool { return r.batches > 0 && r.seen >= r.batches }
	more := true
	for step := int64(0); more && !isSpent() && (r.steps == 0 || step < r.steps); step++ {
		more, err = r.read(yield)
	}
	switch {
	case err == kernel.ErrEnd:
		r.batches = cmp.Or(r.batches, r.seen) // one too many, since Keras counts the read that failed
		r.drop()
		return nil
	case more && isSpent():
		return r.open()
	}
	return err
}

// restart is what Keras does before fit, and before each evaluation.
func (r *reader) restart() {
	r.drop()
	d, _ := r.checked.compile(r.node) // it was checked when it was made
	r.batches = max(d.Cardinality(), 0)
}
