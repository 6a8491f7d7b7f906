// Package search looks for an order of a part's steps by trying them on the
// machine. It knows nothing about queues or datasets.
//
// [Porcupine] tries every order, and is the authority. A [Sweep] tries every order
// that could matter, in far less memory, and is tested against it.
package search

import (
	"context"
	"errors"
)

// The reasons for which a search stops without an answer, besides a context's.
var (
	ErrWork   = errors.New("the search used up its share of work")
	ErrMemory = errors.New("the search reached its memory limit")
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
