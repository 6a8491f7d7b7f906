package conformance_test

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// The faults of a [SemaphoreRing] and of a [SequenceRing], each of which takes a race.
const (
	// Producers claim slots with an atomic add and no lock, so the later one can
	// announce an element while the earlier slot is still empty.
	// Such a bug is described in issue or pull request 652 of clio-core.
	SemaphoreClaimThenWrite Fault = "claim-then-write"
	// A Get gives its slot back before it has read it.
	// Such a bug is described in issue or pull request 71 of JCTools.
	SemaphoreEarlyRelease Fault = "release-before-read"

	// A Get moves the head with a store, where it needs a compare-and-swap.
	// Such a bug is described in issue or pull request 10 of hedzr/go-ringbuf.
	SequenceStoreForSwap Fault = "store-for-swap"
	// A Put publishes its slot before it has written the element. It is a data race.
	// Such a bug is described in issue or pull request 76 of honest-profiler.
	SequencePublishesFirst Fault = "publish-before-write"
)

// SemaphoreRing counts free and filled slots with two channels.
type SemaphoreRing struct {
	fault        Fault
	used, filled chan struct{}
	slots        []atomic.Int64
	head, tail   atomic.Int64
	puts, gets   sync.Mutex
}

func NewSemaphoreRing(capacity int, fault Fault) *SemaphoreRing {
	return &SemaphoreRing{fault: fault, used: make(chan struct{}, capacity), filled: make(chan struct{}, capacity), slots: make([]atomic.Int64, capacity)}
}

func (q *SemaphoreRing) Put(ctx context.Context, v int) error {
	select {
	case q.used <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if q.fault != SemaphoreClaimThenWrite {
		q.puts.Lock()
		defer q.puts.Unlock()
	}
	q.slots[int(q.tail.Add(1))%len(q.slots)].Store(int64(v))
	q.filled <- struct{}{}
	return nil
}

func (q *SemaphoreRing) Get(ctx context.Context) (int, error) {
	select {
	case <-q.filled:
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	q.gets.Lock()
	defer q.gets.Unlock()
	if q.fault == SemaphoreEarlyRelease {
		<-q.used
	} else {
		defer func() { <-q.used }()
	}
	return int(q.slots[int(q.head.Add(1))%len(q.slots)].Load()), nil
}

// SequenceRing has no lock. A slot's turn says whether it awaits a Put or a Get,
// and of which lap. A call that cannot go on sleeps and tries again.
type SequenceRing struct {
	fault      Fault
	head, tail atomic.Int64
	slots      []sequenceSlot
}

type sequenceSlot struct {
	turn    atomic.Int64
	element int
}

func NewSequenceRing(capacity int, fault Fault) *SequenceRing {
	return &SequenceRing{fault: fault, slots: make([]sequenceSlot, capacity)}
}

// claim returns the slot at an end once its turn has the given parity, or nil.
func (q *SequenceRing) claim(ctx context.Context, end *atomic.Int64, parity int64) *sequenceSlot {
	for n := int64(len(q.slots)); ctx.Err() == nil; {
		at := end.Load()
		switch slot := &q.slots[at%n]; {
		case slot.turn.Load() != at/n*2+parity:
			if end.Load() == at {
				time.Sleep(time.Second / 2)
			}
		case q.fault == SequenceStoreForSwap && end == &q.head:
			end.Store(at + 1)
			return slot
		case end.CompareAndSwap(at, at+1):
			return slot
		}
	}
	return nil
}

func (q *SequenceRing) Put(ctx context.Context, v int) error {
	slot := q.claim(ctx, &q.tail, 0)
	if slot == nil {
		return ctx.Err()
	}
	if q.fault == SequencePublishesFirst {
		slot.turn.Add(1)
	} else {
		defer slot.turn.Add(1)
	}
	slot.element = v
	return nil
}

func (q *SequenceRing) Get(ctx context.Context) (int, error) {
	slot := q.claim(ctx, &q.head, 1)
	if slot == nil {
		return 0, ctx.Err()
	}
	defer slot.turn.Add(1)
	return slot.element, nil
}
