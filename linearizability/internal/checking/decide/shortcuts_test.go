package decide_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability/internal/checking/budget"
	"github.com/sluice/sluice/linearizability/internal/checking/confirm"
	"github.com/sluice/sluice/linearizability/internal/checking/decide"
	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/monitor"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/linearizability/internal/checking/queuesearch"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

var simulations = flag.Int("simulations", 1000, "how many histories to simulate; each is also altered in three ways")

const plenty = 1 << 30

// TestShortcutsAgreeWithPlainPorcupine holds every shortcut against porcupine on
// the bare condition: no evidence, no merged states, and every pick tried.
func TestShortcutsAgreeWithPlainPorcupine(t *testing.T) {
	reached := map[string]int{}
	for seed := range *simulations {
		rng := rand.New(rand.NewPCG(1, uint64(seed)))
		sim := simulate(rng, spec.ID(4+rng.IntN(8)), 2+rng.IntN(3), seed%3 == 0)
		rules := machine.Rules{Atomic: sim.atomic, AnyOrder: sim.free}
		if !crossCheck(t, sim.h, rules, reached) {
			fail(t, sim.h, rules, "porcupine alone rejects a run of the model")
		}
		for h, i := sim.h, 0; i < 3 && len(h.Events) > 2; i++ {
			rules := machine.Rules{Atomic: rng.IntN(3) == 0, AnyOrder: sim.free != (rng.IntN(8) == 0)}
			change := alter
			if i == 2 && seed%2 == 0 {
				change = addOddCall
			}
			if i == 0 || sim.simple && i == 1 {
				change = swapResults
			}
			if altered := change(rng, h); crossCheck(t, altered, rules, reached) {
				h = altered // still legal, so alter it further
			}
		}
	}
	t.Log(reached)
	for _, what := range []string{
		"legal", "illegal", "a plan", "a proof", "a proof by a window",
		"monitor: legal FIFOQueue", "monitor: legal PriorityQueue",
		"monitor: a queue delivers only what was enqueued, and each element once",
		"monitor: " + monitor.SizeRule, "monitor: " + monitor.LostCancel, "monitor: " + monitor.LostWakeUp,
		"monitor: a FIFO queue delivers the oldest element first",
		"monitor: a priority queue delivers the smallest priority first",
	} {
		if reached[what] < *simulations/100 {
			t.Errorf("%q came up only %d times", what, reached[what])
		}
	}
	if failed, plans := reached["a plan that fails"], reached["a plan"]; failed > plans/50 {
		t.Errorf("the model fails to follow %d of %d plans", failed, plans)
	}
}

// Porcupine cannot judge these, but they are legal by construction, and stay so when
// they are cut short or judged by looser rules.
func TestLongSimulationsAreLegal(t *testing.T) {
	runs, undecided := *simulations/8, 0
	for seed := range runs {
		rng := rand.New(rand.NewPCG(2, uint64(seed)))
		sim := simulate(rng, pick[spec.ID](rng, 20, 30, 40, 100), 3+rng.IntN(6), false)
		if events := sim.h.Events; rng.IntN(2) == 0 {
			sim.h.Events = events[:len(events)-rng.IntN(len(events)/2)]
		}
		rules := machine.Rules{Atomic: sim.atomic && rng.IntN(2) == 0, AnyOrder: sim.free || rng.IntN(4) == 0}
		p := part.LogOf(sim.h.Header, sim.h.Events).Split()[0]
		for proof := range queuesearch.New(evidence.Gather(p), p.Steps(), rules).Windows(t.Context(), 48, 2000) {
			if proof != nil {
				fail(t, sim.h, rules, fmt.Sprintf("the window from event %d rejects a run of the model", proof.From))
			}
		}
		for range 4 {
			wantNoExcerptIllegal(t, sim.h, rules, 2+rng.IntN(len(sim.h.Events)-2))
		}
		if answer, err := decide.Part(t.Context(), p, decide.Config{Rules: rules, Memory: plenty, Rounds: 4}); err == decide.ErrHard {
			undecided++
		} else if !answer.Legal {
			fail(t, sim.h, rules, fmt.Sprint("a run of the model is not found legal: ", err))
		}
	}
	if t.Logf("%d of %d are undecided", undecided, runs); undecided > runs/1000 {
		t.Error("that is more than one in a thousand")
	}
}

