package adapter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/watchdog"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// A Process is a running adapter. It runs one script at a time. After any error
// the adapter is gone, and later runs give that error again.
type Process struct {
	Support
	child   *child
	timeout time.Duration
	asked   time.Time // when it was last written to
	err     error
}

// Start runs the command and waits up to startTimeout to learn what it supports.
// Each later answer may take up to timeout.
func Start(ctx context.Context, command []string, startTimeout, timeout time.Duration) (*Process, error) {
	c, err := startChild(command)
	if err != nil {
		return nil, fmt.Errorf("cannot start the adapter: %s", spec.Printable(err.Error()))
	}
	p := &Process{child: c, timeout: startTimeout}
	if p.Support, err = p.begin(ctx, history.Header{}); err != nil {
		return nil, p.abandon(ctx, err)
	}
	p.timeout = timeout
	return p, nil
}

// Close ends the adapter and every process that it has started.
func (p *Process) Close() {
	if p.err == nil {
		p.err = errors.New("the adapter is closed")
		p.child.stop(exitGrace)
	}
}

// abandon kills the adapter after an error, and returns the error to report.
func (p *Process) abandon(ctx context.Context, cause error) error {
	if p.err = ctx.Err(); p.err != nil {
		p.child.stop(exitGrace)
		return p.err
	}
	p.child.stop(drainGrace)
	p.err = fmt.Errorf("broken adapter: %w%s", cause, &p.child.stderr)
	return p.err
}

// Run runs s. If ctx ends while the adapter has long owed an answer, the error
// says so, and is not that of ctx.
func (p *Process) Run(ctx context.Context, s script.Script, opts runner.Options) (runner.Record, error) {
	log := script.NewLog(s)
	live, err := ctx.Err() == nil, p.err
	if err == nil {
		_, err = p.begin(ctx, s.Header())
	}
	for i := 0; i < len(s.Bursts) && err == nil; i++ {
		b := burst{Process: p, log: log, recheck: opts.IdleRecheck, after: map[spec.ID][]script.Step{}}
		err = b.run(ctx, log.Aim(s.Bursts[i]))
	}
	if silence := time.Since(p.asked); err != nil && p.err == nil {
		if err = p.abandon(ctx, err); err == ctx.Err() && live && silence > longSilence {
			err = fmt.Errorf("stopped when the adapter had not answered for %v in history %s%s",
				silence.Round(100*time.Millisecond), spec.Printable(s.Name), &p.child.stderr)
		}
	}
	return runner.Record{History: log.History()}, err
}

// longSilence is a silence that is worth a mention if the user breaks it off.
const longSilence = 500 * time.Millisecond

func (p *Process) begin(ctx context.Context, header history.Header) (Support, error) {
	line, err := p.ask(ctx, history.Event{Kind: history.Begin, Header: &header}, unexpected)
	if err != nil {
		return Support{}, err
	}
	support, err := parseGreeting(line)
	if err != nil {
		return Support{}, fmt.Errorf("its answer to begin is wrong: %w", err)
	}
	return support, nil
}

// ask sends a begin or an idle, and returns the line that answers it. Each event that
// comes before that goes to meanwhile.
func (p *Process) ask(ctx context.Context, question history.Event, meanwhile func(history.Event) error) ([]byte, error) {
	dog := watchdog.Start(p.timeout)
	defer dog.Stop()
	if err := p.send(ctx, question); err != nil {
		return nil, err
	}
	for {
		e, line, err := p.receive(ctx, dog.Expired())
		if errors.Is(err, errSilent) {
			return nil, fmt.Errorf("it has not answered %v within %v (does it flush its output?)", question.Kind, p.timeout)
		} else if err != nil || e.Kind == question.Kind {
			return line, err
		} else if err := meanwhile(e); err != nil {
			return nil, err
		}
	}
}

// listen gives the next event to handle, if one comes within d, and reports whether it has.
func (p *Process) listen(ctx context.Context, d time.Duration, handle func(history.Event) error) (bool, error) {
	late := make(chan struct{})
	time.AfterFunc(d, func() { close(late) })
	e, _, err := p.receive(ctx, late)
	if errors.Is(err, errSilent) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, handle(e)
}

// send writes the events all at once, so that racing calls reach the adapter together.
func (p *Process) send(ctx context.Context, events ...history.Event) error {
	var data []byte
	for _, e := range events {
		line, err := e.MarshalJSON()
		if err != nil {
			return err
		}
		data = append(append(data, line...), '\n')
	}
	dog := watchdog.Start(p.timeout)
	defer dog.Stop()
	p.asked = time.Now()
	select {
	case p.child.input <- data:
		return nil
	case <-dog.Expired():
		return fmt.Errorf("it has not read its input for %v", p.timeout)
	case <-ctx.Done():
		return ctx.Err()
	}
}

