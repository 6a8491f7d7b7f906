package dataset

import (
	"context"
	"errors"
	"iter"
	"sync"

	"github.com/sluice/sluice/impl/optional"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// An Iterator is a position in a dataset, made by [Dataset.Iterator]. Goroutines
// may share one: they take turns, and each element goes to one of them.
type Iterator struct {
	dataset *Dataset

	mu     sync.Mutex
	cursor cursor
	call   call // the running one; kept here so that a read does not allocate
}

// A cursor is one stage's part of an iterator. It owns its input's cursor.
type cursor interface {
	// next returns the next element, or errEnd itself at the end.
	next(*call) (Element, error)
	// save writes the state of this stage and of its open input.
	save(*call, *encoder)
	// restore reads that state into a newly opened cursor.
	restore(*call, *decoder)
}

// A call is one opening, read, save or restore of an iterator.
//
// Calls are atomic by two-phase locking. A call holds its iterator's lock
// throughout. It takes the lock of the seed generators, which other iterators
// share, when it first needs one, and keeps that until it ends too. Most reads
// need no generator, so iterators of one dataset seldom wait for each other.
type call struct {
	seedsLock *sync.Mutex
	hasSeeds  bool
	ctx       context.Context // of a read
	work      int64           // stages opened or read, and rows stacked, since ctx was checked
}

func (c *call) lockSeeds() {
	if !c.hasSeeds {
		c.seedsLock.Lock()
		c.hasSeeds = true
	}
}

// workPerCheck takes some milliseconds. A shorter read, once begun, is never
// interrupted, and so is all or nothing.
const workPerCheck = 1 << 21

// poll is called on each turn of every loop that an input can keep going.
// If it fails, the loop must keep its progress for the next read.
func (c *call) poll() error {
	if c.work < workPerCheck {
		return nil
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

// check refuses a zero Iterator.
func (it *Iterator) check() error {
	if it == nil || it.dataset == nil {
		return invalid("the iterator has no dataset: make one with Dataset.Iterator or Resume")
	}
	return nil
}

func (it *Iterator) begin(ctx context.Context) *call {
	it.mu.Lock()
	it.call = call{seedsLock: it.dataset.seedsLock, ctx: ctx}
	return &it.call
}

func (it *Iterator) end() {
	if it.call.hasSeeds {
		it.call.seedsLock.Unlock()
	}
	it.call.ctx = nil
	it.mu.Unlock()
}

// Iterator opens a new iterator at the start of d, which draws seeds from the
// generators of d. The error is that of [Dataset.Err].
func (d *Dataset) Iterator() (*Iterator, error) {
	if err := d.Err(); err != nil {
		return nil, err
	}
	it := &Iterator{dataset: d}
	c := it.begin(context.Background())
	defer it.end()
	it.cursor = d.open(c)
	return it, nil
}

// open returns a cursor at the start of d. When each stage opens its input
// shows in the seeds that are drawn, and so is exactly as in TensorFlow.
func (d *Dataset) open(c *call) cursor {
	c.work++
	if d.isEmpty() {
		return empty{}
	}
	switch d.kind {
	case kindRange:
		return &ranger{value: d.start, stop: d.stop, step: d.step}
	case kindRandom:
		return &sampler{seeds: d.seeds, samples: samples{start: d.seeds.draw(c)}}
	case kindSlices:
		return &slicer{rows: d.rows, count: int64(d.rows.tensors[0].Dim(0))}
	case kindShuffle, kindShuffleRepeat:
		return &shuffler{dataset: d, samples: samples{start: d.seeds.draw(c)}}
	case kindTake:
		return &taker{input: input{d.input.open(c)}, count: d.count}
	case kindSkip:
		return &skipper{input: input{d.input.open(c)}, count: d.count}
	case kindBatch:
		return &batcher{input: input{d.input.open(c)}, dataset: d}
	}
	if d.count < 0 {
		return &cycler{input: input{d.input.open(c)}, dataset: d, untried: true}
	}
	return &repeater{input: input{d.input.open(c)}, dataset: d}
}

// Next returns the next element. At the end it fails with [status.OutOfRange].
// The iterator can still be read after any error.
//
// One read may take long, as when it skips much of its input. If ctx ends
// meanwhile, Next soon fails with [status.Cancelled]. No element is lost, and
// the next read carries on with the work. A call that is waiting for its turn
// notices ctx only when that comes.
func (it *Iterator) Next(ctx context.Context) (Element, error) {
	if err := it.check(); err != nil {
		return Element{}, err
	}
	c := it.begin(ctx)
	defer it.end()
	if err := cancellation(ctx); err != nil {
		return Element{}, err
	}
	if it.dataset.size.held > MaxHeldBytes {
		return Element{}, errHeld
	}
	return it.cursor.next(c)
}

// NextOptional is like [Iterator.Next], but gives none at the end and otherwise
// an optional that holds the element. It is IteratorGetNextAsOptional.
func (it *Iterator) NextOptional(ctx context.Context) (tensor.Optional, error) {
	switch e, err := it.Next(ctx); err {
	case nil:
		return optional.FromValue(e.Tensors()...)
	case errEnd:
		return optional.None(), nil
	default:
		return optional.None(), err
	}
}

// All reads the remaining elements. It stops at the end, which is no error, or
// after it has yielded an error. It never reads ahead, so the iterator can be
// saved in the loop, or used again after it.
func (it *Iterator) All(ctx context.Context) iter.Seq2[Element, error] {
	return func(yield func(Element, error) bool) {
		for {
			e, err := it.Next(ctx)
			if err == errEnd || !yield(e, err) || err != nil {
				return
			}
		}
	}
}

// All is like [Iterator.All], with a new iterator for each loop.
func (d *Dataset) All(ctx context.Context) iter.Seq2[Element, error] {
	return func(yield func(Element, error) bool) {
		it, err := d.Iterator()
		if err != nil {
			yield(Element{}, err)
			return
		}
		it.All(ctx)(yield)
	}
}
