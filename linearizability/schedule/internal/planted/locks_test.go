package planted

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type account struct {
	mu          sync.Mutex
	id, balance int
}

func transfer(from, to *account, amount int) {
	first, second := from, to
	// The bug locks the payer first, so opposite transfers wait for each other.
	if !*bugs && to.id < from.id {
		first, second = to, from
	}
	first.mu.Lock()
	defer first.mu.Unlock()
	second.mu.Lock()
	defer second.mu.Unlock()
	from.balance -= amount
	to.balance += amount
}

// TestBankTransfer deadlocks on mutexes, behind hundreds of uneventful
// operations.
func TestBankTransfer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ann, bob := &account{id: 1, balance: 500}, &account{id: 2, balance: 500}
		month := func(own, savings, friend *account) {
			for range 60 {
				transfer(own, savings, 1)
			}
			transfer(own, friend, 10)
		}
		together(
			func() { month(ann, &account{id: 3}, bob) },
			func() { month(bob, &account{id: 4}, ann) },
		)
		if ann.balance != 440 || bob.balance != 440 {
			t.Errorf("balances are %d and %d, want 440 each", ann.balance, bob.balance)
		}
	})
}

type dinner struct {
	forks [3]sync.Mutex
	uses  [3]int
}

func (d *dinner) eat(seat int) {
	first, second := seat, (seat+1)%len(d.forks)
	// The bug has everyone start on the left, so each may hold one fork.
	if !*bugs && second < first {
		first, second = second, first
	}
	d.forks[first].Lock()
	defer d.forks[first].Unlock()
	d.forks[second].Lock()
	defer d.forks[second].Unlock()
	d.uses[first]++
	d.uses[second]++
}

// TestDiningPhilosophers deadlocks on mutexes. It needs three goroutines.
func TestDiningPhilosophers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d dinner
		var wg sync.WaitGroup
		for seat := range len(d.forks) {
			wg.Go(func() { d.eat(seat) })
		}
		wg.Wait()
		if d.uses != [3]int{2, 2, 2} {
			t.Errorf("forks were used %v times, want twice each", d.uses)
		}
	})
}

type router struct {
	mu     sync.RWMutex
	routes map[string]string
}

func (r *router) add(path, handler string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.routes[path] = handler
}

func (r *router) lookup(path string) string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if handler, ok := r.routes[path]; ok || path == "/" {
		return handler
	}
	if *bugs {
		// The second read lock waits for a writer that waits for the first.
		return r.lookup("/")
	}
	return r.routes["/"]
}

// TestRouterFallback deadlocks on a recursive read of an RWMutex.
func TestRouterFallback(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &router{routes: map[string]string{"/": "home"}}
		var got string
		together(func() { r.add("/help", "help") }, func() { got = r.lookup("/missing") })
		if got != "home" {
			t.Errorf("handler = %q, want home", got)
		}
	})
}

type segment struct {
	mu      sync.Mutex
	records atomic.Int64
}

type journal struct{ active atomic.Pointer[segment] }

func (j *journal) write() {
	s := j.active.Load()
	s.mu.Lock()
	s.records.Add(1)
	if *bugs {
		// After a rotation this is not the segment that was locked.
		j.active.Load().mu.Unlock()
	} else {
		s.mu.Unlock()
	}
}

// TestJournalRotation dies with "fatal error: sync: unlock of unlocked mutex",
// behind hundreds of uneventful operations.
func TestJournalRotation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var j journal
		var older, newer segment
		j.active.Store(&older)
		time.AfterFunc(100*time.Millisecond, func() { j.active.Store(&newer) })
		for range 120 {
			j.write()
			time.Sleep(time.Millisecond)
		}
		if a, b := older.records.Load(), newer.records.Load(); a+b != 120 || b == 0 {
			t.Errorf("segments hold %d and %d records, want 120 spread over both", a, b)
		}
	})
}

type balancer struct {
	mu       sync.RWMutex
	backends []string
}

func (b *balancer) remove(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.backends = slices.DeleteFunc(b.backends, func(s string) bool { return s == name })
}

func (b *balancer) size() int {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return len(b.backends)
}

func (b *balancer) pick(hash int) string {
	n := b.size()
	b.mu.RLock()
	defer b.mu.RUnlock()
	// The bug trusts a size that was taken before the lock.
	if !*bugs {
		n = len(b.backends)
	}
	return b.backends[hash%n]
}

// TestLoadBalancer panics on an index out of range, in the test's goroutine. It
// needs three goroutines.
func TestLoadBalancer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &balancer{backends: []string{"a", "b", "c"}}
		go b.remove("a")
		go b.remove("b")
		if b.pick(7) == "" {
			t.Error("picked no backend")
		}
		synctest.Wait()
		if got := b.pick(7); got != "c" {
			t.Errorf("picked %q, want c", got)
		}
	})
}
