package bubble

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/sluice/sluice/linearizability/schedule"
	"github.com/sluice/sluice/linearizability/schedule/internal/protocol"
	"github.com/sluice/sluice/linearizability/schedule/testrun"
)

// This file runs a bubble once.

// A run has one of the scheduler's endings, or one of these.
const (
	passed                   = schedule.Finished
	skipped  schedule.Ending = "the test is skipped"
	asserted schedule.Ending = "the test fails"
	raced    schedule.Ending = "the test has a data race"
	panicked schedule.Ending = "the test panics"
	refused  schedule.Ending = "no bubble can be made"

	// This is the runtime's own text, which a test may match on.
	leaked schedule.Ending = "deadlock: main bubble goroutine has exited but blocked goroutines remain"
)

// An outcome is what a run has shown.
type outcome struct {
	result   schedule.Ending
	seed     uint64
	switches []schedule.Switch
	steps    int
	released bool     // Go's own scheduler has had the end of it
	stalled  bool     // and that was because a step did not end
	logs     string   // with what it has printed
	panic    string   // its value and stack
	left     []string // packages without points that have synchronised

	story, locks, goroutines func() string // each may be nil
}

func (o *outcome) failed() bool { return o.result != passed && o.result != skipped }

// A runner is what the runs of one bubble have in common.
type runner struct {
	loops schedule.Loops
	timer *time.Timer

	// The most that a run which has passed has taken.
	steps int
	time  time.Duration

	hangs atomic.Bool // a run has been left to go on for long, and has not ended
}

const (
	// A step that takes this long may wait for what a stopped goroutine has to do, in a
	// system call or by spinning on a plain variable.
	stallTime = 3 * time.Second
	// A run is released after so many steps. One that then goes on for patience, or for far
	// longer than any that has passed, is taken never to end.
	fewSteps, manySteps = 100_000, 1 << 20
	patience            = 5 * time.Second
	farLonger           = 50
	// A timeout is counted in ticks, so that a process which is suspended uses up only one.
	tick = 100 * time.Millisecond
)

// A run is one under way.
type run struct {
	*bubble
	standIn   *testing.T
	scheduler atomic.Pointer[schedule.Scheduler]
	quiet     atomic.Int32 // ticks since it has last been seen to go on
	suspect   atomic.Pointer[outcome]

	mu    sync.Mutex
	inner *testing.T // that the body is given
	panic string
}

// run runs the body under a strategy, or with nil under Go's own scheduler.
func (b *bubble) run(strategy schedule.Strategy, seed uint64) *outcome {
	r := &run{bubble: b, standIn: b.StandIn(b.t)}
	start, ended := time.Now(), make(chan *outcome, 1)
	go func() {
		o := &outcome{result: refused}
		defer func() {
			// The runtime panics if goroutines are left.
			if recover() != nil && !o.failed() {
				o.result = leaked
			}
			ended <- o
		}()
		protocol.Link.Run(func() { o = r.control(strategy, seed) })
	}()
	o := r.watch(ended, strategy == nil)
	if len(o.left) > 0 {
		b.summary.Add(testrun.Summary{Left: o.left})
	}
	if o.seed = seed; o.result == passed && !o.released {
		b.steps, b.time = max(b.steps, o.steps), max(b.time, time.Since(start))
	}
	return o
}

// watch waits for a run to end, and steps in if it stalls or hangs.
func (r *run) watch(ended <-chan *outcome, free bool) *outcome {
	limit, stalled := patience, false
	if r.time > 0 {
		limit = max(time.Second, farLonger*r.time)
	}
	for waited := time.Duration(0); ; {
		r.timer.Reset(tick)
		select {
		case o := <-ended:
			o.stalled = stalled
			return o
		case <-r.timer.C:
		}
		s, suspect := r.scheduler.Load(), r.suspect.Load()
		switch {
		case s == nil || stalled: // which may then hang, as under go test
		case free || suspect != nil:
			if waited += tick; waited > limit {
				s.Abandon()
				if r.hangs.Store(true); suspect == nil {
					suspect = &outcome{result: schedule.OutOfSteps, released: true}
				}
				return suspect
			}
		case time.Duration(r.quiet.Add(1))*tick > stallTime:
			stalled = true
			s.Release()
		}
	}
}

