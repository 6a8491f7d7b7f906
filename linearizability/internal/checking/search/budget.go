// Package search looks for an order of a part's steps that the machine accepts.
//
// [Porcupine] is the general engine and the authority: it tries every order and
// knows nothing about queues. The other two are shortcuts, and are tested against
// it. [Sweep] tries every order that could matter, so it too can prove that none
// works. [Guided] follows the likeliest order and mends it where it fails. It
// reaches furthest, but proves nothing by giving up.
package search

import (
	"context"
	"errors"
)

// The reasons for which a search stops without an answer, besides a context's.
var (
	ErrWork   = errors.New("the search used up its share of work")
	ErrMemory = errors.New("the search reached its memory limit")
	ErrStuck  = errors.New("the guided search cannot get any further")
)

// A budget says when a search has to stop.
type budget struct {
	ctx    context.Context
	work   int   // steps left
	memory int64 // bytes left
	err    error // why it stopped
}

// spend counts one step of work, and reports whether the search has to stop.
func (b *budget) spend() (stop bool) {
	b.work--
	switch {
	case b.err != nil:
	case b.work < 0:
		b.err = ErrWork
	case b.memory < 0:
		b.err = ErrMemory
	default:
		b.err = b.ctx.Err()
	}
	return b.err != nil
}
