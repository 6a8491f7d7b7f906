package decide_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice/sluice/linearizability/internal/checking/decide"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
)

var dataMoves = flag.Int("moves", 1000, "how long the histories of TestLongDataHistoriesAreLegal are")

func TestLongDataHistoriesAreLegal(t *testing.T) {
	const runs, memory = 8, 512 << 20
	for seed := range runs {
		h := simulateData(rand.New(rand.NewPCG(4, uint64(seed))), *dataMoves, false)
		p := part.LogOf(h.Header, h.Events).Split()[0]
		if answer, err := decide.Part(t.Context(), p, decide.Config{Memory: memory}); !answer.Legal {
			t.Errorf("run %d of the model is not found legal: %v", seed, err)
		}
	}
}

// simulateData returns a legal history of racing calls on a counter, or on two
// iterators of a shuffle. About three moves make a call. A hard one has checkpoints and
// may be unseeded, so that many orders fit for a long time.
func simulateData(rng *rand.Rand, moves int, hard bool) *history.History {
	h, state := new(history.History), model.New(spec.TF2)
	var lastID spec.ID
	var open []*running
	var saved []spec.ID
	start := func(call spec.Call) {
		lastID++
		call.ID = lastID
		open = append(open, &running{call: &call})
		h.Events = append(h.Events, history.Event{Kind: history.Call, ID: call.ID, Call: &call})
	}
	move := func(r *running) {
		if r.result == nil {
			var ended []model.Ended
			state, ended = state.Arrive(*r.call, r.requested && rng.IntN(2) == 0)
			r.result = new(ended[0].Result())
			return
		}
		h.Events = append(h.Events, history.Event{Kind: history.Return, ID: r.call.ID, Result: *r.result})
		open = slices.DeleteFunc(open, func(other *running) bool { return other == r })
		if r.call.Op == spec.SerializeIterator && r.result.Err() == nil {
			saved = append(saved, r.call.ID)
		}
	}

	counter := rng.IntN(3) == 0
	setUp := []spec.Call{{Op: spec.Variable, Inputs: []tensor.Tensor{tensor.Scalar[int64](0)}}}
	if !counter {
		shuffle := spec.Attrs{BufferSize: 1 + rng.Int64N(3), Seed: pick[int64](rng, 0, 7), ReshuffleEachIteration: rng.IntN(4) == 0}
		if !hard {
			shuffle.Seed = 7
		}
		setUp = []spec.Call{
			{Op: spec.RangeDataset, Attrs: spec.Attrs{Stop: int64(moves / 8), Step: 1}}, {Op: spec.ShuffleDataset, On: 1, Attrs: shuffle},
			{Op: spec.MakeIterator, On: 2}, {Op: spec.MakeIterator, On: 2},
		}
	}
	for _, call := range setUp {
		start(call)
		move(open[0])
		move(open[0])
	}
	for range moves {
		switch choice := rng.IntN(12); {
		case len(open) > 0 && choice == 0:
			r := pick(rng, open...)
			r.requested = true
			h.Events = append(h.Events, history.Event{Kind: history.Cancel, ID: r.call.ID})
		case len(open) > 0 && (choice < 7 || len(open) == 4):
			move(pick(rng, open...))
		case counter && choice == 7:
			start(spec.Call{Op: spec.ReadVariable, On: 1})
		case counter:
			start(spec.Call{Op: spec.ObtainNext, On: 1, Inputs: []tensor.Tensor{tensor.Vector("a", "b", "c")}})
		case choice == 7 && hard:
			start(spec.Call{Op: spec.SerializeIterator, On: 3})
		case choice == 8 && len(saved) > 0:
			start(spec.Call{Op: spec.DeserializeIterator, On: pick[spec.ID](rng, 3, 4), Attrs: spec.Attrs{Checkpoint: pick(rng, saved...)}})
		default:
			start(spec.Call{Op: spec.IteratorGetNext, On: pick[spec.ID](rng, 3, 3, 4)})
		}
	}
	return h
}
