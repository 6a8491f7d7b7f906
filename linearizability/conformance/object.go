package conformance

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/checking/evidence"
	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/linearizability/internal/driving/harness"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/workload"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// An Object is an implementation of a [blocking.Model].
type Object struct {
	// Ops has a function for each of the model's ops that is to be tested, by name.
	Ops map[string]Func

	// Stop is called when a history is over, to end any goroutines that the
	// object has started. One that is left fails the test.
	Stop func()
}

// A Func makes one call. The argument is 0 for an op that takes none. An error is
// what the model sees as [blocking.Call.Failed], and the results then do not count.
type Func func(ctx context.Context, arg int) (results []int, err error)

// TestObject tests any object whose calls may wait against a sequential model of
// it, in these subtests:
//
//   - stepped takes one step at a time;
//   - racing has clients that race;
//   - wide has larger sizes, crowds of waiters and long backlogs.
//
// It calls newObject for each history, and once beforehand to see which ops it has.
// A model that panics, changes a state in place, never lets an op succeed or takes
// failed calls to have succeeded fails the test with an error that says so.
func TestObject[S any](t *testing.T, model blocking.Model[S], newObject func(size int) Object, options Options) {
	t.Helper()
	test(t, options, objectSuite(model, newObject))
}

func objectSuite[S any](model blocking.Model[S], newObject func(int) Object) builder {
	return func(s *suite) error {
		if err := object.Validate(model); err != nil {
			return err
		}
		checker := object.Of[S]{Model: model, Audit: new(object.Audit)}
		d := checker.Definition()
		var sample Object
		if err := s.probeObject(d.Sizes[0], func(size int) Object { sample = newObject(size); return sample }); err != nil {
			return err
		} else if len(sample.Ops) == 0 {
			return errors.New("the Object has no Ops")
		}
		for _, name := range slices.Sorted(maps.Keys(sample.Ops)) {
			if d.Op(spec.Op(name)).Name == "" || sample.Ops[name] == nil {
				return fmt.Errorf("the Object's op %q is nil, or not one of the model's", name)
			}
		}
		for _, op := range d.Ops {
			if sample.Ops[string(op.Name)] == nil {
				s.skip("missing/"+string(op.Name), "the object lacks this op")
			}
		}
		g := s.addObject(checker, d.Sizes, sample, newObject)

		s.checkModel = func(ctx context.Context, failure harness.Trial) error {
			if failure.Verdict != linearizability.Illegal || failure.Hung() {
				return nil
			}
			var others []*history.History
			ctx, stop := context.WithTimeout(ctx, s.shrinkTime())
			defer stop()
			for choices := rand.New(s.randomness("doubt")).IntN; len(others) < 50; {
				t, err := s.Try(ctx, g.Generate(choices, workload.Style{}))
				if err != nil || t.Hung() {
					return nil
				}
				others = append(others, t.History)
			}
			if err := checker.Impossible(ctx, failure.History, others); ctx.Err() == nil {
				return err
			}
			return nil
		}
		return nil
	}
}

// addObject adds the subtests for an object that has the same ops as the sample.
func (s *suite) addObject(checker object.Checker, sizes []int, sample Object, newObject func(int) Object) workload.Object {
	s.HoldTo(checker, sizes, func(op spec.Op) bool { return sample.Ops[string(op)] != nil })
	s.local.New = func(spec.Dialect) spec.Subject { return &objectSubject{newObject: newObject} }
	s.Excuses = func(f *runner.Fault) bool {
		// A call that is still parked, since it cannot be cancelled, is no goroutine of the object's.
		return f.Kind == runner.Leak && (s.AllowLeaks || !s.FailOnLeak && (sample.Stop == nil || f.Call != 0))
	}
	g := workload.Object{Definition: s.Usage}
	s.generators = append(s.generators, g)
	s.addGenerated("stepped", scripts{Generator: g, percent: 100, percentControlled: 50})
	s.addGenerated("racing", scripts{Generator: g, style: workload.Style{Racing: true}, percent: 200, percentControlled: 500})
	s.addWide("wide", g, 30)
	s.addExhaustive(exhaustive, g.Small)
	return g
}

func (s *suite) probeObject(size int, newObject func(int) Object) error {
	return s.probe(&objectSubject{newObject: newObject}, spec.Call{Op: object.New, Inputs: object.Scalars(size)})
}

// countOutcomes counts the calls of each op in h, and those that succeed.
func countOutcomes(h *history.History, made, succeeded map[spec.Op]int) {
	for _, c := range part.LogOf(h.Header, h.Events).Calls {
		if made[c.Op]++; evidence.Succeeded(c) {
			succeeded[c.Op]++
		}
	}
}

// neverProceeds refuses a pass in which an op has done nothing but wait or fail.
func neverProceeds(made, succeeded map[spec.Op]int) error {
	for _, op := range slices.Sorted(maps.Keys(made)) {
		if made[op] >= 100 && succeeded[op] == 0 {
			return fmt.Errorf("%w: it has let each of %d calls to %s wait or fail, so that op was not tested: see its MayWait, Step and Arg", object.ErrModel, made[op], op)
		}
	}
	return nil
}

// objectSubject makes an Object a [spec.Subject].
type objectSubject struct {
	newObject func(int) Object
	object    Object
}

func (s *objectSubject) Do(ctx context.Context, call spec.Call) spec.Result {
	arg := append(object.Integers(call.Inputs), 0)[0]
	if call.Op == object.New {
		s.object = s.newObject(arg)
		return spec.Result{}
	}
	results, err := s.object.Ops[string(call.Op)](ctx, arg)
	return spec.ResultOf(object.Scalars(results...), err)
}

// Close ends the history, not the object.
func (s *objectSubject) Close() error {
	if s.object.Stop != nil {
		s.object.Stop()
	}
	return nil
}
