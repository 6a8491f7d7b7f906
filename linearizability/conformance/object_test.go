package conformance_test

import (
	"context"
	"errors"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/conformance"
)

func TestSlots(t *testing.T) { checkSlots(t) }

func TestObjectProperty(t *testing.T) {
	rapid.Check(t, conformance.ObjectProperty(slotsModel(), newSlots, conformance.Options{}))
}

func TestObjectFailures(t *testing.T) {
	t.Run("too many", func(t *testing.T) {
		suite := conformance.ObjectSuite(slotsModel(), func(size int) conformance.Object { return newSlots(size + 1) })
		wantFailure(t, suite.Run(t, "stepped", few), "call 3 should not have succeeded")
	})
	t.Run("too few", func(t *testing.T) {
		suite := conformance.ObjectSuite(slotsModel(), func(size int) conformance.Object { return newSlots(size - 1) })
		wantFailure(t, suite.Run(t, "stepped", few), "Take waits only while no slot is free")
	})
	t.Run("a call fails for no reason", func(t *testing.T) {
		wantFailure(t, conformance.ObjectSuite(slotsModel(), unreliableSlots).Run(t, "stepped", few), "Give never fails")
	})
}

// unreliableSlots has a Give that fails every second time.
func unreliableSlots(size int) conformance.Object {
	slots := newSlots(size)
	var calls atomic.Int32
	give := slots.Ops["Give"]
	slots.Ops["Give"] = func(ctx context.Context, arg int) ([]int, error) {
		if calls.Add(1)%2 == 0 {
			return nil, errors.New("not now")
		}
		return give(ctx, arg)
	}
	return slots
}

func TestModelMayLetAnOpFail(t *testing.T) {
	model := slotsModel()
	model.Ops[1].Step = func(free int, c blocking.Call) (int, *blocking.Objection) {
		if c.Failed {
			return free, nil
		}
		return free + 1, nil
	}
	wantPass(t, conformance.ObjectSuite(model, unreliableSlots).Run(t, "stepped", conformance.Options{Runs: 100}))
}

func TestFaultyModelsAreBlamed(t *testing.T) {
	type objection = *blocking.Objection
	edited := func(edit func(take, give *blocking.Op[int])) blocking.Model[int] {
		m := slotsModel()
		edit(&m.Ops[0], &m.Ops[1])
		return m
	}
	slots := func(edit func(take, give *blocking.Op[int])) conformance.Suite {
		return conformance.ObjectSuite(edited(edit), newSlots)
	}
	type pool struct{ free *int }
	inPlace := blocking.Model[pool]{Init: func(size int) pool { return pool{&size} }}
	for _, op := range slotsModel().Ops {
		inPlace.Ops = append(inPlace.Ops, blocking.Op[pool]{
			Name: op.Name, Flow: op.Flow, GivesUp: op.GivesUp, HandsBack: op.HandsBack,
			MayWait: func(pool, blocking.Call) objection { return nil },
			Step:    func(p pool, c blocking.Call) (_ pool, o objection) { *p.free, o = op.Step(*p.free, c); return p, o },
		})
	}
	for want, suite := range map[string]conformance.Suite{
		"it panicked: no step today": slots(func(take, _ *blocking.Op[int]) {
			take.Step = func(int, blocking.Call) (int, objection) { panic("no step today") }
		}),
		"t.Fatal": slots(func(take, _ *blocking.Op[int]) {
			take.Step = func(int, blocking.Call) (int, objection) { runtime.Goexit(); return 0, nil }
		}),
		"its Step takes them to have succeeded": conformance.ObjectSuite(edited(func(_, give *blocking.Op[int]) {
			give.Step = func(free int, _ blocking.Call) (int, objection) { return free + 1, nil }
		}), unreliableSlots),
		"the Arg of Take panicked: no dice": slots(func(take, _ *blocking.Op[int]) {
			take.Arg = func(blocking.Dice) int { panic("no dice") }
		}),
		"it never lets Take succeed": slots(func(take, _ *blocking.Op[int]) {
			take.Step = func(free int, _ blocking.Call) (int, objection) { return free, blocking.Unless(free < 0, "never") }
		}),
		"calls to Take wait or fail": conformance.ObjectSuite(edited(func(take, _ *blocking.Op[int]) {
			take.MayWait = func(int, blocking.Call) objection { return nil }
		}), func(int) conformance.Object { return newSlots(0) }),
		"the Step of Take changes its state in place": conformance.ObjectSuite(inPlace, newSlots),
		"Give has no Step":                            slots(func(_, give *blocking.Op[int]) { give.Step = nil }),
		`Give names "Tak"`:                            slots(func(_, give *blocking.Op[int]) { give.HandsBack = []string{"Tak"} }),
		"a name of its own":                           slots(func(_, give *blocking.Op[int]) { give.Name = "Take" }),
	} {
		t.Run(want, func(t *testing.T) {
			o := suite.Run(t, "", conformance.Options{Runs: 100})
			if o.Shrink != nil || o.Err == nil || !strings.Contains(o.Err.Error(), want) || !strings.Contains(o.Err.Error(), "the model is wrong") {
				t.Errorf("got the error %v, want one that blames the model", o.Err)
			}
		})
	}
}

