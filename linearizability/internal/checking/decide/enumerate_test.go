package decide_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

var (
	smallCalls  = flag.Int("calls", 2, "the most calls in a history of TestEverySmallHistory, after its opening")
	smallLines  = flag.Int("lines", 4, "the most lines in one")
	simpleCalls = flag.Int("simple", 3, "the most calls in a history of TestEverySimpleHistory")
	oneIn       = flag.Int("one-in", 101, "TestEverySmallHistory goes on from only one in so many pairs of first lines")
)

// A queueKind is a queue of capacity 2, with what its elements look like.
type queueKind struct {
	name        string
	op          spec.Op
	seed, floor int64
	anyOrder    bool // makes a difference
}

var queueKinds = []queueKind{
	{name: "fifo", op: spec.FIFOQueue},
	{name: "padding", op: spec.PaddingFIFOQueue},
	{name: "priority", op: spec.PriorityQueue, anyOrder: true},
	{name: "seeded", op: spec.RandomShuffleQueue, seed: 7, floor: 1, anyOrder: true},
	{name: "unseeded", op: spec.RandomShuffleQueue},
}

// An enumeration goes through the histories of one queue, line by line.
type enumeration struct {
	queueKind
	t       *testing.T
	h       *history.History
	reached map[string]int

	calls      []spec.Call // to choose from; N is also the size of an enqueue's batch
	priorities []int64     // of the elements, in the order of their offer
	simple     bool        // no cancel, idle or failure, and an illegal history goes on too
	opening    int         // how many events come before those that are enumerated
	pairs      *int        // of first lines, so far
}

// A point is what the lines so far allow for.
type point struct {
	open           []*spec.Call
	calls, cancels int // that may still be made
	offered        int64
	out            uint // a bit for each element that has come out
	lastID         spec.ID
}

// TestEverySmallHistory holds every engine to porcupine on the bare model, for each history that
// ends in a return or an idle, and is legal up to that line under the loosest rules.
func TestEverySmallHistory(t *testing.T) {
	enqueue := func(n int64) spec.Call { return spec.Call{Op: spec.QueueEnqueueMany, Attrs: spec.Attrs{N: n}} }
	dequeueMany := spec.Call{Op: spec.QueueDequeueMany, Attrs: spec.Attrs{N: 2}}
	calls := []spec.Call{
		{Op: spec.QueueEnqueue}, enqueue(2), {Op: spec.QueueDequeue}, dequeueMany, {Op: spec.QueueDequeueUpTo, Attrs: spec.Attrs{N: 2}},
		{Op: spec.QueueSize}, {Op: spec.QueueClose}, {Op: spec.QueueClose, Attrs: spec.Attrs{CancelPendingEnqueues: true}},
	}
	for _, kind := range queueKinds {
		for _, dialect := range []spec.Dialect{spec.TF2, spec.TF0} {
			t.Run(kind.name+"/"+dialect.String(), func(t *testing.T) {
				t.Parallel()
				reached, pairs := map[string]int{}, 0
				// The queue starts empty, with one element, with a dequeue that is one short, or with an enqueue that is one over.
				for _, opening := range [][]spec.Call{nil, {enqueue(1)}, {enqueue(1), dequeueMany}, {enqueue(3)}} {
					e := &enumeration{queueKind: kind, t: t, reached: reached, calls: calls, pairs: &pairs, priorities: []int64{1, 1, 0, 1, 0, 0, 2, 1, 0}}
					p := e.begin(dialect, 2)
					for _, call := range opening {
						if p = e.call(p, call); call.Attrs.N == 1 {
							e.write(history.Event{Kind: history.Return, ID: p.lastID})
							p.open = nil
						} else {
							e.write(history.Event{Kind: history.Idle})
						}
					}
					p.calls, p.cancels, e.opening = *smallCalls, 1, len(e.h.Events)
					e.extend(p)
				}
				report(t, reached)
			})
		}
	}
}

