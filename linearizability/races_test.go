package linearizability_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/checking/budget"
	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

var (
	races     = flag.Int("races", 0, "how many histories TestDecidedRaces records of each kind and width")
	raceCalls = flag.Int("calls", 1000, "how many calls each of them has")
	clients   = flag.Int("clients", 8, "how many clients half of them have; the others have twice as many")
)

var raceKinds = map[string]race{
	"fifo":     {kind: spec.FIFOQueue},
	"padding":  {kind: spec.PaddingFIFOQueue},
	"priority": {kind: spec.PriorityQueue, priorities: 1 << 40},
	"tied":     {kind: spec.PriorityQueue, priorities: 5},
	"seeded":   {kind: spec.RandomShuffleQueue, shuffleSeed: 7},
	"unseeded": {kind: spec.RandomShuffleQueue},
}

// With three clients the search gets through, however they race.
func TestLongRacesOfImplAreLegal(t *testing.T) {
	for _, w := range raceKinds {
		w.clients, w.calls, w.capacity = 3, 400, 4
		wantVerdict(t, w.record(t), linearizability.Options{Atomic: true}, linearizability.Legal)
	}
}

// TestDecidedRaces counts the racing histories that are decided within 3 s, and confirmed if
// they are illegal. That is a measurement. The test is that none is illegal as it was recorded, and that no
// verdict contradicts porcupine's where the histories are short enough for it.
func TestDecidedRaces(t *testing.T) {
	if *races == 0 {
		t.Skip("it runs only with -races")
	}
	decided, compared, illegal, confirmed, all := 0, 0, 0, 0, 0
	for _, kind := range slices.Sorted(maps.Keys(raceKinds)) {
		t.Run(kind, func(t *testing.T) {
			var histories []*history.History
			undecided, unconfirmed := map[string]int{}, map[string]int{}
			for seed := range 2 * *races {
				w := raceKinds[kind]
				w.clients, w.calls, w.capacity, w.seed = *clients<<(seed%2), *raceCalls, 32, uint64(seed)
				recorded := w.record(t)
				for how, h := range alterations(recorded, rand.New(rand.NewPCG(w.seed, 0))) {
					h.Name = fmt.Sprint(kind, "-", w.clients, "-", seed, "/", how)
					histories = append(histories, h)
					report, err := linearizability.Check(t.Context(), h, linearizability.Options{Timeout: 3 * time.Second})
					if err != nil || h == recorded && report.Verdict == linearizability.Illegal || strings.Contains(report.Reason, "a bug in sluice") {
						t.Errorf("%s: %+v, %v", h.Name, report, err)
					}
					if all++; report.Verdict == linearizability.Undecided {
						undecided[how]++
						continue
					}
					if decided++; report.Violation != nil {
						if illegal++; report.Violation.Unconfirmed {
							unconfirmed[how]++
						} else {
							confirmed++
						}
					}
					if verdict := askPorcupine(t, h); verdict == report.Verdict {
						compared++
					} else if verdict != linearizability.Undecided {
						t.Errorf("%s is %v, but porcupine alone says %v", h.Name, report.Verdict, verdict)
					}
				}
			}
			save(t, fmt.Sprint(kind, "-", *raceCalls), histories...)
			t.Logf("undecided of %d: %v; unconfirmed: %v", len(histories), undecided, unconfirmed)
		})
	}
	t.Logf("%d of %d decided, %d of them also by porcupine alone; %d of %d illegal ones confirmed", decided, all, compared, confirmed, illegal)
}

// askPorcupine returns the verdict on the bare condition, with no shortcut.
func askPorcupine(t *testing.T, h *history.History) linearizability.Verdict {
	const mostCalls, mostSteps = 100, 200_000
	p := part.LogOf(h.Header, h.Events).Split()[0]
	if len(p.Calls) > mostCalls {
		return linearizability.Undecided
	}
	switch found, err := machine.New(p, nil, machine.Rules{}).Search(p.Steps(), budget.New(t.Context(), mostSteps, linearizability.DefaultMemoryLimit)); {
	case found.End != nil:
		return linearizability.Legal
	case err == nil:
		return linearizability.Illegal
	}
	return linearizability.Undecided
}

// alterations returns h, and copies of it in which a result in the last quarter is
// changed or left out. A copy may still be legal.
func alterations(h *history.History, rng *rand.Rand) map[string]*history.History {
	// Each change is given the returns from a random one onwards, and reports whether it applies there.
	resize := func(change func(int32) int32) func([]*spec.Result) bool {
		return func(r []*spec.Result) bool {
			if len(r[0].Outputs) == 0 {
				return false
			}
			size, err := tensor.Item[int32](r[0].Outputs[0])
			if err == nil {
				r[0].Outputs = []tensor.Tensor{tensor.Scalar(change(size))}
			}
			return err == nil
		}
	}
	redeliver := func(change func(a, b *spec.Result)) func([]*spec.Result) bool {
		return func(r []*spec.Result) bool {
			a, b := r[0].Outputs, r[min(1+rng.IntN(40), len(r)-1)]
			alike := func(t, u tensor.Tensor) bool {
				return t.DType() == tensor.Int64 && u.DType() == tensor.Int64 && slices.Equal(t.Shape(), u.Shape()) && !t.Equal(u)
			}
			if len(a) == 0 || !slices.EqualFunc(a, b.Outputs, alike) {
				return false
			}
			change(r[0], b)
			return true
		}
	}
	changes := []struct {
		name  string
		apply func([]*spec.Result) bool
	}{
		{"size", resize(func(n int32) int32 { return n ^ 16 })},
		{"size-by-one", resize(func(n int32) int32 { return n ^ 1 })},
		{"swap", redeliver(func(a, b *spec.Result) { *a, *b = *b, *a })},
		{"repeat", redeliver(func(a, b *spec.Result) { *b = *a })},
		{"code", func(r []*spec.Result) bool {
			succeeded := r[0].Code == status.OK
			if succeeded {
				*r[0] = spec.Result{Code: []status.Code{status.Cancelled, status.OutOfRange}[rng.IntN(2)]}
			}
			return succeeded
		}},
	}
	all := map[string]*history.History{"as-recorded": h}
	for _, change := range changes {
		altered := &history.History{Header: h.Header, Events: slices.Clone(h.Events)}
		var late []*spec.Result
		for i := len(h.Events) * 3 / 4; i < len(h.Events); i++ {
			if e := &altered.Events[i]; e.Kind == history.Return {
				late = append(late, &e.Result)
			}
		}
		if slices.ContainsFunc(rng.Perm(len(late)), func(i int) bool { return change.apply(late[i:]) }) {
			all[change.name] = altered
		}
	}
	from := len(h.Events) * (6 + rng.IntN(2)) / 8
	if i := slices.IndexFunc(h.Events[from:], func(e history.Event) bool { return e.Kind == history.Return }); i >= 0 {
		all["no-return"] = &history.History{Header: h.Header, Events: slices.Delete(slices.Clone(h.Events), from+i, from+i+1)}
	}
	return all
}
