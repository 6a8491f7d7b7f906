package machine_test

import (
	"slices"
	"testing"

	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

func TestArrivalsOfALargeBatchShareItsElements(t *testing.T) {
	attrs := spec.Attrs{ComponentTypes: []tensor.DType{tensor.Int8}, Capacity: -1}
	maker := &part.Call{Call: &spec.Call{ID: 1, Op: spec.FIFOQueue, Attrs: attrs}}
	batch := &part.Call{Call: &spec.Call{ID: 2, Op: spec.QueueEnqueueMany, On: 1, Inputs: []tensor.Tensor{tensor.Vector(make([]int8, 1000)...)}}}
	rival := &part.Call{Call: &spec.Call{ID: 3, Op: spec.PriorityQueue}}
	for shared, calls := range map[bool][]*part.Call{true: {maker, batch}, false: {maker, batch, rival}} {
		m := machine.New(&part.Part{Calls: calls}, nil, machine.Rules{Atomic: true})
		made := m.Next(new(machine.State), &part.Step{Kind: part.Arrive, Call: maker})[0]
		arrive := func() []*model.Element {
			return m.Next(made, &part.Step{Kind: part.Arrive, Call: batch})[0].Queue.Buffer
		}
		if first, second := arrive(), arrive(); len(first) != 1000 || slices.Equal(first, second) != shared {
			t.Errorf("with %d calls: %d elements, shared %t", len(calls), len(first), !shared)
		}
	}
}
