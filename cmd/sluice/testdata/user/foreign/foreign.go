// Package foreign is a module of its own. The test adds a copy of ../queue.go to it.
package foreign

import (
	"sync"
	"sync/atomic"
)

// Box gets its lock from a field that no other package can name.
type Box struct{ inner }

type inner struct{ sync.Mutex }

func Add(n *int32) { atomic.AddInt32(n, 1) }

func Send[C ~chan E, E any](c C, v E) { c <- v }

func Call(f func()) { f() }
