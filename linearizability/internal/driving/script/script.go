// Package script describes what to do to a subject, as data: a history
// without its results. It also says what the model does with a script, compares
// two runs of one, and shrinks one that fails.
package script

import (
	"slices"
	"time"

	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// A Script is a list of bursts. Each begins when the subject is idle.
type Script struct {
	Name    string
	Dialect spec.Dialect
	Bursts  []Burst

	// Object is nil for TensorFlow's ops. Otherwise a call that it forbids is dropped.
	Object *object.Definition

	// Scheduled says that the steps' switches fix the order of goroutines, where a
	// scheduler has control of that.
	Scheduled bool

	// QuietTime, unless it is 0, fixes how far a bubble's clock moves on before each idle.
	QuietTime time.Duration
}

// A Burst is a set of clients that race. Each takes its own steps in order, and
// drops the rest of them if it is still parked when the burst ends.
type Burst []Step

// A Step makes a call or cancels one. A call is dropped if a call that it
// [Needs] has not succeeded, so a script can be run whatever the subject does.
type Step struct {
	Client    int
	Call      spec.Call
	Cancelled bool // the call starts already cancelled

	// Cancel, if not 0, makes the step cancel that call and make none. -n stands
	// for the nth of the calls that are parked when the burst begins.
	Cancel spec.ID

	Switches []Switch

	// In a bubble, the clock moves on by After before the burst. And the call has a
	// deadline if Timeout is not 0: at 1 within its burst, or else about that many
	// idles later. To cancel it in a later burst is to move the clock to then.
	After   time.Duration
	Timeout int
}

// Header returns that of the script's histories.
func (s Script) Header() history.Header {
	h := history.Header{Name: s.Name, Dialect: s.Dialect}
	if s.Object != nil {
		h.Object, h.Promises = s.Object.Name, s.Object.Promises
	}
	return h
}

// FromHistory returns the script that takes h's calls and cancels one at a time,
// in the order of their lines.
func FromHistory(h *history.History) Script {
	s := Script{Name: h.Name, Dialect: h.Dialect, Bursts: make([]Burst, 0, len(h.Events)/2)}
	for i := range h.Events {
		switch e := &h.Events[i]; e.Kind {
		case history.Call:
			s.Bursts = append(s.Bursts, Burst{{Client: e.Client, Call: *e.Call, Cancelled: e.Cancelled}})
		case history.Cancel:
			s.Bursts = append(s.Bursts, Burst{{Cancel: e.ID}})
		}
	}
	return s
}

// Stepped reports whether s takes one step at a time.
func (s Script) Stepped() bool {
	return !slices.ContainsFunc(s.Bursts, func(b Burst) bool { return len(b) > 1 })
}

// Calls returns the number of calls in s.
func (s Script) Calls() int {
	n := 0
	for step := range s.All {
		if step.Cancel == 0 {
			n++
		}
	}
	return n
}

// Steps returns the steps of all bursts, in a new slice.
func (s Script) Steps() []Step { return slices.Concat(s.Bursts...) }

// All yields the steps of all bursts, in place.
func (s Script) All(yield func(*Step) bool) {
	for _, burst := range s.Bursts {
		for i := range burst {
			if !yield(&burst[i]) {
				return
			}
		}
	}
}

// Clients returns the steps of each client in b.
func (b Burst) Clients() [][]Step {
	if len(b) == 1 {
		return [][]Step{b}
	}
	var clients [][]Step
	for _, step := range b {
		i := slices.IndexFunc(clients, func(steps []Step) bool { return steps[0].Client == step.Client })
		if i < 0 {
			i, clients = len(clients), append(clients, nil)
		}
		clients[i] = append(clients[i], step)
	}
	return clients
}

// Event returns the event that records a step which makes a call.
func (s Step) Event() history.Event {
	_, unknown := spec.ParseOp(string(s.Call.Op))
	return history.Event{Kind: history.Call, OfObject: unknown != nil, ID: s.Call.ID, Call: &s.Call, Cancelled: s.Cancelled, Client: s.Client}
}

// Apply takes the step in the model, with its flush, and returns the calls that end.
func (s Step) Apply(state model.State) (model.State, []model.Ended) {
	var ended []model.Ended
	if s.Cancel != 0 {
		state, ended = state.Cancel(s.Cancel)
	} else {
		state, ended = state.Arrive(s.Call, s.Cancelled)
	}
	state, flushed := state.Flush()
	return state, append(ended, flushed...)
}

// Expect returns the history that the model gives when it takes the steps of s
// one at a time.
func Expect(s Script) *history.History {
	log := NewLog(s)
	log.history.Source = "sluice's model"
	state := model.New(s.Dialect)
	for next := range s.All {
		step := log.Aim(Burst{*next})[0]
		if _, ok := log.Take(&step); !ok {
			continue
		}
		var ended []model.Ended
		state, ended = step.Apply(state)
		for _, e := range ended {
			log.Return(e.ID, e.Result())
		}
		log.Idle()
	}
	return log.History()
}