// TestEverySimpleHistory is for the monitor's claim that a simple history with none of its patterns is legal.
func TestEverySimpleHistory(t *testing.T) {
	for name, priorities := range map[string][]int64{"fifo": nil, "rising": {0, 1, 2, 3, 4, 5}, "falling": {5, 4, 3, 2, 1, 0}, "mixed": {1, 2, 0, 4, 5, 3}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := &enumeration{queueKind: queueKind{op: spec.PriorityQueue}, t: t, reached: map[string]int{}, priorities: priorities, simple: true}
			if e.calls = []spec.Call{{Op: spec.QueueEnqueue}, {Op: spec.QueueDequeue}}; priorities == nil {
				e.op = spec.FIFOQueue
			}
			p := e.begin(spec.TF2, -1)
			p.calls = *simpleCalls
			e.extend(p)
			report(t, e.reached)
		})
	}
}

func report(t *testing.T, reached map[string]int) {
	if t.Logf("%d legal, %d illegal", reached["legal"], reached["illegal"]); reached["legal"] == 0 || reached["illegal"] == 0 {
		t.Error("there must be both")
	}
}

func (e *enumeration) write(event history.Event) { e.h.Events = append(e.h.Events, event) }

func (e *enumeration) begin(dialect spec.Dialect, capacity int64) point {
	maker := &spec.Call{ID: 1, Op: e.op, Attrs: spec.Attrs{
		ComponentTypes: []tensor.DType{tensor.Int64}, Shapes: []tensor.PartialShape{tensor.Partial()},
		Capacity: capacity, Seed: e.seed, MinAfterDequeue: e.floor,
	}}
	if e.op == spec.PaddingFIFOQueue {
		maker.Attrs.Shapes[0] = tensor.Partial(-1)
	}
	e.h = &history.History{Header: history.Header{Dialect: dialect}}
	e.write(history.Event{Kind: history.Call, ID: 1, Call: maker})
	e.write(history.Event{Kind: history.Return, ID: 1})
	return point{lastID: 1}
}

// batch returns the elements with the given numbers. In a padding queue, the first of all is
// narrower than the others, unless it is in a batch with them.
func (e *enumeration) batch(numbers ...int64) []tensor.Tensor {
	var priorities, values []int64
	width := 1
	if e.op == spec.PaddingFIFOQueue && slices.Max(numbers) > 0 {
		width = 2
	}
	for _, n := range numbers {
		if values = append(values, []int64{n + 1, n}[:width]...); e.op == spec.PriorityQueue {
			priorities = append(priorities, e.priorities[n])
		}
	}
	switch e.op {
	case spec.PriorityQueue:
		return []tensor.Tensor{tensor.Vector(priorities...), tensor.Vector(values...)}
	case spec.PaddingFIFOQueue:
		rows, _ := tensor.New(tensor.Shape{len(numbers), width}, values)
		return []tensor.Tensor{rows}
	}
	return []tensor.Tensor{tensor.Vector(values...)}
}

func (e *enumeration) element(number int64) (components []tensor.Tensor) {
	for _, t := range e.batch(number) {
		components = append(components, t.Row(0))
	}
	return components
}

func (e *enumeration) call(p point, call spec.Call) point {
	p.lastID++
	switch call.ID, call.On = p.lastID, 1; call.Op {
	case spec.QueueEnqueue:
		call.Inputs, p.offered = e.element(p.offered), p.offered+1
	case spec.QueueEnqueueMany:
		call.Inputs, p.offered = e.batch([]int64{p.offered, p.offered + 1, p.offered + 2}[:call.Attrs.N]...), p.offered+call.Attrs.N
		call.Attrs.N = 0
	}
	e.write(history.Event{Kind: history.Call, ID: call.ID, Call: &call})
	p.open, p.calls = append(slices.Clip(p.open), &call), p.calls-1
	return p
}

// An ending is a result, with a bit for each element in it.
type ending struct {
	spec.Result
	out uint
}

