package planted

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

type seqlock struct {
	writers   sync.Mutex
	seq, x, y atomic.Int64
}

func (s *seqlock) write(x, y int64) {
	// The bug lets two writers overlap, which makes the sequence look even.
	if !*bugs {
		s.writers.Lock()
		defer s.writers.Unlock()
	}
	s.seq.Add(1)
	s.x.Store(x)
	s.y.Store(y)
	s.seq.Add(1)
}

func (s *seqlock) read() (x, y int64) {
	for {
		seq := s.seq.Load()
		x, y = s.x.Load(), s.y.Load()
		if seq%2 == 0 && seq == s.seq.Load() {
			return x, y
		}
		runtime.Gosched()
	}
}

// TestSeqlock fails an assertion. It needs three goroutines.
func TestSeqlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s seqlock
		var x, y int64
		together(
			func() { s.write(1, -1) },
			func() { s.write(2, -2) },
			func() { x, y = s.read() },
		)
		if x != -y {
			t.Errorf("read (%d, %d), which nobody wrote", x, y)
		}
	})
}

// A slotStack is a lock-free stack of the slots 1 to 4; slot 0 means none.
type slotStack struct {
	head atomic.Uint64 // a count of changes, then the top slot in the low half
	next [5]atomic.Uint32
}

func (s *slotStack) replace(old uint64, top uint32) bool {
	changes := old>>32 + 1
	if *bugs {
		// Without the count, a slot that left and came back looks untouched.
		changes = 0
	}
	return s.head.CompareAndSwap(old, changes<<32|uint64(top))
}

func (s *slotStack) push(slot uint32) {
	for {
		old := s.head.Load()
		s.next[slot].Store(uint32(old))
		if s.replace(old, slot) {
			return
		}
	}
}

func (s *slotStack) pop() uint32 {
	for {
		old := s.head.Load()
		if top := uint32(old); top == 0 || s.replace(old, s.next[top].Load()) {
			return top
		}
	}
}

// TestLockFreeStack fails an assertion. It needs three goroutines.
func TestLockFreeStack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s slotStack
		want := []uint32{1, 2, 3, 4}
		for _, slot := range want {
			s.push(slot)
		}
		var a, b uint32
		together(func() { a = s.pop() }, func() { b = s.pop() }, func() { s.push(s.pop()) })
		got := []uint32{a, b, s.pop(), s.pop()}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("popped %v, want %v", got, want)
		}
	})
}

type voter struct{ votedFor atomic.Int32 }

func (v *voter) vote(candidate int32) bool {
	if !*bugs {
		return v.votedFor.CompareAndSwap(0, candidate)
	}
	// Two candidates can both find the vote unused and both get it.
	if v.votedFor.Load() != 0 {
		return false
	}
	v.votedFor.Store(candidate)
	return true
}

func campaign(candidate int32, voters []voter) (won bool) {
	votes := 0
	for i := range voters {
		if voters[i].vote(candidate) {
			votes++
		}
	}
	return votes > len(voters)/2
}

// TestLeaderElection fails an assertion. It needs three switches.
func TestLeaderElection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		voters := make([]voter, 3)
		var first, second bool
		together(
			func() { first = campaign(1, voters) },
			func() { second = campaign(2, voters) },
		)
		if first == second {
			t.Errorf("won: %v and %v, want exactly one leader", first, second)
		}
	})
}

type sharedBuffer struct {
	refs atomic.Int32
	data atomic.Pointer[[]byte]
}

func (b *sharedBuffer) retain() bool {
	if *bugs {
		// Until this is undone, a freed buffer looks alive to the next caller.
		if b.refs.Add(1) == 1 {
			b.refs.Add(-1)
			return false
		}
		return true
	}
	for n := b.refs.Load(); n > 0; n = b.refs.Load() {
		if b.refs.CompareAndSwap(n, n+1) {
			return true
		}
	}
	return false
}

func (b *sharedBuffer) release() {
	if b.refs.Add(-1) == 0 {
		b.data.Store(nil)
	}
}

// TestReferenceCount panics on a nil pointer, outside the test's goroutine. It
// needs three goroutines.
func TestReferenceCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b sharedBuffer
		b.refs.Store(1)
		b.data.Store(new([]byte("hello")))
		read := func() {
			if b.retain() {
				if got := string(*b.data.Load()); got != "hello" {
					t.Errorf("read %q, want hello", got)
				}
				b.release()
			}
		}
		together(read, b.release, read)
		if b.data.Load() != nil {
			t.Error("the buffer was never freed")
		}
	})
}

type ticketLock struct{ next, serving atomic.Int64 }

func (l *ticketLock) lock() {
	var ticket int64
	if *bugs {
		// Two callers can draw one ticket, and the slower misses its turn.
		ticket = l.next.Load()
		l.next.Store(ticket + 1)
	} else {
		ticket = l.next.Add(1) - 1
	}
	for l.serving.Load() != ticket {
		runtime.Gosched()
	}
}

func (l *ticketLock) unlock() { l.serving.Add(1) }

// TestTicketLock fails by spinning endlessly.
func TestTicketLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l ticketLock
		visits := 0
		visit := func() {
			l.lock()
			defer l.unlock()
			visits++
		}
		together(visit, visit)
		if visits != 2 {
			t.Errorf("%d visits, want 2", visits)
		}
	})
}

type highWater struct{ peak atomic.Int64 }

func (h *highWater) observe(level int64) {
	peak := h.peak.Load()
	for level > peak && !h.peak.CompareAndSwap(peak, level) {
		// The bug tries again with the old peak, which never comes back.
		if !*bugs {
			peak = h.peak.Load()
		}
	}
}

// TestHighWaterMark fails by spinning endlessly, behind hundreds of uneventful
// operations.
func TestHighWaterMark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var h highWater
		h.observe(100)
		sensor := func(spike int64) {
			for i := range int64(200) {
				h.observe(i % 100)
			}
			h.observe(spike)
		}
		together(func() { sensor(500) }, func() { sensor(700) })
		if got := h.peak.Load(); got != 700 {
			t.Errorf("peak = %d, want 700", got)
		}
	})
}
