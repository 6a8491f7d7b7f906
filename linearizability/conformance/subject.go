package conformance

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/workload"
	"github.com/sluice/sluice/spec"
)

// Rules say which of TensorFlow's rules a subject follows, and how closely. The
// zero value asks for every op of TensorFlow 2.
type Rules struct {
	Dialect spec.Dialect

	// Ops lists the ops that the subject has, and nil means all. What needs any
	// other op is skipped.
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
		if !slices.Contains(spec.Ops(), op) {
			return fmt.Errorf("unknown op %q in Rules.Ops", op)
		}
	}
	return nil
}

// TestSubject tests an implementation of the seam, in these subtests:
//
//   - vectors/FILE replays what TensorFlow did;
//   - stepped/FAMILY compares it with the model, one step at a time;
//   - racing/FAMILY checks the histories of clients that race;
//   - missing/OP is skipped, for each op that is not in rules.Ops.
//
// A family is a kind of queue, "datasets", "counters" or "optionals".
//
// It calls newSubject for each history. A subject that is an [io.Closer] is
// closed afterwards, and in a bubble must then have no goroutine left.
func TestSubject(t *testing.T, newSubject func(spec.Dialect) spec.Subject, rules Rules, options Options) {
	t.Helper()
	test(t, options, func(s *suite) error { return s.addSubject(newSubject, rules) })
}

func (s *suite) addSubject(newSubject func(spec.Dialect) spec.Subject, rules Rules) error {
	if err := rules.validate(); err != nil {
		return err
	}
	s.newSubject = newSubject
	offer := offer{ops: map[workload.Family][]spec.Op{}}
	for _, family := range workload.Families(nil) {
		offer.ops[family] = slices.DeleteFunc(spec.Ops(), rules.lacks)
	}
	return s.addTensorFlow(rules, offer)
}

// An offer is what a subject can be asked.
type offer struct {
	ops   map[workload.Family][]spec.Op // the families that the suite is about, and the subject's ops in each
	plain bool                          // it takes integers, not tensors
}

// addTensorFlow adds the parts that hold a subject to TensorFlow's rules.
func (s *suite) addTensorFlow(rules Rules, o offer) error {
	s.judge = modelJudge{rules}

	var families, testable []workload.Family
	for _, family := range workload.Families(nil) {
		if ops, ok := o.ops[family]; ok {
			families = append(families, family)
			if slices.Contains(workload.Families(ops), family) {
				testable = append(testable, family)
			}
		}
	}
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
				s.addRacing(name, func(c workload.Chooser) script.Script { return workload.Racing(c, config) })
			default:
				var situations []workload.Situation
				if !slices.ContainsFunc(spec.Ops(), func(op spec.Op) bool { return o.lacks(family, op) }) {
					situations = workload.Deterministic(family, rules.Dialect)
				}
				s.addStepped(name, func(c workload.Chooser) script.Script { return workload.Stepped(c, config) }, situations)
			}
		}
	}
	return nil
}

// lacks reports whether op belongs to the family, and the subject lacks it there.
func (o offer) lacks(family workload.Family, op spec.Op) bool {
	return slices.Contains(familiesOf(op), family) && !slices.Contains(o.ops[family], op)
}

// familiesOf returns the families whose scripts use op.
func familiesOf(op spec.Op) []workload.Family {
	queues := []workload.Family{workload.FIFO, workload.PaddingFIFO, workload.Shuffle, workload.Priority}
	switch {
	case op.Makes() == spec.Queue:
		return slices.DeleteFunc(queues, func(f workload.Family) bool { return f.String() != string(op) })
	case op.On() == spec.Queue:
		return queues
	case op.Makes() == spec.Counter || op.On() == spec.Counter:
		return []workload.Family{workload.Counters}
	case op.Makes() != "" || op.On() != "":
		return []workload.Family{workload.Datasets}
	}
	return []workload.Family{workload.Optionals}
}

// FuzzSubject runs the stepped scripts of [TestSubject] as a fuzz target, with
// the fuzzer making the choices. It adds seeds and calls f.Fuzz. Every input
// gives a script, however short it is. Rules.Ops can narrow it to one family.
func FuzzSubject(f *testing.F, newSubject func(spec.Dialect) spec.Subject, rules Rules, options Options) {
	f.Helper()
	s, err := newSuite(options, func(s *suite) error {
		s.newSubject, s.judge = newSubject, modelJudge{rules}
		if len(workload.Families(rules.Ops)) == 0 {
			return errors.New("Rules.Ops make up no family of ops, so nothing can be tested")
		}
		return rules.validate()
	})
	if err != nil {
		f.Fatal("conformance: ", err)
	}
	random := s.randomness("fuzz")
	for range 20 {
		seed := make([]byte, 256)
		random.Read(seed)
		f.Add(seed)
	}

	config := workload.Config{Dialect: rules.Dialect, AnyOrder: rules.AnyOrder, Ops: rules.Ops, Seeded: true}
	generate := func(c workload.Chooser) script.Script { return workload.Stepped(c, config) }
	f.Fuzz(func(t *testing.T, input []byte) {
		draw(t, widen(input), generate, 1, func(in bubble, sc script.Script) bool {
			sc.Name = "fuzz"
			var count tally
			err := s.try(t, in, sc, &count)
			if found, ok := errors.AsType[*finding](err); ok {
				s.shrink(t, found)
				s.report(t, found, "") // go test prints the command
			} else if err != nil || count.legal == 0 {
				t.Errorf("no verdict: %v", err)
			}
			return false
		})
	})
}
