package schedule

import (
	"slices"

	"github.com/sluice/sluice/linearizability/schedule/internal/protocol"
)

// A thread repeats itself when it comes to a site again, and no other thread has done
// anything new in between. It may be waiting for another, or working through a long
// loop whose counter no point shows. Only running the loop tells which:
//
//  1. For the first interleavedRepeats, its points are like any others.
//  2. It then runs on alone, until it reaches a new site or has made maxRepeats.
//  3. It is then spinning: it goes round twice more whenever another thread has taken
//     a step or time has passed, and otherwise counts as blocked.
const (
	interleavedRepeats = 128
	maxRepeats         = 1 << 20
	// A repeat in which the thread blocks takes about this many times as long.
	blockingWeight = 16
)

// Loops remembers the sites of loops that have been seen to spin, with the number of
// points in a round. A thread that repeats itself there skips the long second stage.
// It serves one scheduler at a time.
type Loops struct{ periods map[*site]int }

// progress is what a scheduler knows of how the run gets on.
type progress struct {
	tasks   int  // how often one has begun or ended
	novelty int  // how often a thread has done something new, or time has passed
	steps   int  // how often a thread that does not spin has done more than read, or time has passed
	escapes int  // how often a thread has stopped spinning
	lapping bool // spinning threads are given further rounds, with no decisions
}

// A repetition is what a scheduler knows of a thread's loops.
type repetition struct {
	visits  []visit // the sites of its task so far
	points  int     // how many it has passed
	repeats int
	novelty int // the scheduler's, when repeats was last 0
	period  int // the most points between two visits to one site
	fresh   bool
	echo    bool // a thread that repeats itself has started this one, which so does nothing new

	home      *site // where it waits if it spins: a site at which it holds fewest locks
	homeHolds int
	spinning  bool
	spinEcho  bool // a spinning thread has started this one
	budget    int  // of points, until a spinning thread counts as blocked
	steps     int  // the scheduler's, when it last got a budget
}

type visit struct {
	site *site
	last int
}

func (t *Thread) inherit(parent *Thread) {
	t.echo, t.spinEcho = parent.repeats > 0, parent.spinning
}

func (s *Scheduler) began(t *Thread) {
	t.repetition = repetition{visits: t.visits[:0]}
	s.tasks++
	s.Alive()
}

func (s *Scheduler) ended(t *Thread) {
	if t.helper == 0 {
		s.tasks++
	}
	if !t.spinEcho {
		s.steps++
	}
}

func (s *Scheduler) timePassed() { s.novelty, s.steps = s.novelty+1, s.steps+1 }

// blocked charges a thread for an operation in which it has blocked.
func (t *Thread) blocked() {
	if t.repeats > t.scheduler.interleaved {
		t.repeats += blockingWeight
	}
}

// visit notes that t has stopped before an operation.
func (s *Scheduler) visit(t *Thread) {
	here := t.at.site
	if t.at.after || here == nil {
		return
	}
	t.points++
	i := slices.IndexFunc(t.visits, func(v visit) bool { return v.site == here })
	if t.fresh = i < 0; t.fresh {
		if t.spinning {
			s.escapes++
		}
		t.visits = append(t.visits, visit{here, t.points})
		t.repeats, t.period, t.spinning, t.home = 0, 0, false, nil
		return
	}
	gap := t.points - t.visits[i].last
	if t.visits[i].last = t.points; t.spinning {
		t.budget--
		return
	}
	if t.novelty != s.novelty {
		t.novelty, t.repeats, t.period, t.home = s.novelty, 0, 0, nil
	}
	if t.repeats++; t.repeats <= s.interleaved {
		return
	}
	if t.period = max(t.period, min(gap, t.repeats)); t.home == nil || t.holds < t.homeHolds {
		t.home, t.homeHolds = here, t.holds
	}
	if t.points%1024 == 0 {
		s.Alive()
	}
	period, known := s.Loops.periods[here]
	if t.repeats >= maxRepeats || known && t.repeats >= s.interleaved+2*period {
		s.startSpinning(t, max(period, t.period))
	}
}

// startSpinning forgets the sites outside t's loop, so that it is seen to leave that.
func (s *Scheduler) startSpinning(t *Thread, period int) {
	t.visits = slices.DeleteFunc(t.visits, func(v visit) bool { return v.last < t.points-period })
	t.spinning, t.period, t.budget, t.steps = true, period, 0, s.steps
	if s.Loops.periods == nil {
		s.Loops.periods = map[*site]int{}
	}
	for _, v := range t.visits {
		s.Loops.periods[v.site] = period
	}
}

// stepped notes that t goes on from its point.
func (s *Scheduler) stepped(t *Thread) {
	reads := t.at.op == protocol.OpRead || t.at.op == protocol.OpContext || t.at.op == protocol.OpNow || t.at.op == protocol.OpYield
	if reads || t.spinning || t.spinEcho {
		return
	}
	if s.steps++; t.fresh && !t.echo || t.at.site == nil {
		s.novelty++
		t.novelty = s.novelty
	}
}

// unpreemptible reports whether t is in the second stage.
func (t *Thread) unpreemptible() bool { return t.repeats > t.scheduler.interleaved && !t.spinning }

// exhausted reports whether t spins, and has had its rounds since anything changed.
func (s *Scheduler) exhausted(t *Thread) bool {
	if !t.spinning {
		return false
	} else if t.steps != s.steps {
		t.steps, t.budget = s.steps, 2*t.period
	}
	return t.budget <= 0 && !t.at.after && !t.at.silent && (t.at.site == t.home || t.budget < -t.period)
}

// lap lets the spinning threads go round, in turn and n times, in case they pass work
// to each other or count their rounds. It reports whether one has got anywhere.
func (s *Scheduler) lap(n int) bool {
	s.lapping = true
	defer func() { s.lapping = false }()
	for escapes, tasks := s.escapes, s.tasks; n > 0 && s.Spinner() != nil && s.controls() && (s.limit == 0 || len(s.trace) < s.limit); n-- {
		s.steps++
		s.Alive()
		if s.run(); s.escapes != escapes || s.tasks != tasks {
			return true
		}
	}
	return false
}

// Spinner returns a thread that spins, or nil if there is none.
func (s *Scheduler) Spinner() *Thread {
	if i := slices.IndexFunc(s.stopped, func(t *Thread) bool { return t.spinning && t.awaited() == nil }); i >= 0 {
		return s.stopped[i]
	}
	return nil
}

// String says which thread this is, and where it has stopped.
func (t *Thread) String() string { return t.scheduler.name(t, t.task) + ", in " + t.at.String() }