func TestSegmentsAgreeWithPorcupineOnDatasetsAndCounters(t *testing.T) {
	reached := map[string]int{}
	for seed := range *simulations / 8 {
		rng := rand.New(rand.NewPCG(3, uint64(seed)))
		h, rules := simulateData(rng, 40, true), machine.Rules{AnyOrder: rng.IntN(4) == 0}
		if !crossCheck(t, h, rules, reached) {
			fail(t, h, rules, "porcupine alone rejects a run of the model")
		}
		crossCheck(t, swapResults(rng, h), rules, reached)
		crossCheck(t, alter(rng, h), rules, reached)
	}
	if reached["illegal"] < *simulations/16 {
		t.Errorf("too few are illegal: %v", reached)
	}
}

// crossCheck reports whether h is legal, and fails if a shortcut disagrees.
func crossCheck(t *testing.T, h *history.History, rules machine.Rules, reached map[string]int) bool {
	ctx, p := t.Context(), part.LogOf(h.Header, h.Events).Split()[0]
	steps, ev := p.Steps(), evidence.Gather(p)
	whole, err := machine.New(p, nil, rules).SearchInSegments(len(steps), steps, budget.New(ctx, math.MaxInt, plenty))
	if err != nil {
		fail(t, h, rules, "porcupine alone: "+err.Error())
	}
	legal := whole.End != nil
	reached[map[bool]string{true: "legal", false: "illegal"}[legal]]++
	agree := func(who string, says bool, err error) {
		if err != nil {
			fail(t, h, rules, who+" disagrees with porcupine alone, which has a verdict: "+err.Error())
		}
		if says != legal {
			fail(t, h, rules, who+" disagrees with porcupine alone, which says "+map[bool]string{true: "legal", false: "illegal"}[legal])
		}
	}

	// Short segments, so that there are cuts to backtrack across.
	found, err := machine.New(p, ev, rules).SearchInSegments(1+len(steps)%3, steps, budget.New(ctx, math.MaxInt, plenty))
	agree("porcupine with evidence, in segments", found.End != nil, err)

	if ev != nil {
		s := queuesearch.New(ev, steps, rules)
		for proof := range s.Windows(ctx, math.MaxInt16, 1<<20) {
			if proof != nil {
				agree(fmt.Sprint("the window from event ", proof.From), false, nil)
				reached[map[bool]string{true: "a proof", false: "a proof by a window"}[proof.From == 0]]++
			}
		}
		// It must also come to an end, or a fault could hide behind the engines that take over.
		plan, proof, err := s.Run(ctx, 8*len(steps), plenty)
		for work := 32 * len(steps); err == budget.ErrWork && work < 1<<20; work *= 4 {
			plan, proof, err = s.Run(ctx, work, plenty)
		}
		if err != nil || proof != nil {
			agree("the queue search", false, err)
		} else {
			if reached["a plan"]++; machine.New(p, ev, rules).Follow(ctx, steps, plan) != nil {
				agree("the plan", true, nil)
			} else {
				reached["a plan that fails"]++
			}
		}
	}

	if ev != nil && legal {
		wantNoExcerptIllegal(t, h, rules, steps[len(steps)-2].From)
	}

	var fault *monitor.Fault
	var simple bool
	if ev != nil {
		fault, simple = monitor.Check(ev, rules.AnyOrder)
	}
	switch {
	case fault != nil:
		agree("the monitor", false, nil)
		reached["monitor: "+fault.Rule]++
	case simple:
		agree("the monitor", true, nil)
		reached["monitor: legal "+string(ev.Maker.Op)]++
	}

	answer, err := decide.Part(ctx, p, decide.Config{Rules: rules, Memory: plenty})
	if legal || !p.Entangled() {
		agree("the whole checker", answer.Legal, err)
	}
	return legal
}

// wantNoExcerptIllegal fails if an excerpt would confirm a fault at the given time of a legal history.
func wantNoExcerptIllegal(t *testing.T, h *history.History, rules machine.Rules, time int) {
	ev := evidence.Gather(part.LogOf(h.Header, h.Events).Split()[0])
	if ev == nil {
		return
	}
	if where, _ := confirm.ByExcerpt(t.Context(), ev, time, h.Line, rules, 500, plenty); where != "" {
		fail(t, h, rules, fmt.Sprintf("an excerpt disagrees with porcupine alone, which says legal: %s, for event %d", where, time))
	}
}

func fail(t *testing.T, h *history.History, rules machine.Rules, why string) {
	t.Helper()
	var text strings.Builder
	if err := history.Write(&text, h); err != nil {
		t.Error(err)
	}
	t.Fatalf("%s, under %+v:\n%s", why, rules, &text)
}