// results returns the ways in which a call may be said to end. A single dequeue gives any element, even
// one that has come out before or has yet to be offered. A batch has one or two different ones that are left.
func (e *enumeration) results(p point, call *spec.Call) (all []ending) {
	ok := func(out uint, outputs ...tensor.Tensor) {
		all = append(all, ending{spec.Result{Outputs: outputs}, out})
	}
	codes := []status.Code{status.Cancelled, status.OutOfRange}
	switch call.Op {
	case spec.QueueDequeue:
		for n := range p.offered + 1 {
			ok(1<<n, e.element(n)...)
		}
	case spec.QueueDequeueMany, spec.QueueDequeueUpTo:
		for n := range p.offered {
			for m := range p.offered {
				if out := uint(1<<n | 1<<m); out&p.out == 0 {
					ok(out, e.batch(slices.Compact([]int64{n, m})...)...)
				}
			}
		}
		if call.Op == spec.QueueDequeueUpTo && e.h.Dialect == spec.TF0 {
			all, codes = nil, append(codes, status.Unimplemented)
		}
	case spec.QueueSize:
		for size := range int32(4) {
			ok(0, tensor.Scalar(size))
		}
		codes = codes[:1]
	default:
		ok(0)
		codes[1] = status.Aborted
	}
	for i := 0; i < len(codes) && !e.simple; i++ {
		all = append(all, ending{Result: spec.Result{Code: codes[i]}})
	}
	return all
}

// extend tries each line that can come next.
func (e *enumeration) extend(p point) {
	n := len(e.h.Events)
	next := func(event history.Event, p point) {
		if e.write(event); e.wanted() && (event.Kind == history.Cancel || e.check(p)) {
			e.extend(p)
		}
		e.h.Events = e.h.Events[:n]
	}
	for i := 0; i < len(e.calls) && p.calls > 0; i++ {
		if after := e.call(p, e.calls[i]); e.wanted() {
			e.extend(after)
		}
		e.h.Events = e.h.Events[:n]
	}
	for i, call := range p.open {
		after := p
		if after.cancels--; p.cancels > 0 {
			next(history.Event{Kind: history.Cancel, ID: call.ID}, after)
		}
		after.cancels, after.open = p.cancels, slices.Concat(p.open[:i], p.open[i+1:])
		for _, result := range e.results(p, call) {
			after.out = p.out | result.out
			next(history.Event{Kind: history.Return, ID: call.ID, Result: result.Result}, after)
		}
	}
	if len(p.open) > 0 && !e.simple && e.h.Events[n-1].Kind != history.Idle {
		next(history.Event{Kind: history.Idle}, p)
	}
}

// wanted reports whether the history is within the size, and in the sample.
func (e *enumeration) wanted() bool {
	lines := len(e.h.Events) - e.opening
	if lines == 2 && !e.simple {
		*e.pairs++
		return *e.pairs%*oneIn == 0
	}
	return lines <= *smallLines || e.simple
}

// check compares the engines under each condition, and reports whether the history is to go on.
func (e *enumeration) check(p point) bool {
	if e.simple {
		if len(p.open) == 0 {
			crossCheck(e.t, e.h, machine.Rules{}, e.reached)
		}
		return true
	}
	legal := map[machine.Rules]bool{}
	for _, anyOrder := range []bool{false, true}[:map[bool]int{false: 1, true: 2}[e.anyOrder]] {
		for _, atomic := range []bool{true, false} {
			rules := machine.Rules{Atomic: atomic, AnyOrder: anyOrder}
			legal[rules] = crossCheck(e.t, e.h, rules, e.reached)
			// The checker takes an atomic order for a split one, and a fault in free order for one in any.
			for _, stricter := range []machine.Rules{{Atomic: true, AnyOrder: anyOrder}, {Atomic: atomic}} {
				if legal[stricter] && !legal[rules] {
					fail(e.t, e.h, rules, fmt.Sprintf("it is legal only under %+v", stricter))
				}
			}
		}
	}
	return legal[machine.Rules{AnyOrder: e.anyOrder}]
}