var errSilent = errors.New("no line came in time")

// receive returns the adapter's next line, or errSilent at the deadline.
func (p *Process) receive(ctx context.Context, deadline <-chan struct{}) (e history.Event, line []byte, err error) {
	var more bool
	select {
	case line, more = <-p.child.lines:
	case <-p.child.gone:
		select {
		case line, more = <-p.child.lines:
		case <-time.After(drainGrace):
			return e, nil, p.exited()
		}
	case <-deadline:
		select {
		case line, more = <-p.child.lines: // it was this process that was slow
		default:
			return e, nil, errSilent
		}
	case <-ctx.Done():
		return e, nil, ctx.Err()
	}
	switch {
	case more:
		if err := e.UnmarshalJSON(line); err != nil {
			return e, nil, fmt.Errorf("it wrote %.200q, which is not an event: %s", line, spec.Printable(err.Error()))
		}
		return e, line, nil
	case p.child.overlong:
		return e, nil, fmt.Errorf("it wrote a line past the line size limit of %d MiB", history.MaxLineBytes>>20)
	case within(exitGrace/2, p.child.gone):
		return e, nil, p.exited()
	}
	return e, nil, errors.New("it closed its standard output")
}

func (p *Process) exited() error {
	return fmt.Errorf("it ended before its input did (%v)", p.child.cmd.ProcessState)
}

// unexpected describes a line that came when nothing was due.
func unexpected(e history.Event) error {
	if e.Kind == history.Return {
		return fmt.Errorf("%w (call %d): it answers idle too early", runner.ErrNotIdle, e.ID)
	}
	return fmt.Errorf("it wrote an unasked %v event", e.Kind)
}

// returnWait is how long the driver waits for a return before it asks for idle.
// Asking can be slow, and holds back the clients' next steps. Only the shape of
// a history depends on it.
const returnWait = 2 * time.Millisecond

// A burst is the driver's state while it runs one.
type burst struct {
	*Process
	log     *script.Log
	recheck time.Duration
	after   map[spec.ID][]script.Step // for each open call of the burst, the rest of its client's steps
	ready   [][]script.Step           // the steps of the clients that can go on
}

func (b *burst) run(ctx context.Context, steps script.Burst) error {
	b.ready = steps.Clients()
	for idle := false; ; {
		if events := b.advance(); events != nil {
			if err := b.send(ctx, events...); err != nil {
				return err
			}
		} else if idle {
			return nil
		}
		open := b.log.OpenCount()
		if open == 0 {
			return nil
		}
		// Waiting pays if a return would let a client go on, or if returns could
		// leave nothing open and so save asking.
		if open == len(b.after) || len(steps) > 1 && len(b.after) > 0 {
			if heard, err := b.listen(ctx, returnWait, b.returned); err != nil {
				return err
			} else if heard {
				idle = false
				continue
			}
		}
		if err := b.awaitIdle(ctx); err != nil {
			return err
		}
		idle = true
	}
}

// advance takes the steps of each ready client up to its next call, and returns
// their events.
func (b *burst) advance() (events []history.Event) {
	for _, steps := range b.ready {
		for i, step := range steps {
			e, ok := b.log.Take(&step)
			if !ok {
				continue
			}
			if events = append(events, e); e.Kind == history.Call {
				b.after[e.ID] = steps[i+1:]
				break
			}
		}
	}
	b.ready = nil
	return events
}

func (b *burst) returned(e history.Event) error {
	if e.Kind != history.Return {
		return unexpected(e)
	}
	if object := b.log.Object != nil; len(e.Result.Outputs) > 0 && e.OfObject != object {
		return fmt.Errorf("the outputs of call %d must be tensors for TensorFlow's ops, and plain integers for an ordinary queue's", e.ID)
	}
	if !b.log.Return(e.ID, e.Result) {
		return fmt.Errorf("it wrote a return for call %d, which is not open", e.ID)
	}
	b.ready = slices.Concat(b.ready, [][]script.Step{b.after[e.ID]})
	delete(b.after, e.ID)
	return nil
}

// awaitIdle asks for idle, and records it. If calls are parked it then asks again,
// which exposes an adapter that answers too soon only now and then.
func (b *burst) awaitIdle(ctx context.Context) error {
	idle := history.Event{Kind: history.Idle}
	if _, err := b.ask(ctx, idle, b.returned); err != nil {
		return err
	}
	b.log.Idle()
	if b.log.OpenCount() == 0 {
		return nil
	}
	if _, err := b.listen(ctx, b.recheck, unexpected); err != nil {
		return err
	}
	_, err := b.ask(ctx, idle, unexpected)
	return err
}
