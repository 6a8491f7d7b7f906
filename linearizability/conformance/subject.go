package conformance

import (
	"fmt"
	"slices"
	"testing"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/internal/driving/harness"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/workload"
	"github.com/sluice/sluice/spec"
)

// Rules say which of TensorFlow's rules a subject follows, and how closely. The
// zero value asks for TensorFlow 2.
type Rules struct {
	Dialect spec.Dialect

	// Ops lists the ops that the subject has, and nil means all of [spec.Ops].
	// What needs any other op is skipped.
	Ops []spec.Op

	// Atomic asks that parked calls are served in the same step as the call
	// that lets them go on. TensorFlow itself does not meet this.
	Atomic bool

	// AnyOrder allows another random generator than Philox, and another order
	// among equal priorities.
	AnyOrder bool

	// Messages asks for TensorFlow's exact texts with CANCELLED, ABORTED and
	// OUT_OF_RANGE. They are compared in stepped histories.
	Messages bool
}

func (r Rules) lacks(op spec.Op) bool { return r.Ops != nil && !slices.Contains(r.Ops, op) }

func (r Rules) validate() error {
	if r.Dialect != spec.TF2 && r.Dialect != spec.TF0 {
		return fmt.Errorf("unknown Dialect %d", r.Dialect)
	}
	for _, op := range r.Ops {
		if known, _ := spec.ParseOp(string(op)); known != op || op == "" {
			return fmt.Errorf("unknown op %q in Rules.Ops", op)
		}
	}
	return nil
}

// TestSubject tests a [spec.Subject], in these subtests:
//
//   - vectors/FILE replays what TensorFlow did;
//   - stepped/FAMILY compares it with the model, one step at a time;
//   - racing/FAMILY checks the histories of clients that race;
//   - wide/FAMILY has larger queues, crowds, backlogs and deadlines;
//   - missing/OP is skipped, for each op that is not in rules.Ops.
//
// A family is a kind of queue, "datasets", "counters" or "optionals".
//
// It calls newSubject for each history. A subject that is an [io.Closer] is
// closed afterwards, and in a bubble must then have no goroutine left.
func TestSubject(t *testing.T, newSubject func(spec.Dialect) spec.Subject, rules Rules, options Options) {
	t.Helper()
	test(t, options, subjectSuite(newSubject, rules))
}

func subjectSuite(newSubject func(spec.Dialect) spec.Subject, rules Rules) builder {
	return func(s *suite) error {
		if err := rules.validate(); err != nil {
			return err
		}
		s.local.New = newSubject
		offer := offer{ops: map[workload.Family][]spec.Op{}}
		for _, family := range workload.Families(nil) {
			offer.ops[family] = slices.DeleteFunc(spec.Ops(), rules.lacks)
		}
		return s.addTensorFlow(rules, offer)
	}
}

// An offer is what a subject can be asked.
type offer struct {
	ops   map[workload.Family][]spec.Op // the families that the suite is about, and the subject's ops in each
	plain bool                          // it takes integers, not tensors
}

// addTensorFlow adds the subtests that hold a subject to TensorFlow's rules.
func (s *suite) addTensorFlow(rules Rules, o offer) error {
	s.Contract = harness.Rules{Options: linearizability.Options{Atomic: rules.Atomic, AnyOrder: rules.AnyOrder}, Messages: rules.Messages}
	s.Admits = func(sc script.Script) bool {
		return sc.Dialect == rules.Dialect && o.hasOpsOf(sc) && (!o.plain || plain(script.Expect(sc)))
	}
	families := slices.DeleteFunc(workload.Families(nil), func(f workload.Family) bool { return o.ops[f] == nil })
	testable := slices.DeleteFunc(slices.Clone(families), func(f workload.Family) bool { return !slices.Contains(workload.Families(o.ops[f]), f) })
	for _, op := range spec.Ops() {
		lacking := slices.ContainsFunc(testable, func(f workload.Family) bool { return o.lacks(f, op) })
		if lacking || !o.plain && rules.lacks(op) {
			s.skip("missing/"+string(op), "the subject lacks this op")
		}
	}
	if len(testable) > 0 {
		if err := s.addVectors(rules, o); err != nil {
			return err
		}
	}
	for _, mode := range []string{"stepped", "racing"} {
		for _, family := range families {
			name := mode + "/" + family.String()
			config := workload.Config{
				Dialect: rules.Dialect, AnyOrder: rules.AnyOrder,
				Ops: o.ops[family], Family: family, Plain: o.plain, Seeded: mode == "stepped",
			}
			switch {
			case !slices.Contains(testable, family):
				s.skip(name, "the subject lacks the ops of this family")
			case mode == "racing":
				s.generators = append(s.generators, config)
				s.addGenerated(name, scripts{Generator: config, style: workload.Style{Racing: true}, percent: 100, percentControlled: 200})
				if family.Uses(spec.QueueEnqueue) {
					s.addWide("wide/"+family.String(), config, 3)
				}
				s.addExhaustive(exhaustive+"/"+family.String(), config.Small)
			default:
				var situations []workload.Situation
				if !slices.ContainsFunc(spec.Ops(), func(op spec.Op) bool { return o.lacks(family, op) }) {
					situations = workload.Deterministic(family, rules.Dialect)
				}
				s.addGenerated(name, scripts{Generator: config, situations: situations, percent: 100, percentControlled: 100})
			}
		}
	}
	return nil
}

// lacks reports whether op belongs to the family, and the subject lacks it there.
func (o offer) lacks(family workload.Family, op spec.Op) bool {
	return family.Uses(op) && !slices.Contains(o.ops[family], op)
}
