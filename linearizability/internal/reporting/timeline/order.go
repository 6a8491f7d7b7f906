package timeline

import (
	"context"
	"fmt"
	"html"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/sluice/sluice/linearizability/internal/checking/budget"
	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/linearizability/internal/reporting/describe"
)

const (
	maxWork       = 1 << 16 // states that the search of one part may step from
	maxStateBytes = 2 << 20 // of descriptions, on one page
)

// A finishing search is one that porcupine has been seen to finish within the
// limits. It is deterministic, so it will do so again for the picture.
type finishing struct {
	machine *machine.Machine
	steps   []part.Step
}

// order returns a finishing search for each part that has one. A search that
// was cut short must not be drawn: its dead ends would look like faults.
func (p Page) order(ctx context.Context, parts []*part.Part) (searches []*finishing) {
	memory := p.Memory // the parts are searched at once for the picture, so they share it
	for _, pt := range parts {
		steps := pt.Steps()
		steps = steps[:len(steps)-1] // End stands for no event

		// An atomic order is a split one too, and much cheaper to find.
		for _, atomic := range slices.Compact([]bool{true, p.Rules.Atomic}) {
			m := machine.New(pt, evidence.Gather(pt), machine.Rules{Atomic: atomic, AnyOrder: p.Rules.AnyOrder})
			left := budget.New(ctx, maxWork, memory)
			found, err := m.Search(steps, left)
			final := atomic == p.Rules.Atomic
			if err == nil && left.Err == nil && (found.End != nil || final && !pt.Entangled()) {
				searches, memory = append(searches, &finishing{m, steps}), left.Memory
				break
			}
		}
	}
	return searches
}

// linearize runs the searches for the picture, and marks the boxes that they
// order. It returns the model that describes their operations and states.
func linearize(ctx context.Context, searches []*finishing, boxes []*box, offset int) (porcupine.Model, porcupine.LinearizationInfo) {
	// An operation's input says how to run and draw it.
	type input struct {
		machine *machine.Machine
		step    *part.Step
		box     *box
	}
	boxOf := make(map[int]*box)
	for _, b := range boxes {
		boxOf[b.event] = b
	}
	var partitions [][]porcupine.Operation
	for _, s := range searches {
		ops := make([]porcupine.Operation, len(s.steps))
		for i, step := range s.steps {
			b := boxOf[step.From]
			b.ordered = true
			ops[i] = porcupine.Operation{
				ClientId: b.row, Input: input{s.machine, &step, b}, Metadata: b.details,
				Call: int64(b.from + offset), Return: int64(b.to + offset),
			}
		}
		partitions = append(partitions, ops)
	}

	step := func(state, in, _ any) (bool, any) {
		next := state.(machine.States).Next(in.(input).machine, in.(input).step)
		return len(next) > 0, next
	}
	model := porcupine.Model{
		Partition: func([]porcupine.Operation) [][]porcupine.Operation { return partitions },
		Init:      func() any { return machine.States{new(machine.State)} },
		Step:      step,
		Equal:     func(a, b any) bool { return a.(machine.States).Equal(b.(machine.States)) },
		Hash:      func(state any) uint64 { return state.(machine.States).Hash() },
	}
	_, info := porcupine.CheckOperationsVerbose(model, nil, 0)

	// Porcupine runs each order again to describe its states. It shows an
	// operation's description as text, but states and metadata as HTML.
	room := maxStateBytes
	model.Step = func(state, in, _ any) (bool, any) {
		if room < 0 || ctx.Err() != nil {
			return true, machine.States(nil)
		}
		return step(state, in, nil)
	}
	model.DescribeOperation = func(in, _ any) string { return in.(input).box.text }
	model.DescribeOperationMetadata = func(details any) string { return html.EscapeString(details.(string)) }
	model.DescribeState = func(state any) string {
		text := html.EscapeString(describeStates(state.(machine.States)))
		room -= len(text)
		return text
	}
	return model, info
}

func describeStates(states machine.States) string {
	if len(states) == 0 {
		return "left out"
	}
	// A state that owes no flush is the easiest to follow.
	plainest := max(0, slices.IndexFunc(states, func(s *machine.State) bool { return !s.Owed }))
	text := describe.Clip(states[plainest].String(), maxDetails)
	if len(states) > 1 {
		text += fmt.Sprintf(" (one of %d possible states)", len(states))
	}
	return text
}
