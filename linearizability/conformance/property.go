package conformance

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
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
// options do not. An undecided history is skipped, which rapid does not count, and
// too many of them fail the property as they do a suite.
//
// rapid also draws and shrinks each step's switches between goroutines, which take
// effect under sluice test. A check there goes on to other schedules of its script.
// Under go test a race need not come out the same twice. So a short script in which
// calls race is run several times, and one that has failed once stays failed for this
// property.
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
	count tally

	choices []byte // those behind the script under way
	verdict error  // that every further check gets

	// From the first failure on, rapid is shrinking. It must get the same answer each
	// time that it asks, so the trials are kept, by their choices.
	tried map[string]harness.Trial
	hung  bool
}

func newProperty(options Options, build builder) func(*rapid.T) {
	var mu sync.Mutex
	var p property
	return func(t *rapid.T) {
		mu.Lock()
		defer mu.Unlock()
		bubble := func(f func()) { rapid.SyncTest(t, func(*rapid.T) { f() }) }
		if p.suite == nil && p.verdict == nil {
			p.verdict = p.setUp(t, bubble, options, build)
		}
		if errors.Is(p.verdict, errSkipped) {
			return
		} else if p.verdict != nil {
			t.Fatal(advise(p.verdict))
		}
		p.runIn(bubble)
		if flags.Schedule == "" {
			p.check(t, p.try(t, p.draw(t)))
		} else if p.count.failure != nil {
			p.check(t, *p.count.failure)
		}
	}
}

func (p *property) setUp(t *rapid.T, bubble func(func()), options Options, build builder) error {
	s, err := newSuite(bubble, options, build)
	if err != nil {
		return fmt.Errorf("conformance: %w", err)
	} else if len(s.generators) == 0 {
		return errors.New("conformance: the subject's ops make up no family, so nothing can be tested")
	}
	switch p.suite, s.test = s, t.Name(); {
	case flags.Schedule != "":
		p.count, err = s.replayNamed(t.Context())
		return err
	case flags.Exhaustive > 0:
		return unanswered("-sluice.exhaustive: a property has no small scripts, as a suite has")
	case !s.controllable():
		return s.checkFailFiles()
	}
	return nil
}

// check fails t if the trial has failed.
func (p *property) check(t *rapid.T, trial harness.Trial) {
	if !trial.Failed() {
		return
	}
	t.Logf("%#v", label(func() string {
		trial := p.underControl(t.Context(), trial)
		if trial.Schedule == nil {
			return p.Describe(t.Context(), p.Cut(t.Context(), trial)) + p.advice(trial)
		}
		p.control("report")
		shrunk := p.ShrinkSchedule(t.Context(), trial)
		return p.Describe(t.Context(), shrunk) + p.advice(shrunk) + p.schedulerMark(shrunk)
	}))
	if trial.Verdict == linearizability.Illegal {
		t.Fatal("the history is illegal")
	}
	t.Fatal(trial.Fault)
}

// How many schedules a script gets in a check, counting the one that rapid has drawn.
const steppedSchedules, racingSchedules = 2, 25

// run runs s until it fails, under the scheduler and then without it, and returns the last
// trial. A script that is likely to fail gets as many runs as the harness gives one in shrinking.
func (p *property) run(t *rapid.T, s script.Script, likelyToFail bool) (trial harness.Trial) {
	var count tally
	try := func(s script.Script, tries int) {
		if likelyToFail {
			tries = p.Tries(s)
		}
		p.verdict = p.Repeat(t.Context(), s, tries, 0, func(last harness.Trial) bool {
			trial = last
			return count.add(trial)
		})
		if p.verdict != nil {
			t.Fatal(advise(p.verdict))
		}
	}
	if p.controllable() {
		p.control(string(p.choices)) // so that the same draws get the same schedules
		if s.Stepped() {
			try(s, steppedSchedules)
		} else {
			try(s, racingSchedules)
		}
		s.Scheduled, p.needsScheduler = false, p.needsScheduler || count.Needed
	}
	// rapid may end with a race for a bug that needs none. In a serial order it fails every time.
	var serial []script.Script
	if likelyToFail && !s.Stepped() {
		serial = slices.DeleteFunc(s.Serial(), func(s script.Script) bool { return !p.Admits(s) })
	}
	p.uncontrol()
	for _, s := range append(serial, s) {
		if p.runsUncontrolled() && !trial.Failed() {
			try(s, 1)
		}
	}
	if err := p.record(&count); err != nil {
		t.Fatal(err)
	}
	p.hung, p.count.Lost = trial.Hung(), p.count.Lost+count.Lost
	return trial
}

// try returns a trial of s that fails, if it can get one.
func (p *property) try(t *rapid.T, s script.Script) harness.Trial {
	key := string(p.choices)
	if trial, known := p.tried[key]; known {
		return trial
	} else if p.hung && p.tried != nil {
		t.Skip("a call of an earlier script still hangs")
	} else if p.tried != nil {
		p.tried[key] = p.run(t, s, true)
		return p.tried[key]
	}

	// A short script may be from a fail file, and should then fail again.
	trial := p.run(t, s, s.Calls() <= 10)
	if trial.Failed() {
		p.tried = map[string]harness.Trial{key: trial}
		return trial
	}
	trial.Lost = false // which run has counted
	p.count.Count(trial)
	if p.verdict = p.count.Hopeless(p.count.Legal); p.verdict != nil {
		t.Fatal(p.verdict)
	} else if trial.Verdict == linearizability.Undecided {
		t.Skip("undecided: ", trial.Reason)
	}
	return trial
}

// draw has rapid draw a script, with one logged draw for each step.
func (p *property) draw(t *rapid.T) script.Script {
	var b workload.Builder
	p.choices = p.choices[:0]
	p.logged(t, "start", func(c workload.Chooser) []script.Step {
		b = p.generators[c.Intn(len(p.generators))].Build(c)
		return b.Script.Steps()
	})
	add := func(racing bool) func(*rapid.T) {
		return func(t *rapid.T) {
			p.choices = strconv.AppendBool(p.choices, racing)
			p.logged(t, "step", func(c workload.Chooser) []script.Step {
				step := b.Add(c, racing)
				step.Switches = drawSwitches(c)
				return []script.Step{*step}
			})
		}
	}
	t.Repeat(map[string]func(*rapid.T){"alone": add(false), "racing": add(true)})

	// The draws are the same with and without the scheduler, so a fail file serves both.
	s := b.Script
	t.Logf("the script has %d calls", s.Calls())
	s.Name, s.Scheduled = "rapid", true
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
		steps := f(func(n int) (choice int) {
			if n > 1 || !drawn { // rapid insists on one draw
				choice, drawn = rapid.IntRange(0, n-1).Draw(t, ""), true
			}
			p.choices = binary.AppendUvarint(p.choices, uint64(choice))
			return choice
		})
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
		if len(step.Switches) > 0 && p.controllable() {
			texts[i] += fmt.Sprintf(", switching %+v", step.Switches)
		}
	}
	return strings.Join(texts, "; ")
}
