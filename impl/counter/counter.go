// Package counter holds ObtainNext, an atomic round-robin over a list.
//
//	c := counter.New(-1)
//	file, err := counter.ObtainNext(c, files) // files[0], then files[1], ...
//
// Any number of goroutines may share a counter. No call blocks.
package counter

import (
	"sync/atomic"

	"github.com/sluice/sluice/spec/status"
)

// A Counter is the position of the item last obtained. The zero value holds 0.
// A Counter must not be copied after first use.
type Counter struct{ value atomic.Int64 }

// New returns a counter that holds value. One that holds -1 starts at the first
// item of a list, and one that holds 0 at the second.
func New(value int64) *Counter {
	c := new(Counter)
	c.value.Store(value)
	return c
}

// Value returns what the counter holds.
func (c *Counter) Value() int64 { return c.value.Load() }

// ObtainNext sets the counter to (counter+1) % len(list) and returns the item
// at that position, as one atomic step. Each call may bring a different list.
//
// An empty list or a negative position, either of which crashes TensorFlow, is
// a [status.InvalidArgument] error and leaves the counter as it was.
func ObtainNext[T any](c *Counter, list []T) (T, error) {
	var zero T
	if len(list) == 0 {
		return zero, status.Errorf(status.InvalidArgument, "ObtainNext needs a list that is not empty")
	}
	for {
		old := c.value.Load()
		position := (old + 1) % int64(len(list))
		if position < 0 {
			return zero, status.Errorf(status.InvalidArgument,
				"the counter holds %d, which gives the negative position %d in a list of %d", old, position, len(list))
		}
		if c.value.CompareAndSwap(old, position) {
			return list[position], nil
		}
	}
}
