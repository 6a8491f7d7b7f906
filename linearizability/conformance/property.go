package conformance

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/driving/harness"
	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/linearizability/internal/driving/workload"
	"github.com/sluice/sluice/linearizability/internal/reporting/table"
	"github.com/sluice/sluice/spec"
)

// SubjectProperty returns [TestSubject] as a property, for [rapid.Check] and
// [rapid.MakeFuzz].
//
// rapid draws a script step by step: each call, cancel and close, and which of
// them race. The script is run, and porcupine holds its history against the
// model. If that fails, rapid shrinks the script, and the property logs the
// history. rapid's flags and fail files apply, and Seed, Runs and Dir of the
// options do not. An undecided history is skipped, which rapid does not count.
//
// Under sluice test, rapid draws and shrinks each step's switches between
// goroutines too. Otherwise a race need not come out the same twice. So a
// script in which calls race is run several times, and one that has failed once
// stays failed for this property.
func SubjectProperty(newSubject func(spec.Dialect) spec.Subject, rules Rules, options Options) func(*rapid.T) {
	return newProperty(options, subjectSuite(newSubject, rules))
}

// BatchQueueProperty is to [TestBatchQueue] what [SubjectProperty] is to [TestSubject].
func BatchQueueProperty(newQueue func(BatchConfig) BatchQueue, rules Rules, options Options) func(*rapid.T) {
	return newProperty(options, batchSuite(newQueue, rules))
}

// QueueProperty is to [TestQueue] what [SubjectProperty] is to [TestSubject].
func QueueProperty(newQueue func(capacity int) Queue, promises Promises, options Options) func(*rapid.T) {
	return newProperty(options, queueSuite(newQueue, promises))
}

// ObjectProperty is to [TestObject] what [SubjectProperty] is to [TestSubject].
func ObjectProperty[S any](model blocking.Model[S], newObject func(size int) Object, options Options) func(*rapid.T) {
	return newProperty(options, objectSuite(model, newObject))
}

type property struct {
	*suite

	choices []byte // those behind the script under way

	// From the first failure on, rapid is shrinking.
	tried map[string]harness.Trial // by choices
	tries int                      // for a script that may fail only now and then
	hung  bool
}

func newProperty(options Options, build builder) func(*rapid.T) {
	var mu sync.Mutex
	var p property
	return func(t *rapid.T) {
		mu.Lock()
		defer mu.Unlock()
		bubble := func(f func()) { rapid.SyncTest(t, func(*rapid.T) { f() }) }
		if p.suite == nil {
			s, err := newSuite(bubble, options, build)
			if err == nil && len(s.generators) == 0 {
				err = errors.New("the subject's ops make up no family, so nothing can be tested")
			}
			if err != nil {
				t.Fatal("conformance: ", err)
			}
			if contract, ok := s.Contract.(harness.TensorFlow); ok {
				contract.Search = true
				s.Contract = contract
			}
			s.control("rapid")
			p.suite = s
		}
		p.runIn(bubble)
		if trial := p.try(t, p.draw(t)); trial.Failed() {
			t.Logf("%#v", label(func() string { return p.Describe(t.Context(), p.Cut(t.Context(), trial)) + p.advice(trial) }))
			if trial.Verdict == linearizability.Illegal {
				t.Fatal("the history is illegal")
			}
			t.Fatal(trial.Fault)
		}
	}
}

// try returns a trial of s that fails, if it can get one.
func (p *property) try(t *rapid.T, s script.Script) (trial harness.Trial) {
	run := func(tries int) (taken int) {
		for trial = (harness.Trial{}); taken < tries && !trial.Failed(); taken++ {
			var err error
			if trial, err = p.Try(t.Context(), s); err != nil {
				t.Fatal(advise(err))
			}
		}
		p.hung = trial.Hung()
		return taken
	}
	if p.tried != nil {
		key := string(p.choices)
		var known bool
		if trial, known = p.tried[key]; !known && p.hung {
			t.Skip("a call of an earlier script still hangs")
		} else if !known {
			run(min(p.tries, p.Tries(s)))
			p.tried[key] = trial
		}
		return trial
	}

	// A short script may be from a fail file, and should then fail again.
	if s.Calls() <= 10 {
		run(p.Tries(s))
	} else {
		run(1)
	}
	if first := trial; first.Failed() {
		// How soon it fails again shows how many tries a smaller script deserves.
		p.tried, p.tries = map[string]harness.Trial{string(p.choices): first}, 1
		for i := 0; i < 4 && !p.hung; i++ {
			p.tries += 2 * (run(p.Tries(s)) - 1)
		}
		return first
	}
	if trial.Verdict == linearizability.Undecided {
		t.Skip("undecided: ", trial.Reason)
	}
	return trial
}

