package kernel

import (
	"context"
	"errors"
	"sync"

	"github.com/sluice/sluice/impl/optional"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// An Iterator is a position in a dataset. Goroutines may share one.
type Iterator struct {
	dataset *Dataset

	mu   sync.Mutex
	root input
	call call // the running one; kept here so that a read does not allocate
}

// A cursor is one stage's part of an iterator. It owns its inputs' cursors.
type cursor interface {
	// next returns the next element, or ErrEnd itself at the end.
	next(*call) (Element, error)
	// transfer writes the state of this stage and of its open inputs, which stay as
	// they are. If the codec is reading, it reads that state into a newly opened cursor.
	transfer(*call, *codec)
	// release is called when the cursor is dropped, and drops its inputs.
	release(*call)
}

// A call is one opening, read, save or restore of an iterator.
//
// Calls are atomic by two-phase locking. A call holds its iterator's lock
// throughout. It takes the locks of all the state that other iterators share
// when it first needs any, and keeps those until it ends too. Most reads need
// none, so iterators of one dataset seldom wait for each other.
type call struct {
	shared []*Shared
	locked bool
	ctx    context.Context // of a read
	work   int64           // stages opened or read, and rows stacked, since ctx was checked

	inner  int    // stages that the iterator's interleaves have open
	unseen *Batch // whose batches nobody will look at
	effort Effort // of the function that is running
	readAhead
}

func (c *call) lockShared() {
	if !c.locked {
		for _, s := range c.shared {
			s.mu.Lock()
		}
		c.locked = true
	}
}

func (c *call) unlockShared() {
	if c.locked {
		for _, s := range c.shared {
			s.mu.Unlock()
		}
		c.locked = false
	}
}

// WorkPerCheck takes some milliseconds. A shorter read, once begun, is never
// interrupted, and so is all or nothing.
const WorkPerCheck = 1 << 21

// poll is called on each turn of every loop that an input can keep going.
// If it fails, the loop must keep its progress for the next read.
func (c *call) poll() error {
	if c.work < WorkPerCheck {
		return nil
	}
	return c.check()
}

func (c *call) check() error {
	if c.probe != nil {
		return errProbeTooLong
	}
	c.work = 0
	return cancellation(c.ctx)
}

func cancellation(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return &status.Error{Code: status.Cancelled, Message: "the read was cancelled", Cause: err}
	}
	return nil
}

func isCancellation(err error) bool { return errors.Is(err, status.Cancelled) }

func (it *Iterator) begin(ctx context.Context) *call {
	it.mu.Lock()
	it.call.ctx, it.call.work = ctx, 0
	return &it.call
}

func (it *Iterator) end() {
	it.call.unlockShared()
	it.call.ctx = nil
	it.mu.Unlock()
}

// Work returns what the latest call did since it last asked its context.
func (it *Iterator) Work() int64 {
	it.mu.Lock()
	defer it.mu.Unlock()
	return it.call.work
}

// Discard says whether the elements of the next reads go unseen. Those may then
// be anything, which saves stacking a batch.
func (it *Iterator) Discard(unseen bool) {
	it.mu.Lock()
	defer it.mu.Unlock()
	if it.call.unseen = nil; unseen {
		it.call.unseen = it.dataset.lastBatch()
	}
}

// Iterator opens a new iterator at the start of d.
func (d *Dataset) Iterator() (*Iterator, error) {
	if err := d.Err(); err != nil {
		return nil, err
	}
	it := &Iterator{dataset: d, call: call{shared: d.reachable}}
	c := it.begin(context.Background())
	defer it.end()
	it.root.open(c, d)
	return it, nil
}

func (d *Dataset) open(c *call) cursor {
	if d.ahead != nil {
		return &thread{input: input{d.behind.open(c)}, dataset: d}
	}
	c.work++
	return d.stage.open(c, d)
}

// Dataset returns the dataset that the iterator reads.
func (it *Iterator) Dataset() *Dataset { return it.dataset }

// Next returns the next element, or [ErrEnd].
func (it *Iterator) Next(ctx context.Context) (Element, error) {
	c := it.begin(ctx)
	defer it.end()
	if err := cancellation(ctx); err != nil {
		return Element{}, err
	}
	if it.dataset.held > MaxHeldBytes {
		return Element{}, errHeld
	}
	e, err := it.root.cursor.next(c)
	if len(c.doubts) > 0 && it.dataset.strict {
		return Element{}, c.doubts[0].Refusal()
	}
	return e, err
}

// NextOptional is like [Iterator.Next], but gives none at the end.
func (it *Iterator) NextOptional(ctx context.Context) (tensor.Optional, error) {
	switch e, err := it.Next(ctx); err {
	case nil:
		return optional.FromValue(e.Tensors()...)
	case ErrEnd:
		return optional.None(), nil
	default:
		return optional.None(), err
	}
}
