package runner

import (
	"context"
	"math/rand/v2"
	"runtime"

	"github.com/sluice/sluice/spec"
)

// A callContext is the context of one call. While the subject is watched, it shows
// that a parked call has woken, even if that parks again. While calls race under
// Go's own scheduler, it now and then gives way just after it has answered, which
// widens the window in which that answer is out of date.
type callContext struct {
	context.Context
	session *Session
	id      spec.ID
}

func (c *callContext) look() {
	if c.session.manner.Watch {
		c.session.looks.Add(1)
	}
	if c.session.yields.Load() && rand.N(3) == 0 {
		for range 1 + rand.N(4) {
			runtime.Gosched()
		}
	}
}

func (c *callContext) Done() <-chan struct{} {
	defer c.look()
	return c.Context.Done()
}

func (c *callContext) Err() error {
	defer c.look()
	return c.Context.Err()
}

// Call makes it a [schedule.CallContext].
func (c *callContext) Call() (uintptr, <-chan struct{}) { return uintptr(c.id), c.Context.Done() }