// A plain model of a queue learns only a backlog later whether it has guessed the
// order of two racing Puts, which is too late for a wide script.
func TestModelThatIsHardToSearchPasses(t *testing.T) {
	put := func(line []int, c blocking.Call) ([]int, *blocking.Objection) {
		return append(slices.Clip(line), c.Arg), nil
	}
	get := func(line []int, c blocking.Call) ([]int, *blocking.Objection) {
		if len(line) == 0 {
			return line, &blocking.Objection{Rule: "Get waits for an element"}
		}
		return line[1:], blocking.Unless(c.Gave(line[0]), "the oldest comes out first")
	}
	empty := func(line []int, _ blocking.Call) *blocking.Objection {
		return blocking.Unless(len(line) == 0, "Get takes what there is")
	}
	model := blocking.Model[[]int]{Name: "line", Ops: []blocking.Op[[]int]{
		{Name: "Put", Step: put, Flow: +1, Arg: func(d blocking.Dice) int { return d.Fresh() }},
		{Name: "Get", Step: get, Flow: -1, MayWait: empty, GivesUp: blocking.WithContext},
	}}
	o := conformance.ObjectSuite(model, func(int) conformance.Object {
		q := NewNotify(None)
		return conformance.Object{Ops: map[string]conformance.Func{
			"Put": func(ctx context.Context, v int) ([]int, error) { return nil, q.Put(ctx, v) },
			"Get": func(ctx context.Context, _ int) ([]int, error) { v, err := q.Get(ctx); return []int{v}, err },
		}}
	}).Run(t, "^wide", conformance.Options{Runs: 100})
	wantPass(t, o)
}

func TestShrinkingKeepsArgumentsWithinTheSize(t *testing.T) {
	model := blocking.Model[int]{Sizes: []int{1, 2, 3, 4}, Ops: []blocking.Op[int]{{
		Name: "Echo", Arg: func(d blocking.Dice) int { return d.Intn(d.Size) },
		Step: func(s int, c blocking.Call) (int, *blocking.Objection) {
			return s, blocking.Unless(c.Gave(c.Arg), "it echoes")
		},
	}}}
	o := conformance.ObjectSuite(model, func(int) conformance.Object {
		return conformance.Object{Ops: map[string]conformance.Func{"Echo": func(_ context.Context, n int) ([]int, error) { return []int{n % 2}, nil }}}
	}).Run(t, "stepped", conformance.Options{})
	if o.Shrink == nil {
		t.Fatal("the bug was missed: ", o.Err)
	}
	if _, report := o.Shrink(); !regexp.MustCompile(`(?s)New\(3\).*Echo\(2\)|New\(4\).*Echo\(3\)`).MatchString(report) {
		t.Error(report)
	}
}
