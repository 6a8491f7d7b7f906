// Package shadow gives new meanings to predeclared names, and to that of an import.
package shadow

import (
	real "sync/atomic"
)

type (
	string struct{}
	truth  bool
)

var (
	close, make, append, len = 1, 2, 3, 4
	atomic                   = struct{ AddInt32 func() }{func() {}}
)

func Receive(c chan int) int { return <-c }

func Closed(c chan int) (ok truth) {
	_, ok = <-c
	return !ok
}

func Add(n *int32) {
	atomic.AddInt32()
	real.AddInt32(n, 1)
}
