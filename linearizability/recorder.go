package linearizability

import (
	"context"
	"slices"
	"sync"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// A Recorder is a [spec.Subject] that passes calls on to another and writes
// them down. It is safe for concurrent use. The caller gives each call its ID.
//
// The subject never sees the caller's context, only its values. When that
// context ends, by a deadline too, the recorder first writes the cancel event and
// then cancels the subject's call, so the history never shows an effect before
// its cause.
type Recorder struct {
	subject spec.Subject
	header  history.Header

	mu     sync.Mutex
	events []history.Event
}

// NewRecorder returns a recorder of the calls on subject, which must have no
// resources yet.
func NewRecorder(subject spec.Subject, header history.Header) *Recorder {
	return &Recorder{subject: subject, header: header}
}

// Do records the call, runs it and records its result. If the subject panics,
// the call stays open in the history.
func (r *Recorder) Do(ctx context.Context, call spec.Call) spec.Result { return r.do(ctx, call, 0) }

// Client returns a view of r whose calls are shown in column n of a report.
func (r *Recorder) Client(n int) spec.Subject { return client{r, n} }

type client struct {
	r *Recorder
	n int
}

func (c client) Do(ctx context.Context, call spec.Call) spec.Result { return c.r.do(ctx, call, c.n) }

func (r *Recorder) do(ctx context.Context, call spec.Call, client int) spec.Result {
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	cancelled := ctx.Err() != nil
	if cancelled {
		cancel()
	}
	written := call // the subject may do as it likes with its own copy
	written.Inputs = slices.Clone(call.Inputs)
	r.write(history.Event{Kind: history.Call, ID: call.ID, Call: &written, Cancelled: cancelled, Client: client})

	returned := false // guarded by r.mu
	if !cancelled {
		stop := context.AfterFunc(ctx, func() {
			r.mu.Lock()
			if !returned {
				r.events = append(r.events, history.Event{Kind: history.Cancel, ID: call.ID})
			}
			r.mu.Unlock()
			cancel()
		})
		defer stop()
	}
	result := r.subject.Do(detached, call)

	seen := result
	seen.Outputs = slices.Clone(result.Outputs)
	r.mu.Lock()
	defer r.mu.Unlock()
	returned = true
	r.events = append(r.events, history.Event{Kind: history.Return, ID: call.ID, Result: seen})
	return result
}

// Idle records that nothing is running: every open call is parked and every
// cancellation has taken effect. The caller has to know that, as it does after
// [testing/synctest.Wait]. An idle that comes too early is a false alarm.
func (r *Recorder) Idle() { r.write(history.Event{Kind: history.Idle}) }

func (r *Recorder) write(e history.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, e)
}

// History returns what has been recorded so far. Recording goes on.
func (r *Recorder) History() *history.History {
	r.mu.Lock()
	defer r.mu.Unlock()
	return &history.History{Header: r.header, Events: slices.Clone(r.events)}
}
