package runner

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
)

// A yieldingContext is that of a call which may race under Go's own scheduler. It
// now and then gives way just after it has answered, which widens the window in which
// that answer is out of date.
type yieldingContext struct {
	context.Context
	racing *atomic.Bool
}

func (c *yieldingContext) yield() {
	if c.racing.Load() && rand.N(3) == 0 {
		for range 1 + rand.N(4) {
			runtime.Gosched()
		}
	}
}

func (c *yieldingContext) Done() <-chan struct{} {
	defer c.yield()
	return c.Context.Done()
}

func (c *yieldingContext) Err() error {
	defer c.yield()
	return c.Context.Err()
}
