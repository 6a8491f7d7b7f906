package planted

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type topic struct {
	mu   sync.Mutex
	subs []chan string
}

func (p *topic) subscribe() <-chan string {
	p.mu.Lock()
	defer p.mu.Unlock()
	sub := make(chan string, 1)
	p.subs = append(p.subs, sub)
	return sub
}

func (p *topic) publish(news string) {
	p.mu.Lock()
	subs := p.subs
	if *bugs {
		// Once the lock is let go, the channels can be closed before the send.
		p.mu.Unlock()
	} else {
		defer p.mu.Unlock()
	}
	for _, sub := range subs {
		select {
		case sub <- news:
		default:
		}
	}
}

func (p *topic) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, sub := range p.subs {
		close(sub)
	}
	p.subs = nil
}

// TestPubSub panics on a send to a closed channel, outside the test's goroutine.
func TestPubSub(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p topic
		a, b := p.subscribe(), p.subscribe()
		together(func() { p.publish("rain") }, p.close)
		if x, y := <-a, <-b; x != y {
			t.Errorf("subscribers got %q and %q, want the same", x, y)
		}
	})
}

type promise struct {
	once  sync.Once
	done  chan struct{}
	value string
}

func (p *promise) resolve(value string) {
	settle := func() {
		p.value = value
		close(p.done)
	}
	if !*bugs {
		p.once.Do(settle)
		return
	}
	// Two callers can both find the promise open and both close it.
	select {
	case <-p.done:
	default:
		settle()
	}
}

// TestPromise panics on closing a closed channel, outside the test's goroutine.
func TestPromise(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &promise{done: make(chan struct{})}
		go p.resolve("east")
		go p.resolve("west")
		<-p.done
		first := p.value
		synctest.Wait()
		if first == "" || p.value != first {
			t.Errorf("value was %q and then %q", first, p.value)
		}
	})
}

type barrier struct {
	parties int32
	arrived atomic.Int32
	gate    atomic.Value
}

func (b *barrier) await() {
	gate := b.gate.Load().(chan struct{})
	if b.arrived.Add(1) != b.parties {
		<-gate
		return
	}
	b.gate.Store(make(chan struct{}))
	if *bugs {
		// The late reset wipes out early arrivals for the next round.
		close(gate)
		b.arrived.Store(0)
	} else {
		b.arrived.Store(0)
		close(gate)
	}
}

// TestBarrier deadlocks on a channel.
func TestBarrier(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &barrier{parties: 3}
		b.gate.Store(make(chan struct{}))
		var finished [2]atomic.Int32
		work := func() {
			for round := range finished {
				finished[round].Add(1)
				b.await()
				if n := finished[round].Load(); n != 3 {
					t.Errorf("left round %d with %d of 3 finished", round, n)
				}
			}
		}
		together(work, work, work)
	})
}

type latch struct {
	count atomic.Int32
	zero  *sync.Cond
}

func (l *latch) countDown() {
	if l.count.Add(-1) > 0 {
		return
	}
	// The bug can broadcast between a waiter's check and its wait.
	if !*bugs {
		l.zero.L.Lock()
		defer l.zero.L.Unlock()
	}
	l.zero.Broadcast()
}

func (l *latch) wait() {
	l.zero.L.Lock()
	defer l.zero.L.Unlock()
	for l.count.Load() > 0 {
		l.zero.Wait()
	}
}

// TestLatch deadlocks on a condition variable. It needs three goroutines.
func TestLatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &latch{zero: sync.NewCond(new(sync.Mutex))}
		l.count.Store(2)
		var loaded [2]bool
		for i := range loaded {
			go func() {
				loaded[i] = true
				l.countDown()
			}()
		}
		l.wait()
		if loaded != [2]bool{true, true} {
			t.Errorf("loaded = %v, want both", loaded)
		}
	})
}

type connPool struct {
	turn  sync.Mutex
	conns chan int
}

func (p *connPool) takePair() (int, int) {
	// The bug lets every caller take one connection and wait for a second.
	if !*bugs {
		p.turn.Lock()
		defer p.turn.Unlock()
	}
	return <-p.conns, <-p.conns
}

// TestConnectionPool deadlocks on a channel. It needs three goroutines.
func TestConnectionPool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &connPool{conns: make(chan int, 3)}
		for conn := range 3 {
			p.conns <- conn
		}
		copyTable := func() {
			src, dst := p.takePair()
			if src == dst {
				t.Errorf("got connection %d twice", src)
			}
			p.conns <- src
			p.conns <- dst
		}
		together(copyTable, copyTable, copyTable)
		if n := len(p.conns); n != 3 {
			t.Errorf("%d idle connections, want 3", n)
		}
	})
}

type readiness struct {
	ready atomic.Bool
	wake  chan struct{}
}

func newReadiness() *readiness {
	if *bugs {
		// With no buffer, a wake-up sent just before the wait is dropped.
		return &readiness{wake: make(chan struct{})}
	}
	return &readiness{wake: make(chan struct{}, 1)}
}

func (r *readiness) set() {
	r.ready.Store(true)
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (r *readiness) wait() {
	for !r.ready.Load() {
		<-r.wake
	}
}

// TestReadiness loses a wake-up and never ends: a background ticker keeps the
// clock moving, so it is not a deadlock.
func TestReadiness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var uptime atomic.Int64
		go every(t.Context(), time.Second, func() { uptime.Add(1) })
		r := newReadiness()
		go r.set()
		r.wait()
		if n := uptime.Load(); n != 0 {
			t.Errorf("ready after %d seconds, want at once", n)
		}
	})
}
