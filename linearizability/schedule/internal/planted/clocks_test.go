package planted

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type meter struct{ pending, reported atomic.Int64 }

func (m *meter) flush() {
	if *bugs {
		// An event counted between the read and the reset is lost.
		m.reported.Add(m.pending.Load())
		m.pending.Store(0)
	} else {
		m.reported.Add(m.pending.Swap(0))
	}
}

// TestMetricsFlush fails an assertion, behind hundreds of uneventful operations.
func TestMetricsFlush(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m meter
		go every(t.Context(), 250*time.Millisecond, m.flush)
		for range 300 {
			m.pending.Add(1)
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Second)
		if n := m.reported.Load(); n != 300 {
			t.Errorf("reported %d events, want 300", n)
		}
	})
}

type limiter struct{ tokens atomic.Int64 }

func (l *limiter) allow() bool {
	for {
		n := l.tokens.Load()
		if n <= 0 {
			return false
		}
		if *bugs {
			// Two callers can both see the last token and both spend it.
			l.tokens.Add(-1)
			return true
		}
		if l.tokens.CompareAndSwap(n, n-1) {
			return true
		}
	}
}

// TestRateLimiter fails an assertion, behind hundreds of uneventful operations.
func TestRateLimiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l limiter
		l.tokens.Store(200)
		go every(t.Context(), time.Second, func() { l.tokens.Store(200) })
		var allowed [2]int
		client := func(i int) {
			for range 120 {
				if l.allow() {
					allowed[i]++
				}
			}
		}
		together(func() { client(0) }, func() { client(1) })
		if n := allowed[0] + allowed[1]; n != 200 {
			t.Errorf("allowed %d requests, want 200", n)
		}
		time.Sleep(time.Second)
		synctest.Wait()
		if !l.allow() {
			t.Error("refused after the refill")
		}
	})
}

type breaker struct {
	mu              sync.Mutex
	failures, trips int
	openUntil       time.Time
}

func (b *breaker) call(succeeds bool) (admitted bool) {
	b.mu.Lock()
	open := time.Now().Before(b.openUntil)
	b.mu.Unlock()
	if open {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	// The bug lets a call that began before the breaker opened close it again.
	if !*bugs && time.Now().Before(b.openUntil) {
		return true
	}
	if succeeds {
		b.failures, b.openUntil = 0, time.Time{}
	} else if b.failures++; b.failures >= 2 {
		b.trips++
		b.openUntil = time.Now().Add(time.Minute)
	}
	return true
}

// TestCircuitBreaker fails an assertion. It needs three goroutines.
func TestCircuitBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b breaker
		fail := func() { b.call(false) }
		together(fail, func() { b.call(true) }, fail)
		if b.trips > 0 && b.call(true) {
			t.Error("admitted a call straight after tripping")
		}
		time.Sleep(time.Minute)
		if !b.call(true) {
			t.Error("still open after a minute")
		}
	})
}

type lease struct {
	mu     sync.RWMutex
	holder string
	until  time.Time
}

func (l *lease) expired() bool { return !time.Now().Before(l.until) }

func (l *lease) take(who string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holder != "" && l.holder != who && !l.expired() {
		return false
	}
	l.holder, l.until = who, time.Now().Add(time.Second)
	return true
}

func (l *lease) reap() {
	l.mu.RLock()
	expired := l.expired()
	l.mu.RUnlock()
	if !expired {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// The bug evicts a holder who took the lease after it was seen expired.
	if *bugs || l.expired() {
		l.holder = ""
	}
}

// TestLease fails an assertion, behind hundreds of uneventful operations.
func TestLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l lease
		go every(t.Context(), 500*time.Millisecond, l.reap)
		for range 60 {
			time.Sleep(500 * time.Millisecond)
			l.take("ann")
		}
		time.Sleep(time.Second)
		if !l.take("bob") {
			t.Fatal("could not take an expired lease")
		}
		synctest.Wait()
		if l.take("ann") {
			t.Error("took a lease that is held")
		}
	})
}

type debouncer struct {
	mu    sync.Mutex
	text  string
	dirty bool
	timer *time.Timer
	save  func(string)
}

func (d *debouncer) edit(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.text, d.dirty = text, true
	if d.timer != nil {
		d.timer.Stop()
	}
	d.timer = time.AfterFunc(time.Second, d.fire)
}

func (d *debouncer) fire() {
	d.mu.Lock()
	text, dirty := d.text, d.dirty
	d.mu.Unlock()
	if !dirty {
		return
	}
	d.save(text)
	d.mu.Lock()
	defer d.mu.Unlock()
	// The bug marks an edit made during the save as saved too.
	if *bugs || d.text == text {
		d.dirty = false
	}
}

// TestDebouncer fails an assertion.
func TestDebouncer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var saved atomic.Value
		d := &debouncer{save: func(text string) { saved.Store(text) }}
		d.edit("draft")
		time.Sleep(time.Second)
		d.edit("final")
		time.Sleep(2 * time.Second)
		if got := saved.Load(); got != "final" {
			t.Errorf("saved %v, want final", got)
		}
	})
}

func attempt(ctx context.Context, call func() string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	reply := make(chan string)
	go func() {
		r := call()
		if *bugs {
			// The caller can give up between this check and the send.
			if ctx.Err() == nil {
				reply <- r
			}
			return
		}
		select {
		case reply <- r:
		case <-ctx.Done():
		}
	}()
	select {
	case r := <-reply:
		return r, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// TestRetryWithTimeout fails with a goroutine left.
func TestRetryWithTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, latency := range []time.Duration{time.Second, time.Millisecond} {
			r, err := attempt(t.Context(), func() string {
				time.Sleep(latency)
				return "pong"
			})
			if r == "pong" {
				return
			}
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Fatalf("attempt = %q, %v", r, err)
			}
		}
		t.Error("every attempt timed out")
	})
}

func startHeartbeat(beat func()) (stop func()) {
	quit := make(chan struct{})
	go func() {
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				beat()
			case <-quit:
				return
			}
		}
	}()
	return func() {
		if !*bugs {
			close(quit)
			return
		}
		// The request to stop is dropped if it comes in the middle of a beat.
		select {
		case quit <- struct{}{}:
		default:
		}
	}
}

// TestHeartbeat fails with a goroutine left.
func TestHeartbeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		beats := make(chan time.Duration, 3)
		t.Cleanup(startHeartbeat(func() { beats <- time.Since(start) }))
		for want := time.Second; want <= 3*time.Second; want += time.Second {
			if got := <-beats; got != want {
				t.Errorf("beat at %v, want %v", got, want)
			}
		}
	})
}