// control is the first goroutine of the bubble.
func (r *run) control(strategy schedule.Strategy, seed uint64) *outcome {
	s := schedule.Start(schedule.Config{
		Strategy: strategy, Seed: seed, Loops: &r.loops, Wait: protocol.Link.Wait, Alive: r.alive,
		Panicked: r.panicked, Print: func(text []byte) { r.standIn.Output().Write(text) },
		Name: func(int) string { return "a cleanup" },
	})
	if r.scheduler.Store(s); strategy == nil {
		s.Release()
	}
	test := &schedule.Test{Main: func() { r.Test(r.standIn, r.body) }, Steps: manySteps, Laps: manySteps / 16}
	if r.steps > 0 {
		test.Steps = min(max(farLonger*r.steps, fewSteps), 2*manySteps)
		test.Patience = max(stallTime, farLonger*r.time)
	}
	if r.hangs.Load() {
		test.Steps, test.Laps = min(test.Steps, fewSteps), 16
	}
	ending := s.Test(test)
	o := r.conclude(s, ending)
	if (o.result == schedule.Spinning || o.result == schedule.OutOfSteps) && !r.hangs.Load() {
		// Only running on can tell a long loop from an endless one.
		r.suspect.Store(o)
		s.Release()
		ending = s.Test(test)
		o = r.conclude(s, ending)
	}
	if s.Stop(); ending != schedule.Finished && !o.released {
		r.tidyUp(s)
	}
	if o.failed() && !o.released {
		s.BreakLocks()
	}
	s.Abandon()
	return o
}

func (r *run) alive() {
	if r.quiet.Load() != 0 {
		r.quiet.Store(0)
	}
}

// body is the test's own goroutine.
func (r *run) body(t *testing.T) {
	schedule.StandIn(unsafe.Pointer(t))
	r.inner = t
	r.f(t)
}

func (r *run) panicked(value any, stack []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, fatal := value.(schedule.Fatal); r.panic == "" && fatal {
		r.panic = printable(fmt.Sprint(value)) + "\n" + ownFrames(string(stack))
	} else if r.panic == "" {
		r.panic = "panic: " + printable(fmt.Sprint(value)) + "\n" + ownFrames(string(stack))
	}
}

// conclude says what a run that has come to a halt has shown.
func (r *run) conclude(s *schedule.Scheduler, ending schedule.Ending) *outcome {
	o := &outcome{switches: s.Switches(), steps: s.Steps(), released: s.Released(), panic: r.panic, left: s.Left()}
	var remaining func() string
	if !o.released {
		o.story, o.locks, remaining = s.Story, s.LockWaits(), s.Remaining()
	}
	logs, failed := r.Output(r.standIn)
	o.logs = strings.ReplaceAll(strings.TrimPrefix(logs, indent), "\n"+indent, "\n")
	switch {
	case strings.Contains(logs, "race detected during execution of test"):
		o.result = raced
	case o.panic != "":
		o.result = panicked
	case failed:
		o.result = asserted
	case ending != schedule.Finished || remaining != nil:
		o.result, o.goroutines = cmp.Or(ending, leaked), remaining
	case r.inner != nil && r.inner.Skipped():
		o.result = skipped
	}
	return o
}

// indent is what package testing puts before each line of a log.
const indent = "    "

// tidyUp runs the cleanups of a test that is stuck, since they may restore what later runs need.
func (r *run) tidyUp(s *schedule.Scheduler) {
	if r.inner != nil {
		s.Go(-1, func(*schedule.Thread) { r.CleanUp(r.inner) })
		s.Test(&schedule.Test{Steps: s.Steps() + 1000, Patience: tick})
	}
}
