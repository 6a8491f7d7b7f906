package adapter

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
)

// Serve is an adapter for the subjects that l makes. It returns at the end of in,
// or at the first line that is not an event or reuses an id.
//
// It also suits a person who pipes in a whole script. Calls that name a client
// race, but any other call or cancel waits for the subject to be idle. So does a
// call whose resource is still being made, and the end of a history. A return
// line is passed over, so a recorded history can serve as a script.
func Serve(ctx context.Context, in io.Reader, out io.Writer, l runner.Local, support Support) (err error) {
	s := &server{local: l, support: support, out: out}
	defer func() { err = cmp.Or(err, s.drop()) }()
	for e, err := range history.ReadEvents(in, "") {
		if err == nil {
			err = s.handle(ctx, e)
		}
		if err != nil {
			s.settle(ctx) // the lines before the bad one deserve their answers
			return err
		}
	}
	return s.settle(ctx)
}

type server struct {
	local   runner.Local
	support Support
	session *runner.Session  // nil before the first event
	racing  map[spec.ID]bool // every call of the history, and whether it named a client

	// Each return is written under a read lock of writing. A goroutine that is
	// stuck in out.Write can look parked, and the write lock waits for it.
	writing sync.RWMutex

	mu       sync.Mutex
	out      io.Writer
	writeErr error
	open     *sync.Map // of the IDs whose returns are still to be written
}

func (s *server) handle(ctx context.Context, e history.Event) error {
	if s.session == nil && e.Kind != history.Begin {
		if err := s.start(ctx, spec.TF2); err != nil {
			return err
		}
	}
	switch _, known := s.racing[e.ID]; {
	case e.Kind == history.Call && known:
		return &history.Error{Line: e.Line, Err: fmt.Errorf("duplicate id %d", e.ID)}
	case e.Kind == history.Cancel && !known:
		return &history.Error{Line: e.Line, Err: fmt.Errorf("cancel without a call: no earlier call has id %d", e.ID)}
	case s.waitsForIdle(e):
		if err := s.settle(ctx); err != nil {
			return err
		}
	}
	switch e.Kind {
	case history.Begin:
		return s.begin(ctx, e)
	case history.Call:
		return s.call(e)
	case history.Cancel:
		s.session.Cancel(e.ID)
	case history.Idle:
		return s.write(e.MarshalJSON())
	}
	return nil
}

func (s *server) waitsForIdle(e history.Event) bool {
	switch e.Kind {
	case history.Call:
		unmade := func(id spec.ID) bool { _, ok := s.open.Load(id); return ok }
		return e.Client == 0 || slices.ContainsFunc(script.Needs(*e.Call), unmade)
	case history.Cancel:
		return !s.racing[e.ID]
	}
	return e.Kind != history.Return
}

func (s *server) begin(ctx context.Context, e history.Event) error {
	if err := s.drop(); err != nil {
		return err
	}
	// A driver learns the dialects only from this answer, so it may well ask for
	// one that is missing. It then sends no calls.
	dialect := e.Header.Dialect
	if !slices.Contains(s.support.Dialects, dialect) && len(s.support.Dialects) > 0 {
		dialect = s.support.Dialects[0]
	}
	if err := s.start(ctx, dialect); err != nil {
		return err
	}
	return s.write(s.support.greeting())
}

func (s *server) start(ctx context.Context, dialect spec.Dialect) error {
	s.racing, s.open = map[spec.ID]bool{}, new(sync.Map)
	session := s.local.NewSession()
	err := session.Guard(ctx, func(ctx context.Context) error { return session.Open(ctx, dialect) })
	if err == nil {
		s.session = session
	}
	return err
}

// drop abandons the open calls without writing their returns, and closes the subject.
func (s *server) drop() error {
	session := s.session
	if session == nil {
		return nil
	}
	s.open.Clear()
	s.session = nil
	return session.Guard(context.Background(), func(context.Context) error { return session.Close() })
}

func (s *server) call(e history.Event) error {
	s.racing[e.ID] = e.Client != 0
	if !slices.Contains(s.support.Ops, e.Call.Op) {
		return s.write(history.Event{Kind: history.Return, ID: e.ID, Result: spec.Result{Code: status.Unimplemented}}.MarshalJSON())
	}
	open := s.open
	open.Store(e.ID, nil)
	do := s.session.Prepare(e.Call, e.Cancelled, time.Time{})
	s.session.Go(func() {
		result, returned := do()
		if _, wanted := open.LoadAndDelete(e.ID); wanted && returned {
			s.writing.RLock()
			defer s.writing.RUnlock()
			s.write(history.Event{Kind: history.Return, ID: e.ID, Result: result}.MarshalJSON()) // settle reports its error
		}
	})
	return nil
}

// settle waits until the subject is idle and all returns so far are written.
func (s *server) settle(ctx context.Context) error {
	if s.session == nil {
		return nil
	}
	session := s.session
	if err := session.Guard(ctx, func(ctx context.Context) error {
		_, err := session.Settle(ctx, true)
		return err
	}); err != nil {
		return err
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.writeErr
}

// write writes a line, unless making it or writing an earlier one has failed.
func (s *server) write(line []byte, err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writeErr == nil {
		s.writeErr = err
	}
	if s.writeErr == nil {
		_, s.writeErr = s.out.Write(append(line, '\n'))
	}
	return s.writeErr
}
