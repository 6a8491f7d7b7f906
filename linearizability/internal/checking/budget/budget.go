// Package budget says when a search has to stop.
package budget

import (
	"context"
	"errors"
	"fmt"
)

// The reasons for which a search stops without an answer, besides a context's.
var (
	ErrWork   = errors.New("the search used up its share of work")
	ErrMemory = errors.New("the search reached its memory limit")
)

// A Budget is what a search has left. Work and memory are counted, not measured, so
// where they run out does not depend on the machine.
type Budget struct {
	Work   int   // in steps
	Memory int64 // in bytes; a search takes off an estimate for each state that it keeps
	Err    error // why the search had to stop

	ctx context.Context
}

// New returns a budget of so many steps and bytes, which also ends with ctx.
func New(ctx context.Context, work int, memory int64) *Budget {
	return &Budget{Memory: memory, ctx: ctx, Work: work}
}

// Spend counts one step of work, and reports whether the search has to stop.
func (b *Budget) Spend() (stop bool) {
	b.Work--
	switch {
	case b.Err != nil:
	case b.Work < 0:
		b.Err = ErrWork
	case b.Memory < 0:
		b.Err = ErrMemory
	case b.ctx.Err() != nil:
		b.Err = context.Cause(b.ctx)
	}
	return b.Err != nil
}

// Reason words err for a user who gave the search so many bytes.
func Reason(err error, memory int64) error {
	if err == ErrMemory {
		return fmt.Errorf("%v of %.4g MiB, which --memory raises", err, float64(memory)/(1<<20))
	}
	return err
}
