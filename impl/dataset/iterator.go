package dataset

import (
	"context"
	"iter"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// An Iterator is a position in a dataset, made by [Dataset.Iterator]. Goroutines
// may share one: they take turns, and each element goes to one of them.
type Iterator struct{ iterator *kernel.Iterator }

var errZero = status.Errorf(status.InvalidArgument, "the iterator has no dataset: make one with Dataset.Iterator or Resume")

func (it *Iterator) isZero() bool { return it == nil || it.iterator == nil }

func wrapIterator(it *kernel.Iterator, err error) (*Iterator, error) {
	if err != nil {
		return nil, err
	}
	return &Iterator{it}, nil
}

// Iterator opens a new iterator at the start of d, which draws seeds from the
// generators of d. The error is that of [Dataset.Err].
func (d *Dataset) Iterator() (*Iterator, error) { return wrapIterator(d.kernel().Iterator()) }

// Dataset returns the dataset that the iterator reads. After [Resume] that is the
// one to go on with: its next iterator gives the next epoch.
func (it *Iterator) Dataset() *Dataset {
	if it.isZero() {
		return nil
	}
	return wrap(it.iterator.Dataset())
}

// Next returns the next element. At the end it fails with [status.OutOfRange].
// The iterator can still be read after any error.
//
// One read may take long, as when it skips much of its input. If ctx ends
// meanwhile, Next soon fails with [status.Cancelled]. No element is lost, and
// the next read carries on with the work. A call that is waiting for its turn
// notices ctx only when that comes.
func (it *Iterator) Next(ctx context.Context) (Element, error) {
	if it.isZero() {
		return Element{}, errZero
	}
	e, err := it.iterator.Next(ctx)
	return Element{e}, err
}

// NextOptional is like [Iterator.Next], but gives none at the end and otherwise
// an optional that holds the element. It is IteratorGetNextAsOptional.
func (it *Iterator) NextOptional(ctx context.Context) (tensor.Optional, error) {
	if it.isZero() {
		return tensor.Optional{}, errZero
	}
	return it.iterator.NextOptional(ctx)
}

// All reads the remaining elements. It stops at the end, which is no error, or
// after it has yielded an error. It never reads ahead, so the iterator can be
// saved in the loop, or used again after it.
func (it *Iterator) All(ctx context.Context) iter.Seq2[Element, error] {
	return func(yield func(Element, error) bool) {
		for {
			e, err := it.Next(ctx)
			if err == kernel.ErrEnd || !yield(e, err) || err != nil {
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
		defer it.iterator.Abandon(false)
		it.All(ctx)(yield)
	}
}
