package runner

import (
	"context"

	"github.com/sluice/sluice/spec"
)

// A callContext is the context of one call. While the subject is watched, it shows
// that a parked call has woken, even if that parks again.
type callContext struct {
	context.Context
	session *Session
	id      spec.ID
}

func (c *callContext) look() {
	if c.session.manner.Watch {
		c.session.looks.Add(1)
	}
}

func (c *callContext) Done() <-chan struct{} {
	c.look()
	return c.Context.Done()
}

func (c *callContext) Err() error {
	c.look()
	return c.Context.Err()
}

// Call makes it a [schedule.CallContext].
func (c *callContext) Call() (uintptr, <-chan struct{}) { return uintptr(c.id), c.Context.Done() }