// draw has rapid draw a script, with one logged draw for each step.
func (p *property) draw(t *rapid.T) script.Script {
	var b workload.Builder
	var switches [][]script.Switch // for each step
	p.choices = p.choices[:0]
	p.logged(t, "start", func(c workload.Chooser) []script.Step {
		b = p.generators[c.Intn(len(p.generators))].Build(c)
		switches = make([][]script.Switch, len(b.Script().Steps()))
		return b.Script().Steps()
	})
	add := func(racing bool) func(*rapid.T) {
		return func(t *rapid.T) {
			p.choices = strconv.AppendBool(p.choices, racing)
			p.logged(t, "step", func(c workload.Chooser) []script.Step {
				step := b.Add(c, racing)
				if p.Schedules != nil && (step.Cancel != 0 || step.Call.ID != 0) {
					step.Switches = drawSwitches(c)
					switches = append(switches, step.Switches)
				}
				return []script.Step{step}
			})
		}
	}
	t.Repeat(map[string]func(*rapid.T){"alone": add(false), "racing": add(true)})

	s := b.Script()
	if p.Schedules != nil {
		s = s.WithSwitches(func(step int) []script.Switch { return switches[step] })
	}
	t.Logf("the script has %d calls", s.Calls())
	s.Name = "rapid"
	return s
}

// drawSwitches draws where a step's goroutine gives way, and to whom. It always
// makes as many choices, so that the later ones keep their places.
func drawSwitches(c workload.Chooser) (switches []script.Switch) {
	at := -1
	for range 3 {
		if gap, to := c.Intn(10), 1+c.Intn(3); gap > 0 {
			at += gap
			switches = append(switches, script.Switch{At: at, To: to})
		}
	}
	return switches
}

// logged makes the choices of f one draw, which rapid logs as the steps that f returns.
func (p *property) logged(t *rapid.T, name string, f func(workload.Chooser) []script.Step) {
	rapid.Custom(func(t *rapid.T) label {
		drawn := false
		steps := f(workload.ChooserFunc(func(n int) (choice int) {
			if n > 1 || !drawn { // rapid insists on one draw
				choice, drawn = rapid.IntRange(0, n-1).Draw(t, ""), true
			}
			p.choices = binary.AppendUvarint(p.choices, uint64(choice))
			return choice
		}))
		return func() string { return p.list(steps) }
	}).Draw(t, name)
}

// A label is text that is made only if rapid logs it.
type label func() string

func (l label) GoString() string { return l() }

func (p *property) list(steps []script.Step) string {
	texts := make([]string, len(steps))
	for i, step := range steps {
		if texts[i] = fmt.Sprintf("cancel #%d", step.Cancel); step.Cancel < 0 {
			texts[i] = fmt.Sprintf("cancel parked call %d, counting from the oldest", -step.Cancel)
		} else if step.Cancel == 0 && step.Call.ID == 0 {
			texts[i] = "nothing to cancel"
		} else if step.Cancel == 0 {
			texts[i] = table.CallText(step.Event(), false)
		}
		if step.After > 0 {
			texts[i] += fmt.Sprint(", after ", step.After)
		}
		if step.Timeout > 0 {
			texts[i] += ", with a deadline"
		}
		if step.Client > 0 && len(steps) == 1 && step.Call.ID != 1 {
			texts[i] += fmt.Sprintf(", by client %d of the same burst", step.Client)
		}
		if len(step.Switches) > 0 {
			texts[i] += fmt.Sprintf(", switching %+v", step.Switches)
		}
	}
	return strings.Join(texts, "; ")
}
