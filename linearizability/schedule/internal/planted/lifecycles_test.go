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

type server struct {
	mu       sync.Mutex
	draining bool
	requests sync.WaitGroup
}

func (s *server) serve(handle func()) {
	s.mu.Lock()
	if s.draining {
		s.mu.Unlock()
		return
	}
	if *bugs {
		// A shutdown can finish before the admitted request is counted.
		s.mu.Unlock()
		s.requests.Add(1)
	} else {
		s.requests.Add(1)
		s.mu.Unlock()
	}
	defer s.requests.Done()
	handle()
}

func (s *server) shutdown() {
	s.mu.Lock()
	s.draining = true
	s.mu.Unlock()
	s.requests.Wait()
}

// TestGracefulShutdown fails an assertion.
func TestGracefulShutdown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s server
		var dbClosed atomic.Bool
		query := func() {
			if dbClosed.Load() {
				t.Error("a request ran after shutdown")
			}
		}
		together(func() { s.serve(query) }, func() {
			s.shutdown()
			dbClosed.Store(true)
		})
	})
}

type errGroup struct {
	wg     sync.WaitGroup
	once   sync.Once
	err    error
	cancel context.CancelFunc
}

func (g *errGroup) run(task func() error) {
	g.wg.Go(func() {
		err := task()
		if err == nil {
			return
		}
		if *bugs {
			// A task cancelled this early can record its error ahead of the cause.
			g.cancel()
		}
		g.once.Do(func() {
			g.err = err
			g.cancel()
		})
	})
}

// TestErrGroup fails an assertion.
func TestErrGroup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		g := &errGroup{cancel: cancel}
		full := errors.New("disk full")
		g.run(func() error {
			<-ctx.Done()
			return ctx.Err()
		})
		g.run(func() error { return full })
		g.wg.Wait()
		if !errors.Is(g.err, full) {
			t.Errorf("error = %v, want %v", g.err, full)
		}
	})
}

type supervisor struct {
	stopped atomic.Bool
	kill    atomic.Pointer[context.CancelFunc]
}

func (s *supervisor) run(child func(context.Context)) {
	for !s.stopped.Load() {
		ctx, cancel := context.WithCancel(context.Background())
		s.kill.Store(&cancel)
		// The bug misses a stop that killed the last child instead of this one.
		if *bugs || !s.stopped.Load() {
			child(ctx)
		}
		cancel()
	}
}

func (s *supervisor) stop() {
	s.stopped.Store(true)
	if kill := s.kill.Load(); kill != nil {
		(*kill)()
	}
}

// TestSupervisor fails with a goroutine left, behind hundreds of uneventful
// operations.
func TestSupervisor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s supervisor
		t.Cleanup(s.stop)
		var starts atomic.Int32
		crash := make(chan struct{})
		go s.run(func(ctx context.Context) {
			starts.Add(1)
			select {
			case <-crash:
			case <-ctx.Done():
			}
		})
		for range 60 {
			crash <- struct{}{}
		}
		if n := starts.Load(); n < 60 {
			t.Errorf("%d starts, want at least 60", n)
		}
	})
}

// A sharedPoller polls for as long as it has users.
type sharedPoller struct {
	users atomic.Int32
	mu    sync.Mutex
	stop  context.CancelFunc
	poll  func()
}

func (p *sharedPoller) join() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.users.Add(1) == 1 {
		ctx, cancel := context.WithCancel(context.Background())
		p.stop = cancel
		go every(ctx, time.Second, p.poll)
	}
}

func (p *sharedPoller) leave() {
	var last bool
	if *bugs {
		// A newcomer can replace stop before the last user gets to call it.
		last = p.users.Add(-1) == 0
		p.mu.Lock()
	} else {
		p.mu.Lock()
		last = p.users.Add(-1) == 0
	}
	defer p.mu.Unlock()
	if last {
		p.stop()
	}
}

// TestSharedPoller fails with a goroutine left.
func TestSharedPoller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &sharedPoller{poll: func() {}}
		visit := func() {
			p.join()
			p.leave()
		}
		together(visit, visit)
		if n := p.users.Load(); n != 0 {
			t.Errorf("%d users, want none", n)
		}
	})
}
