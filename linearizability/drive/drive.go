// Package drive makes an implementation do things, and judges what it did. The
// implementation is a [Target]: a [spec.Subject] in this process, or an adapter
// program in any language.
//
//	target := drive.Local(drive.LocalConfig{New: newSubject})
//	summary, err := drive.Stress(ctx, target, drive.StressConfig{Duration: 3 * time.Second})
//
// [Replay] runs a stepped history again and compares the outcome. [Stress] runs
// generated workloads, checks their histories, and shrinks one that is illegal.
// [Serve] makes a subject into an adapter. In a test, package conformance does
// all this in one call.
//
// A subject that gives a wrong answer, panics or hangs is a result, which comes
// with its history. An error means that there is no verdict: the input was bad,
// the adapter broke the protocol, or the context ended.
//
// # Knowing when a subject is idle
//
// Lost wake-ups show only in a history that says when nothing was running, and
// to say so too soon would make a correct subject look wrong. So idle is never
// inferred from time. An adapter is asked. In a synctest bubble, synctest.Wait
// tells. Otherwise the world is stopped, and every goroutine of the process
// (other tests aside) must be blocked on a channel or on package sync. While one
// sleeps or waits for I/O there is no telling, and no idle is recorded.
//
// A snapshot cannot tell a goroutine that selects on a timer from one that is
// parked. Run such a subject in a bubble, or set [LocalConfig.Opaque].
package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/adapter"
	"github.com/sluice/sluice/linearizability/internal/driving/harness"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/spec"
)

// A Target is an implementation that can be driven. Make one with [Local] or
// [StartAdapter]. It serves one goroutine at a time.
type Target struct {
	support adapter.Support
	harness harness.Harness // which keeps what it learns of the target's idles
	opaque  bool
	close   func()
}

// harnessFor returns the target's harness, holding it to the given rules.
func (t *Target) harnessFor(rules linearizability.Options) *harness.Harness {
	t.harness.Contract, t.harness.Usage, t.harness.Admits = harness.Rules{Options: rules}, nil, nil
	return &t.harness
}

func (t *Target) has(op spec.Op) bool { return slices.Contains(t.support.Ops, op) }

// LocalConfig describes an implementation in this process.
type LocalConfig struct {
	// New returns a subject with no resources. It is called for each history, and
	// a subject that is an io.Closer is closed after it.
	New func(spec.Dialect) spec.Subject

	// What the subject implements. Nil means every op, and both dialects.
	// Histories that need anything else are skipped, and not generated.
	Ops      []spec.Op
	Dialects []spec.Dialect

	// Wait returns once the subject is idle. Inside a synctest bubble it must be
	// set, to synctest.Wait. The bubble's clock is then moved on, by up to an hour
	// at each idle, if a call seems to stay parked without reason.
	Wait func()

	// Parked, if set, returns how many of a subject's calls wait in a line and have
	// not been told to go on. When that is all its open calls, the subject is taken to
	// be idle without a snapshot, whose cost grows with their number. It is only for
	// a subject that does all its work on its callers' goroutines.
	Parked func(spec.Subject) int

	// Opaque says that a busy subject can look parked, as when it selects on a
	// timer. No idle is then recorded while a call is open, so a lost wake-up or
	// an unfair line may go unseen.
	Opaque bool

	// Timeout is how long the subject may stay busy after a step before it is
	// said to hang. Zero means 10 seconds. It does not apply if Wait is set.
	Timeout time.Duration
}

func (c LocalConfig) runner() runner.Local {
	return runner.Local{New: c.New, Wait: c.Wait, Parked: c.Parked, Opaque: c.Opaque, Timeout: c.Timeout}
}

func (c LocalConfig) support() adapter.Support {
	s := adapter.Support{Ops: slices.Clone(c.Ops), Dialects: slices.Clone(c.Dialects)}
	if s.Ops == nil {
		s.Ops = spec.Ops()
	}
	if s.Dialects == nil {
		s.Dialects = []spec.Dialect{spec.TF2, spec.TF0}
	}
	return s
}

var errNoSubject = errors.New("LocalConfig.New is nil")

// Local returns the target for an implementation in this process.
func Local(cfg LocalConfig) *Target {
	t := &Target{support: cfg.support(), opaque: cfg.Opaque, close: func() {}}
	if cfg.New != nil {
		t.harness.Target, t.harness.Patience = cfg.runner(), harness.DefaultPatience
		t.harness.UseLeastQuietTime() // a bubble's clock is the caller's too
	}
	return t
}

// AdapterConfig describes a program that speaks the protocol of docs/adapters.md.
type AdapterConfig struct {
	// Command is the program and its arguments. No shell is involved.
	Command []string

	// Timeout is how long the adapter may take over an answer. Zero means 10
	// seconds. The first answer gets six times as long, for starting up.
	Timeout time.Duration
}

// StartAdapter starts an adapter and learns what it supports. The caller must
// close the target.
//
// An adapter that dies, writes anything but the protocol or falls silent is
// killed, with its process group. The error, from here or from a later use of
// the target, says what it did and ends with the last of its standard error.
func StartAdapter(ctx context.Context, cfg AdapterConfig) (*Target, error) {
	timeout := cmp.Or(cfg.Timeout, runner.DefaultTimeout)
	p, err := adapter.Start(ctx, cfg.Command, max(timeout, 6*timeout), timeout)
	if err != nil {
		return nil, err
	}
	return &Target{support: p.Support, harness: harness.Harness{Target: p}, close: p.Close}, nil
}

// Close ends an adapter's input, and after at most two seconds kills what is left
// of its process group. For a local target it does nothing.
func (t *Target) Close() { t.close() }

// Serve is an adapter for the implementation: it reads the protocol from in and
// answers on out, until in ends. A line that is not an event is an error, and so
// is a subject that panics or hangs, whose error ends with the stack.
//
// An adapter has to know when it is idle. So the subject cannot be opaque, and
// any goroutine of the process that keeps sleeping or waiting for I/O while a
// call is parked counts as a hang.
//
// Calls that name a client race. Any other call starts once the subject is idle,
// so a script that is piped in whole runs in order.
func Serve(ctx context.Context, in io.Reader, out io.Writer, cfg LocalConfig) error {
	switch {
	case cfg.New == nil:
		return errNoSubject
	case cfg.Opaque:
		return errors.New("an opaque subject cannot be served")
	}
	err := adapter.Serve(ctx, in, out, cfg.runner(), cfg.support())
	if fault, ok := errors.AsType[*runner.Fault](err); ok {
		return fmt.Errorf("%w\n\n%s", err, fault.Stacks())
	}
	return err
}
