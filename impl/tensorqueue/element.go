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
	columns []column         // of a batch, one for each tensor
	room    [2]tensor.Tensor // saves a short tuple a second allocation
}

// A column has what it takes to read a batch's rows without making a tensor of
// each. The items are in one of the last three fields, as the dtype dictates.
type column struct {
	rowLen    int
	bytes     string
	strings   []string
	optionals []tensor.Optional
}

func newSource(tuple []tensor.Tensor) *source {
	s := new(source)
	s.tensors = append(s.room[:0], tuple...)
	return s
}

func newBatchSource(batch []tensor.Tensor) *source {
	s := newSource(batch)
	s.first, s.columns = 1, make([]column, len(batch))
	for c, t := range batch {
		s.columns[c].rowLen = t.Len() / max(t.Dim(0), 1)
		switch t.DType() {
		case tensor.String:
			s.columns[c].strings = must(tensor.Items[string](t))
		case tensor.Variant:
			s.columns[c].optionals = must(tensor.Items[tensor.Optional](t))
		default:
			s.columns[c].bytes = t.Bytes()
		}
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
	return int64(binary.LittleEndian.Uint64([]byte(e.bytes(0, 8, 1))))
}

// dim returns the size of dimension d of component c.
func (e element) dim(c, d int) int { return e.source.tensors[c].Dim(e.source.first + d) }

// len returns the number of items in component c.
func (e element) len(c int) int {
	if e.source.first == 0 {
		return e.source.tensors[c].Len()
	}
	return e.source.columns[c].rowLen
}

// bytes returns the items of component c, each of which has the given size, for
// the given number of rows from e on.
func (e element) bytes(c, size, rows int) string {
	if e.source.first == 0 {
		return e.source.tensors[c].Bytes()
	}
	col := &e.source.columns[c]
	n := col.rowLen * size
	return col.bytes[e.row*n : (e.row+rows)*n]
}

// strings returns the items of a String component.
func (e element) strings(c int) []string {
	if e.source.first == 0 {
		return must(tensor.Items[string](e.source.tensors[c]))
	}
	col := &e.source.columns[c]
	return col.strings[e.row*col.rowLen:][:col.rowLen]
}

// optionals returns the items of a Variant component.
func (e element) optionals(c int) []tensor.Optional {
	if e.source.first == 0 {
		return must(tensor.Items[tensor.Optional](e.source.tensors[c]))
	}
	col := &e.source.columns[c]
	return col.optionals[e.row*col.rowLen:][:col.rowLen]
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
