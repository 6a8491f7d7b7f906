package workload_test

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/workload"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

func seeded(seed int) workload.Chooser { return rand.New(rand.NewPCG(uint64(seed), 0)).IntN }

// either returns a stepped script for an even seed and a racing one for an odd.
func either(seed int, cfg workload.Config) script.Script {
	return cfg.Generate(seeded(seed), workload.Style{Racing: seed%2 == 1})
}

func TestSteppedScriptsReachEverySituation(t *testing.T) {
	for _, dialect := range []spec.Dialect{spec.TF2, spec.TF0} {
		for _, family := range workload.Families(nil) {
			const runs = 300
			reached := map[workload.Situation]int{}
			for seed := range runs {
				s := workload.Config{Dialect: dialect, Family: family}.Generate(seeded(seed), workload.Style{})
				for _, situation := range workload.Situations(script.Expect(s)) {
					reached[situation]++
				}
			}
			t.Log(dialect, family, reached)
			for _, situation := range workload.Deterministic(family, dialect) {
				if n := reached[situation]; n < runs/50 {
					t.Errorf("%v, %v: %d of %d scripts reach %q, want at least 2%%", dialect, family, n, runs, situation)
				}
			}
		}
	}
}

func TestScriptsAreWellFormedAndCoverEveryOpAndDType(t *testing.T) {
	ops, dtypes := map[spec.Op]bool{}, map[tensor.DType]bool{}
	for seed := range 300 {
		s := either(seed, workload.Config{})
		if !reflect.DeepEqual(s, either(seed, workload.Config{})) {
			t.Fatalf("seed %d gives two different scripts", seed)
		}
		h := script.Expect(s)
		if got := script.FromHistory(h).Calls(); got != s.Calls() {
			t.Fatalf("seed %d: only %d of %d calls can be made", seed, got, s.Calls())
		}
		var file bytes.Buffer
		if err := history.Write(&file, h); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		read, err := history.ReadAll(&file, "")
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if d := script.Compare(script.Expect(script.FromHistory(read[0])), h, true); d != nil {
			t.Fatalf("seed %d: the script means something else once it is saved: %+v", seed, d)
		}
		for _, step := range s.Steps() {
			ops[step.Call.Op] = true
			for _, in := range step.Call.Inputs {
				dtypes[in.DType()] = true
			}
		}
	}
	for _, op := range spec.Ops() {
		if !ops[op] {
			t.Errorf("no script has %s", op)
		}
	}
	for _, d := range tensor.DTypes() {
		if !dtypes[d] {
			t.Errorf("no script has a tensor of %v", d)
		}
	}
}

func TestScriptsKeepToTheOpsAllowed(t *testing.T) {
	for seed := range 600 {
		r := seeded(seed)
		ops := slices.DeleteFunc(spec.Ops(), func(spec.Op) bool { return r(2) == 0 })
		s := either(seed, workload.Config{Ops: ops, Seeded: true})
		if empty, hopeless := len(s.Bursts) == 0, len(workload.Families(ops)) == 0; empty != hopeless {
			t.Fatalf("ops %v: the script is empty: %v, but there is no family: %v", ops, empty, hopeless)
		}
		if !s.Seeded() {
			t.Fatalf("seed %d: the script has the seeds (0, 0)", seed)
		}
		for _, step := range s.Steps() {
			if step.Cancel == 0 && !slices.Contains(ops, step.Call.Op) {
				t.Fatalf("ops %v: the script has %q", ops, step.Call.Op)
			}
		}
	}
}

func TestPlainScriptsHaveOneQueueAndNoMistakes(t *testing.T) {
	for seed := range 200 {
		family := []workload.Family{workload.FIFO, workload.Shuffle, workload.Priority}[seed%3]
		for i, e := range script.Expect(either(seed, workload.Config{Family: family, Plain: true})).Events {
			if e.Result.Code == status.InvalidArgument || e.Kind == history.Call && i > 0 && e.Call.On != 1 {
				t.Fatalf("seed %d has the event %+v", seed, e)
			}
		}
	}
}

// A fuzzer's choices are nothing like random ones.
func TestLopsidedChoicesGiveSmallScripts(t *testing.T) {
	for k := range 30 {
		for _, c := range []workload.Chooser{func(n int) int { return k % n }, func(n int) int { return n - 1 - k%n }} {
			for _, family := range workload.Families(nil) {
				cfg := workload.Config{Family: family}
				for _, s := range []script.Script{cfg.Generate(c, workload.Style{}), cfg.Generate(c, workload.Style{Racing: true})} {
					if n := s.Calls(); n == 0 || n > 100 {
						t.Fatalf("k = %d, %v: the script has %d calls", k, family, n)
					}
				}
			}
		}
	}
}

