package workload

import (
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// Wide returns a script of valid calls on one of TensorFlow's queues, which may be
// large, and have a crowd or a long backlog. For another family it is Stepped or Racing.
func (cfg Config) Wide(c Chooser, racing bool) script.Script {
	g := newGenerator(c, cfg, racing)
	t, ok := g.theme().(*queues)
	if !ok {
		return generate(c, cfg, racing)
	}
	// A wrong guess at a heap's layout shows only a backlog later, so the checker
	// would give up on many wide races.
	racing = racing && t.kind != spec.PriorityQueue
	t.priorities = pick(t, 1000, 3, 20)
	q := &queue{attrs: t.attrs()}
	q.attrs.Capacity = pick[int64](t, 4, 7, 64, 300, -1)
	s := &swarm{Chooser: c, size: int(q.attrs.Capacity), racing: racing}
	maker := t.call(spec.Call{Op: t.kind, Attrs: q.attrs})
	s.add(maker)

	for _, op := range []spec.Op{spec.QueueEnqueue, spec.QueueDequeue, spec.QueueEnqueueMany, spec.QueueDequeueMany, spec.QueueDequeueUpTo, spec.QueueSize, spec.QueueClose} {
		m := move{final: op == spec.QueueClose}
		batch := op == spec.QueueEnqueueMany || op == spec.QueueDequeueMany || op == spec.QueueDequeueUpTo
		switch {
		case !t.allows(op) || batch && q.attrs.Shapes == nil || op == spec.QueueDequeueUpTo && t.Dialect == spec.TF0:
			continue
		case op.TakesInputs():
			m.flow, m.waits = +1, s.size > 0
		case batch || op == spec.QueueDequeue:
			m.flow, m.waits = -1, true
		}
		m.step = func() (script.Step, int) {
			call, n := spec.Call{Op: op, On: maker.Call.ID}, 1
			if batch {
				n = pick(t, 2, 1, 3, 1+t.Intn(min(s.size, 32)+2))
			}
			switch {
			case op == spec.QueueEnqueue:
				call.Inputs = t.elements(q, nil)
			case op == spec.QueueEnqueueMany:
				call.Inputs = t.elements(q, tensor.Shape{n})
			case batch:
				call.Attrs.N = int64(n)
			case op == spec.QueueClose:
				call.Attrs.CancelPendingEnqueues = t.oneIn(3)
			}
			return t.call(call), n
		}
		s.moves = append(s.moves, m)
	}
	s.drawMix(true)
	if !racing {
		s.timeoutOneIn = 0 // a deadline that passes within a burst is a race
	}
	s.wander()
	return script.Script{Dialect: cfg.Dialect, Bursts: s.bursts}
}
