package myqueue

import (
	"testing"

	"github.com/sluice/sluice/linearizability/conformance"
)

func TestQueue(t *testing.T) {
	conformance.TestQueue(t, func(capacity int) conformance.Queue {
		q := New[int](capacity)
		return conformance.Queue{Put: q.Push, Get: q.Pop, Close: q.Close, Len: q.Len}
	}, conformance.Promises{StrictClose: true}, conformance.Options{})
}