// built returns a script of 30 steps from a Builder, half of which ask to race.
func built(cfg workload.Config, c workload.Chooser) script.Script {
	b := cfg.Build(c)
	for range 30 {
		b.Add(c, c.Intn(2) == 1)
	}
	return b.Script
}

func racing(cfg workload.Config, c workload.Chooser) script.Script {
	return cfg.Generate(c, workload.Style{Racing: true})
}

func reshuffles(s script.Script) bool {
	return slices.ContainsFunc(s.Steps(), func(s script.Step) bool {
		return s.Call.Attrs.ReshuffleEachIteration || s.Call.Attrs.RerandomizeEachIteration
	})
}

func TestIteratorsThatShareSeedsDoNotRace(t *testing.T) {
	for name, generate := range map[string]func(workload.Config, workload.Chooser) script.Script{"racing": racing, "built": built} {
		raced := 0
		for seed := range 300 {
			s := generate(workload.Config{Family: workload.Datasets}, seeded(seed))
			if !reshuffles(s) {
				continue
			}
			for _, burst := range s.Bursts {
				for _, step := range burst {
					if len(burst) == 1 || step.Cancel != 0 {
						continue
					}
					if raced++; step.Call.On != burst[0].Call.On || step.Call.Op == spec.MakeIterator || step.Call.Op == spec.DeserializeIterator {
						t.Fatalf("%s, seed %d: call %d is in a race", name, seed, step.Call.ID)
					}
				}
			}
		}
		if raced == 0 {
			t.Errorf("%s: no script races on an iterator that reshuffles", name)
		}
	}
}

// Only a restore or a new iterator shows how far a seed generator has got.
func TestBuiltScriptsRestoreAndReopenWhatReshuffles(t *testing.T) {
	var scripts, reached int
	for seed := range 300 {
		s := built(workload.Config{Family: workload.Datasets}, seeded(seed))
		if !reshuffles(s) {
			continue
		}
		ops := map[spec.Op]int{}
		for _, step := range s.Steps() {
			ops[step.Call.Op]++
		}
		if scripts++; ops[spec.DeserializeIterator] > 0 && ops[spec.MakeIterator] > 2 { // the opening makes up to 2
			reached++
		}
	}
	if reached*10 <= scripts {
		t.Errorf("%d of %d scripts that reshuffle do both, want over a tenth", reached, scripts)
	}
}

func TestSituations(t *testing.T) {
	const queue = `{"event":"call","id":1,"op":"FIFOQueue","attrs":{"component_types":["int64"],"shapes":[[]],"capacity":1}}
		{"event":"return","id":1}
		{"event":"call","id":2,"op":"QueueDequeueMany","on":1,"attrs":{"n":3}}
		{"event":"idle"}
		{"event":"call","id":3,"op":"QueueEnqueueMany","on":1,"inputs":[{"dtype":"int64","shape":[2],"data":[1,2]}]}
		`
	const settled = queue + `{"event":"return","id":3}
		{"event":"idle"}
		`
	for _, test := range []struct {
		events string
		want   []workload.Situation
	}{
		{settled, nil},
		{settled + `{"event":"cancel","id":2}`, []workload.Situation{workload.CancelPartFilled}},
		{settled + `{"event":"cancel","id":3}`, nil},
		{settled + `{"event":"call","id":4,"op":"QueueClose","on":1}`, []workload.Situation{workload.CloseEndsDequeue, workload.PutBack, workload.PutBackPastCapacity}},
		{queue + `{"event":"cancel","id":2}`, []workload.Situation{workload.CancelRacingCompletion}},
		{queue + `{"event":"call","id":4,"op":"QueueClose","on":1}`, []workload.Situation{workload.CloseRacingEnqueue}},
	} {
		hs, err := history.ReadAll(bytes.NewBufferString(test.events), "")
		if err != nil {
			t.Fatal(err)
		}
		if got := workload.Situations(hs[0]); !slices.Equal(got, test.want) {
			t.Errorf("Situations = %q, want %q, for\n%s", got, test.want, test.events)
		}
	}
}

func TestWidePriorityScriptsRaceWithoutTies(t *testing.T) {
	for seed := range 20 {
		s := workload.Config{Family: workload.Priority, Plain: true}.Generate(seeded(seed), workload.Style{Racing: true, Wide: true})
		var priorities []int64
		for step := range s.All {
			if inputs := step.Call.Inputs; inputs != nil {
				items, _ := tensor.Items[int64](inputs[0])
				priorities = append(priorities, items...)
			}
		}
		if distinct := len(slices.Compact(slices.Sorted(slices.Values(priorities)))); s.Stepped() || distinct != len(priorities) {
			t.Errorf("seed %d: stepped = %v, and %d of %d priorities differ; want a race, and all", seed, s.Stepped(), distinct, len(priorities))
		}
	}
}
