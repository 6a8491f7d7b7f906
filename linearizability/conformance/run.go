package conformance

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// A bubble runs f in a new synctest bubble. It panics if goroutines are left
// blocked there, and never returns if one spins or waits for a mutex.
type bubble func(f func())

func synctestBubble(t *testing.T) bubble {
	return func(f func()) { synctest.Test(t, func(*testing.T) { f() }) }
}

func rapidBubble(t *rapid.T) bubble {
	return func(f func()) { rapid.SyncTest(t, func(*rapid.T) { f() }) }
}

// settle waits until a bubble is idle. The sleep takes no real time, and lets a
// subject that polls or backs off get on with its work.
func settle() {
	time.Sleep(time.Second)
	synctest.Wait()
}

var (
	errLeak = errors.New("the subject leaves a goroutine behind when all calls have ended " +
		"(if it needs to be told to stop, make it an io.Closer)")
	errTestFailed = errors.New("the test failed during this history, as reported above")
)

// A hangError says that a history was abandoned with the subject still busy.
type hangError struct {
	what  string
	stack string
}

func (e *hangError) Error() string { return e.what }

func isHang(err error) bool {
	_, ok := errors.AsType[*hangError](err)
	return ok
}

// An attempt is one run of a script, which goes on in other goroutines.
type attempt struct {
	*suite
	log      runner.Log
	panicked atomic.Pointer[runner.PanicError]
	played   atomic.Pointer[error] // set when the script has ended
}

// run runs a script on a new subject, and returns the history so far and the
// fault that cut it short, if any. It stays outside the bubble and watches the
// real clock, because a bubble with a busy goroutine never comes to rest.
func (s *suite) run(t *testing.T, in bubble, sc script.Script, linger time.Duration) (*history.History, error) {
	a, failedBefore := &attempt{suite: s}, t.Failed()
	local := runner.Local{Timeout: s.Timeout, Opaque: s.Opaque, Linger: linger, Wait: settle}
	patience := ticksPerTimeout
	if s.NoBubble {
		// The runner times its own steps, and gets the first word.
		in, local.Wait, patience = func(f func()) { f() }, nil, 2*ticksPerTimeout
	}

	stuck := make(chan bool, 1)
	go func() {
		defer func() { stuck <- recover() != nil }()
		in(func() { a.play(local, sc) })
	}()

	tick := time.NewTicker(max(s.Timeout/ticksPerTimeout, 1))
	defer tick.Stop()
	for quiet, events := 0, 0; quiet < patience; {
		select {
		case stuck := <-stuck:
			if t.Failed() && !failedBefore { // by the race detector, or by the subject's own use of t
				return a.log.History(), errTestFailed
			}
			return a.log.History(), a.outcome(stuck)
		case <-tick.C:
			if now := len(a.log.History().Events); now > events {
				quiet, events = 0, now
			} else {
				quiet++
			}
		}
	}
	return a.log.History(), a.hang()
}

// ticksPerTimeout divides the timeout, so that a stall of the whole process
// uses up only one part of it.
const ticksPerTimeout = 10

// play runs the script and stops the subject. It does so on a goroutine of its
// own, which the subject may end with a panic or with runtime.Goexit.
func (a *attempt) play(local runner.Local, sc script.Script) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		var subject spec.Subject
		local.New = func(dialect spec.Dialect) spec.Subject {
			subject = a.newSubject(dialect)
			return watched{subject, a}
		}
		err := errors.New("the subject ended its goroutine while it was made or closed")
		defer func() {
			if v := recover(); v != nil {
				err = fmt.Errorf("closing the subject panicked: %s", spec.Printable(fmt.Sprint(v)))
			}
			a.played.Store(&err)
		}()
		fault := local.Run(context.Background(), sc, &a.log)
		if closer, ok := subject.(io.Closer); ok && fault == nil {
			if err := closer.Close(); err != nil {
				fault = fmt.Errorf("closing the subject: %w", err)
			}
		}
		err = fault
	}()
	<-done
	if local.Wait != nil {
		local.Wait() // a goroutine that is on its way out is no leak
	}
}

// outcome returns the fault of an attempt that has ended. If it is stuck, it
// ended with goroutines that are blocked for good.
func (a *attempt) outcome(stuck bool) error {
	played := a.played.Load()
	switch {
	case played == nil:
		return &hangError{what: "the subject hangs while it is made or closed"}
	case *played == nil && stuck && !a.mayLeak:
		return errLeak
	}
	if hang, ok := errors.AsType[*runner.HangError](*played); ok {
		return &hangError{hang.Error(), hang.Stack}
	}
	return *played
}

// hang describes an attempt that has made no progress for the timeout.
func (a *attempt) hang() error {
	if p := a.panicked.Load(); p != nil {
		return &hangError{p.Error() + ", and other calls hang since", p.Stack}
	}
	e := &hangError{what: fmt.Sprintf("the subject hangs: it has neither returned nor parked after %v", a.Timeout)}
	dump := make([]byte, 1<<22)
	for stack := range strings.SplitSeq(string(dump[:runtime.Stack(dump, true)]), "\n\n") {
		// The first line is like "goroutine 7 [sync.Mutex.Lock, synctest bubble 3]:".
		if header, _, _ := strings.Cut(stack, "\n"); strings.Contains(header, "synctest bubble") && !strings.Contains(header, "durable") {
			e.stack = stack
		}
	}
	if !a.NoBubble {
		e.what += " (a wait for a mutex, for I/O or on a channel from outside the bubble is not parking: if that is by design, set Options.NoBubble)"
	}
	return e
}

// watched notes a subject's panic as it happens. If the subject panics with a
// lock held, the runner may never get to report it.
type watched struct {
	subject spec.Subject
	attempt *attempt
}

func (w watched) Do(ctx context.Context, call spec.Call) spec.Result {
	defer func() {
		if v := recover(); v != nil {
			w.attempt.panicked.CompareAndSwap(nil, &runner.PanicError{Call: call, Value: v, Stack: string(debug.Stack())})
			panic(v)
		}
	}()
	return w.subject.Do(ctx, call)
}

// probe makes one queue on the given subject, which can then say what it offers.
func (s *suite) probe(t *testing.T, subject spec.Subject, constructor spec.Call) error {
	probing := *s
	probing.newSubject = func(spec.Dialect) spec.Subject { return subject }
	constructor.ID = 1
	_, err := probing.run(t, synctestBubble(t), script.Script{Bursts: []script.Burst{{{Call: constructor}}}}, 0)
	if err != nil {
		return fmt.Errorf("making a queue: %w\n%s", err, stackOf(err))
	}
	return nil
}
