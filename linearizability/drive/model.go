package drive

import (
	"context"
	"sync"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
)

// NewModel returns the sequential model behind a lock: a subject that is slow,
// and right by definition. It supports every op, and meets the atomic condition.
func NewModel(dialect spec.Dialect) spec.Subject {
	return &lockedModel{state: model.New(dialect), open: map[spec.ID]chan spec.Result{}}
}

type lockedModel struct {
	mu    sync.Mutex
	state model.State
	open  map[spec.ID]chan spec.Result
}

func (m *lockedModel) Do(ctx context.Context, call spec.Call) spec.Result {
	done := make(chan spec.Result, 1)
	m.take(script.Step{Call: call, Cancelled: ctx.Err() != nil}, done)
	select {
	case r := <-done:
		return r
	case <-ctx.Done():
		// The call may have ended meanwhile, or be a close, which stays parked.
		m.take(script.Step{Cancel: call.ID}, nil)
		return <-done
	}
}

// Parked suits [LocalConfig.Parked].
func (m *lockedModel) Parked() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.open)
}

// take takes one step and wakes the calls that it ends. The result of a new
// call goes to done.
func (m *lockedModel) take(step script.Step, done chan spec.Result) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if done != nil {
		m.open[step.Call.ID] = done
	}
	var ended []model.Ended
	m.state, ended = step.Apply(m.state)
	for _, e := range ended {
		m.open[e.ID] <- e.Result()
		delete(m.open, e.ID)
	}
}
