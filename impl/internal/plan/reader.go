package plan

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/spec/status"
)

// A reader loops over one dataset, as a for loop does or as Keras does.
type reader struct {
	*session
	node     *Node
	ctx      *timedContext
	iterator *kernel.Iterator
	skip     int64 // how many more elements nobody will look at
	weighed  int   // how many of its iterator's doubts have been

	// Keras's. It keeps all but step from epoch to epoch.
	fit     bool
	steps   int64 // steps_per_epoch, or 0
	step    int64 // taken in this epoch
	batches int64 // that it believes the dataset to have, or 0
	seen    int64 // steps taken with the iterator
}

// restart is what Keras does before fit, and before each evaluation.
func (r *reader) restart() {
	r.drop()
	r.batches = max(r.checked.compile(r.node).Cardinality(), 0)
}

// begin starts a loop or an epoch. Only steps_per_epoch keeps the iterator.
func (r *reader) begin() error {
	if r.step = 0; r.iterator != nil && r.steps > 0 {
		return nil
	}
	return r.open()
}

func (r *reader) open() (err error) {
	defer problem.Catch(&err)
	r.drop()
	if r.Graph { // running the initializer makes the datasets anew
		r.reset()
	}
	r.seen, r.weighed = 0, 0
	d := r.compile(r.node)
	if r.skip == math.MaxInt64 && r.steps == 0 && d.Cardinality() == kernel.Infinite {
		problem.Fail(r.node.at, "the dataset has no end, so a whole loop over it cannot be skipped")
	}
	r.iterator, err = d.Iterator()
	return err
}

// drop lets go of the iterator. A step of training is slow enough for a
// prefetch to have found the end.
func (r *reader) drop() {
	if r.iterator != nil {
		r.iterator.Abandon(r.isSpent())
		r.iterator = nil
	}
}

func (r *reader) isSpent() bool { return r.batches > 0 && r.seen >= r.batches }

// next returns the next element that is not skipped, or kernel.ErrEnd at the end of
// the loop. Where Keras 3 knows the number of batches, an epoch reads just that
// many, and then opens an iterator that only steps_per_epoch makes use of.
func (r *reader) next() (e kernel.Element, err error) {
	for skipped := true; skipped && err == nil; {
		if r.isSpent() {
			return e, cmp.Or(r.open(), kernel.ErrEnd)
		} else if r.steps > 0 && r.step == r.steps {
			return e, kernel.ErrEnd
		}
		r.seen, r.step, skipped = r.seen+1, r.step+1, r.skip > 0
		r.iterator.Discard(skipped)
		e, err = r.ctx.next(r.iterator)
		if doubts := r.iterator.Doubts(); len(doubts) > r.weighed {
			err, r.weighed = cmp.Or(r.Weigh(doubts[r.weighed:]...), err), len(doubts)
		}
		if skipped {
			r.skip--
		}
	}
	if err == kernel.ErrEnd {
		if r.fit {
			r.batches = cmp.Or(r.batches, r.seen) // one too many, since Keras counts the read that failed
		}
		r.drop()
	}
	return e, err
}

var errTimeout = errors.New("out of time")

// A timedContext is the context of a read. The kernels ask it when a read starts, and
// then every few milliseconds, so it needs no timer.
type timedContext struct {
	context.Context
	timeout time.Duration // for one read, if it is not 0

	asked int
	since time.Time
}

func (p *timedContext) Err() error {
	switch p.asked++; {
	case p.asked == 2:
		p.since = time.Now()
	case p.asked > 2 && p.timeout > 0 && time.Since(p.since) > p.timeout:
		return errTimeout
	}
	return p.Context.Err()
}

func (p *timedContext) next(it *kernel.Iterator) (kernel.Element, error) {
	p.asked = 0
	e, err := it.Next(p)
	if err != nil && errors.Is(err, errTimeout) {
		err = status.Errorf(status.Cancelled, "no element came within the limit of %v: %w", p.timeout, context.DeadlineExceeded)
	}
	return e, err
}
