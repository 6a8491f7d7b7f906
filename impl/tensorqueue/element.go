package tensorqueue

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/sluice/sluice/spec/tensor"
)

// An element is what the engine moves: a reference to the tensors that one
// enqueue brought, and to a row if they were a batch. Items are copied only
// once, into the batch that a dequeue returns.
type element struct {
	source *source
	row    int
}

// A source holds the tensors of one enqueue.
type source struct {
	tensors []tensor.Tensor
	first   int              // the first of an element's own dimensions: 1 in a batch, else 0
	rowLens []int            // of a batch: the items in a row of each tensor
	room    [2]tensor.Tensor // saves a short tuple a second allocation
}

func newSource(tuple []tensor.Tensor) *source {
	s := new(source)
	s.tensors = append(s.room[:0], tuple...)
	return s
}

func newBatchSource(batch []tensor.Tensor) *source {
	s := newSource(batch)
	s.first, s.rowLens = 1, make([]int, len(batch))
	for c, t := range batch {
		s.rowLens[c] = t.Len() / max(t.Dim(0), 1)
	}
	return s
}

// tuple returns e as tensors of its own. An element leaves the queue only once,
// so the source of a single one can give its slice away.
func (e element) tuple() []tensor.Tensor {
	if e.source.first == 0 {
		return slices.Clip(e.source.tensors)
	}
	tuple := make([]tensor.Tensor, len(e.source.tensors))
	for c, t := range e.source.tensors {
		tuple[c] = t.Row(e.row)
	}
	return tuple
}

func (e element) priority() int64 {
	return int64(binary.LittleEndian.Uint64([]byte(e.source.tensors[0].Bytes()[8*e.row:][:8])))
}

// dim returns the size of dimension d of component c.
func (e element) dim(c, d int) int { return e.source.tensors[c].Dim(e.source.first + d) }

// len returns the number of items in component c.
func (e element) len(c int) int {
	if e.source.first == 0 {
		return e.source.tensors[c].Len()
	}
	return e.source.rowLens[c]
}

// bytes returns the items of component c, each of which has the given size, for
// the given number of rows from e on.
func (e element) bytes(c, size, rows int) string {
	data := e.source.tensors[c].Bytes()
	if e.source.first == 0 {
		return data
	}
	n := e.source.rowLens[c] * size
	return data[e.row*n : (e.row+rows)*n]
}

// A list carries a batch's elements to or from the engine. Lists are reused,
// because one is often larger than the batch itself.
type list struct {
	elements []element
}

var lists = sync.Pool{New: func() any { return new(list) }}

func borrowList() *list { return lists.Get().(*list) }

func (l *list) release() {
	clear(l.elements)
	l.elements = l.elements[:0]
	lists.Put(l)
}

// must is for calls into package tensor whose dtypes and shapes the queue has
// already checked, so that an error can only be a bug here.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
