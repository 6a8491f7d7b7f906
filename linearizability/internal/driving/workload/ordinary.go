package workload

import (
	"slices"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// Ordinary is the [Generator] for an ordinary Go queue.
type Ordinary struct {
	Capacities []int
	Unbounded  bool
	Close, Len bool // whether the queue has them
}

// Stepped returns a script that takes one step at a time.
func (w Ordinary) Stepped(c Chooser) script.Script {
	g := w.start(c)
	for range 4 + c.Intn(20) {
		g.burst(g.next())
	}
	return g.finish()
}

// Racing returns a script in which a few clients at a time race.
func (w Ordinary) Racing(c Chooser) script.Script {
	g := w.start(c)
	for range 3 + c.Intn(5) {
		for range c.Intn(3) {
			g.burst(g.next())
		}
		if g.oneIn(4) {
			g.burst(g.run()...)
		}
		var steps []script.Step
		switch c.Intn(4) {
		case 0:
			steps = g.duel()
		case 1:
			steps = g.crowd()
		default:
			for i := range 2 + c.Intn(3) {
				g.fresh = i > 0
				steps = append(steps, g.next())
			}
		}
		// On one processor, the order of the steps is the order of the race.
		for i := range steps {
			j := i - c.Intn(i+1)
			steps[i], steps[j] = steps[j], steps[i]
		}
		for i := range steps {
			steps[i].Client = i + 1
		}
		g.burst(steps...)
	}
	return g.finish()
}

// lineUp tries to park two calls of one kind. It returns those that wait, and
// the op that would serve them.
func (g *ordinary) lineUp() ([]spec.ID, spec.Op) {
	line, waiter, server := &g.gets, get, put
	if len(g.puts) > 0 || !g.Unbounded && g.size > g.capacity/2 {
		line, waiter, server = &g.puts, put, get
	}
	for range 5 {
		if len(*line) < 2 && !g.closed {
			g.burst(g.count(g.call(waiter)))
		}
	}
	return *line, server
}

// duel returns steps that serve a waiter and cancel it at the same moment.
func (g *ordinary) duel() []script.Step {
	line, server := g.lineUp()
	if len(line) == 0 {
		return g.crowd()
	}
	return []script.Step{g.cancel(line[0]), g.count(g.call(server))}
}

// run returns steps in which one client serves two waiters in a row, so that
// its second call can come before the first waiter has woken.
func (g *ordinary) run() []script.Step {
	_, server := g.lineUp()
	steps := []script.Step{g.count(g.call(server)), g.count(g.call(server))}
	steps[0].Client, steps[1].Client = 1, 1
	return steps
}

// crowd returns as many Puts as Gets, so that wake-ups come thick and fast.
func (g *ordinary) crowd() (steps []script.Step) {
	for range 2 + g.Intn(2) {
		steps = append(steps, g.count(g.call(get)), g.count(g.call(put)))
	}
	return steps
}

// An ordinary is a script in the making. It keeps a rough count of what the
// queue holds and who waits, so that cancels and Close land where they matter.
type ordinary struct {
	Ordinary
	Chooser
	script   script.Script
	lastID   spec.ID
	capacity int
	putOdds  int  // out of 6; a script that leans one way builds longer lines
	fresh    bool // the last step has not run yet

	size       int
	puts, gets []spec.ID // parked
	closed     bool
}

const put, get, closeQueue, length = spec.QueueEnqueue, spec.QueueDequeue, spec.QueueClose, spec.QueueSize

// queueID is the call that makes the queue.
const queueID spec.ID = 1

func (w Ordinary) start(c Chooser) *ordinary {
	g := &ordinary{Ordinary: w, Chooser: c, lastID: queueID}
	g.capacity = w.Capacities[c.Intn(len(w.Capacities))]
	g.putOdds = []int{3, 2, 4}[c.Intn(3)]
	g.burst(script.Step{Call: spec.Call{ID: queueID, Op: spec.FIFOQueue, Attrs: spec.Attrs{
		ComponentTypes: []tensor.DType{tensor.Int64},
		Capacity:       int64(g.capacity),
	}}})
	return g
}

func (g *ordinary) burst(steps ...script.Step) {
	g.script.Bursts = append(g.script.Bursts, steps)
	g.fresh = false
}

func (g *ordinary) oneIn(n int) bool { return g.Intn(n) == n-1 }

func (g *ordinary) next() script.Step {
	parked := slices.Concat(g.puts, g.gets)
	switch {
	case g.fresh && g.oneIn(6):
		return g.cancel(g.lastID)
	case len(parked) > 0 && g.oneIn(4):
		return g.cancel(parked[g.Intn(len(parked))])
	case g.Len && g.oneIn(10):
		return g.call(length)
	case g.Close && !g.closed && g.oneIn(max(16-5*len(parked), 4)):
		g.closed, g.puts, g.gets = true, nil, nil
		return g.call(closeQueue)
	}

	op := get
	if len(g.puts) < 3 && (len(g.gets) >= 3 || g.Intn(6) < g.putOdds) {
		op = put
	}
	step := g.call(op)
	if step.Cancelled = g.oneIn(12); step.Cancelled {
		return step
	}
	return g.count(step)
}

// count guesses what a Put or a Get will do, and returns its step.
func (g *ordinary) count(step script.Step) script.Step {
	switch isPut := step.Call.Op == put; {
	case g.closed:
	case isPut && len(g.gets) > 0:
		g.gets = g.gets[1:]
	case isPut && (g.size < g.capacity || g.Unbounded):
		g.size++
	case isPut:
		g.puts = append(g.puts, step.Call.ID)
	case len(g.puts) > 0:
		g.puts = g.puts[1:]
	case g.size > 0:
		g.size--
	default:
		g.gets = append(g.gets, step.Call.ID)
	}
	return step
}

func (g *ordinary) call(op spec.Op) script.Step {
	g.lastID++
	call := spec.Call{ID: g.lastID, Op: op, On: queueID}
	if op == put {
		// Elements differ, and come in no order that a priority queue could lean on.
		call.Inputs = []tensor.Tensor{tensor.Scalar(int64(100*g.Intn(5)) + int64(g.lastID))}
	}
	return script.Step{Call: call}
}

func (g *ordinary) cancel(id spec.ID) script.Step {
	is := func(parked spec.ID) bool { return parked == id }
	g.puts, g.gets = slices.DeleteFunc(g.puts, is), slices.DeleteFunc(g.gets, is)
	return script.Step{Cancel: id}
}

// Build opens a script.
func (w Ordinary) Build(c Chooser) Builder { return w.start(c) }

func (g *ordinary) Add(c Chooser, racing bool) script.Step {
	last := &g.script.Bursts[len(g.script.Bursts)-1]
	g.Chooser, g.fresh = c, racing && len(g.script.Bursts) > 1 && len(*last) < maxBurstSteps
	step := g.next()
	if g.fresh {
		step.Client = len(*last) + 1
		*last = append(*last, step)
	} else {
		g.burst(step)
	}
	return step
}

func (g *ordinary) Script() script.Script { return g.script }

// finish drains the queue, so that an element that was lost or doubled shows.
func (g *ordinary) finish() script.Script {
	for range g.size + len(g.puts) + 2 {
		g.burst(g.call(get))
	}
	return g.script
}
