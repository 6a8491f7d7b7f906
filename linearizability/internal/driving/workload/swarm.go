package workload

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice/sluice/linearizability/internal/driving/script"
	"github.com/sluice/sluice/spec"
)

// Swarm testing (Groce et al., 2012): no one mix of calls finds every bug, because
// what one bug needs is what keeps another from showing. So each script first
// draws its own mix. It then wanders between levels, which are drawn too: empty,
// full, somewhere between, or beyond either end, where calls are parked.

// A move is an op as a swarm sees it.
type move struct {
	flow   int  // +1, -1 or 0, as in a blocking.Op
	waits  bool // it can be parked
	final  bool // it is made at most once, as Close is
	often  int  // how many times more often than usual it is made, if not 0
	weight int  // in this script's mix

	step func() script.Step // draws a call
}

// A mix is what one script draws before it draws any step. A zero turns odds off.
type mix struct {
	wide           bool
	length         int // steps, roughly
	crowd          int // how many calls park
	clients, run   int // in a burst: at most these many clients, with these many steps each
	maxBurst       int // and at most these many steps in all
	balanceOneIn   int // how often a burst has as many calls that fill as calls that empty
	cancelOneIn    int
	atOnce         int // how many parked calls are cancelled in one burst
	detourOneIn    int // how often a step goes against the way to a level
	timeoutOneIn   int
	jumpOneIn      int // how often the clock jumps
	cancelledOneIn int // how often a call starts already cancelled
	noFinalOneIn   int // how often a script has no final move
	afterFinal     int // the most steps or bursts that follow one
}

// A swarm is a script in the making.
type swarm struct {
	Chooser
	mix
	moves  []move
	size   int
	racing bool

	// follow, if set, sees each step as it is drawn. It may aim a cancel, and correct level.
	follow func(*script.Step)
	// conflict, if set, reports whether a call must wait until the burst of an earlier one has ended.
	// A cancel is the zero call.
	conflict func(earlier, later spec.Call) bool

	Script script.Script // so far
	steps  int
	level  int  // a guess: above size, or below 0, by the number of parked calls
	ended  bool // a final move has been made
}

// oneIn is true once in n times, and never for the simplest choice or for 0.
func (s *swarm) oneIn(n int) bool { return n > 0 && s.Intn(n) == n-1 }

// drawMix draws a mix for a short script on a small object, or for a wide one.
func (s *swarm) drawMix(wide bool) {
	s.mix = mix{
		wide: wide, maxBurst: maxRacingCalls, noFinalOneIn: 3, afterFinal: 3,
		length: 8 + s.Intn(24), crowd: pick(s, 2, 1, 2, 3), clients: pick(s, 2, 3, 3, 4), run: pick(s, 1, 1, 2, 3),
		balanceOneIn: pick(s, 0, 3, 1), cancelOneIn: pick(s, 0, 8, 4, 2), atOnce: pick(s, 1, 1, 2), detourOneIn: pick(s, 0, 0, 4),
		timeoutOneIn: pick(s, 0, 0, 0, 2), jumpOneIn: pick(s, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 12), cancelledOneIn: pick(s, 0, 0, 8),
	}
	if wide {
		s.length, s.crowd = pick(s, 60, 120, 250, 700), pick(s, 2, 5, 11, 36, 36)
		s.clients, s.run, s.atOnce = pick(s, 2, 3, 6), pick(s, 1, 3, 6), pick(s, 1, 3, s.crowd)
		s.cancelOneIn, s.detourOneIn, s.jumpOneIn = pick(s, 0, 16, 4), pick(s, 0, 8, 4), s.jumpOneIn*s.length/30
	}
	for i := range s.moves {
		s.moves[i].weight = pick(s, 2, 0, 1, 6)
		if s.moves[i].flow == 0 {
			s.moves[i].weight = pick(s, 0, 1, 2)
		}
		s.moves[i].weight *= max(s.moves[i].often, 1)
	}
	// Something must fill, and something must empty.
	for i, m := range s.moves {
		if m.flow != 0 && !slices.ContainsFunc(s.moves, func(n move) bool { return n.flow == m.flow && n.weight > 0 }) {
			s.moves[i].weight = 2
		}
	}
}

// bounded reports whether the calls that fill can be parked.
func (s *swarm) bounded() bool {
	return slices.ContainsFunc(s.moves, func(m move) bool { return m.flow > 0 && m.waits })
}

// wander adds the bursts of a whole script.
func (s *swarm) wander() {
	top := s.size + s.crowd
	if !s.bounded() {
		s.size = max(s.length/pick(s, 2, 4, 8), 1)
		top = s.size
	}
	level := func() int {
		if s.racing && !s.wide && !s.oneIn(3) { // races are at the ends, where calls may or may not park
			if s.bounded() && s.oneIn(2) {
				return s.size + pick(s, 0, 0, -1, s.crowd)
			}
			return -pick(s, 0, 0, -1, s.crowd)
		}
		return pick(s, 0, s.size, -s.crowd, top, -s.crowd, top, s.Intn(top+s.crowd+1)-s.crowd)
	}
	for s.steps < s.length {
		s.travel(level(), s.length)
		// Most of what can go wrong does so here.
		for stay := 1 + s.Intn(pick(s, 2, 4, max(s.length/4, 1))); stay > 0 && s.steps < s.length+s.crowd; stay-- {
			s.act(false)
		}
	}
	if slices.ContainsFunc(s.moves, func(m move) bool { return m.final }) && !s.oneIn(s.noFinalOneIn) {
		s.travel(level(), s.steps+s.length/4+3*s.crowd)
		s.act(true)
		for range s.Intn(s.afterFinal + 1) {
			s.act(false)
		}
	}
	// What is left comes out, so that an element that was lost or doubled shows. But
	// what is closed may also be abandoned.
	if drain := slices.IndexFunc(s.moves, func(m move) bool { return m.flow < 0 }); drain >= 0 && !(s.ended && s.oneIn(2)) {
		for range max(s.level, 0) + 2 {
			s.alone(s.moves[drain].step())
		}
	}
}

// travel adds steps until it reaches a level, or the script the given length.
func (s *swarm) travel(target, length int) {
	for s.level != target && s.steps < length {
		way := min(max(target-s.level, -1), 1)
		if s.oneIn(s.detourOneIn) {
			way = -way
		}
		before := s.level
		if s.racing && s.oneIn(8) {
			s.race(way, false)
		} else {
			s.alone(s.call(way, false))
		}
		if (target-before)*(target-s.level) < 0 {
			return // it has gone past
		}
	}
}

// parked is a guess at how many calls are, and at the way that would serve them.
func (s *swarm) parked() (n, way int) {
	switch {
	case s.level < 0:
		return -s.level, +1
	case s.level > s.size && s.bounded():
		return s.level - s.size, -1
	}
	return 0, 0
}

// act adds one step, or in a racing script mostly a burst.
func (s *swarm) act(final bool) {
	n, way := s.parked()
	if n <= s.crowd && !s.oneIn(2) {
		way = pick(s, 0, 0, +1, -1)
	}
	switch {
	case s.racing && !s.oneIn(6):
		s.race(way, final)
	case !final && s.cancels():
		s.alone(s.cancel())
	default:
		s.alone(s.call(way, final))
	}
}

// These bound a burst, which the checker may have to try in every order.
const (
	maxRacingCalls = 10 // on an object, or in a wide script
	maxBurstSteps  = 6  // otherwise, and in a built script
)

// race adds a burst whose calls lean the given way.
func (s *swarm) race(way int, final bool) {
	var b script.Burst
	start := s.steps
	drawn := func() int { return s.steps - start + len(b) } // a conflict ends b early
	clients, balanced := 1+s.Intn(s.clients), s.oneIn(s.balanceOneIn)
	if balanced {
		clients, way = clients+2, cmp.Or(way, +1)
	}
	const giveUp = 100 // a fuzzer's choices may never yield a second step
	for client := 1; drawn() < s.maxBurst && (client <= clients || drawn() < 2 && client < giveUp); client++ {
		if balanced {
			way = -way
		}
		for run := 1 + s.Intn(s.run); run > 0 && drawn() < s.maxBurst; run-- {
			var step script.Step
			switch {
			case len(b) > 0 && s.oneIn(2*s.cancelOneIn):
				step.Cancel = pick(s, b...).Call.ID // in flight
			case s.cancels():
				step = s.cancel()
				for range s.atOnce - 1 {
					other := s.cancel()
					other.Client = pick(s, client, maxRacingCalls+len(b))
					b = s.join(b, other)
				}
			case s.oneIn(4):
				step = s.call(0, false)
			default:
				step = s.call(way, false)
			}
			if step.Client = client; step.Cancel != 0 || step.Call.ID != 0 {
				b = s.join(b, step)
			}
		}
	}
	if final {
		step := s.call(0, true)
		step.Client = 1 + s.Intn(clients+1)
		b = s.join(b, step)
	}
	// On one processor, the order of the steps is the order of the race. Steps that
	// have been followed keep theirs, since later ones were drawn to fit it.
	for i := 0; i < len(b) && s.follow == nil; i++ {
		j := i - s.Intn(i+1)
		b[i], b[j] = b[j], b[i]
	}
	s.add(b...)
}

// join returns the burst under way with one more step. If that cannot be in it, the
// burst is added, and the step starts the next.
func (s *swarm) join(b script.Burst, step script.Step) script.Burst {
	if s.conflicts(b, step) {
		s.add(b...)
		b = nil
	}
	if s.follow != nil {
		s.follow(&step)
	}
	return append(b, step)
}

// conflicts reports whether a step must wait for the end of b, as it must if b makes its resource.
func (s *swarm) conflicts(b script.Burst, step script.Step) bool {
	return slices.ContainsFunc(b, func(earlier script.Step) bool {
		return slices.Contains(script.Needs(step.Call), earlier.Call.ID) || s.conflict != nil && s.conflict(earlier.Call, step.Call)
	})
}

// alone adds a step as a burst of its own.
func (s *swarm) alone(step script.Step) { s.add(s.join(nil, step)...) }

// add adds a burst, which the clock may jump before.
func (s *swarm) add(steps ...script.Step) {
	if s.oneIn(s.jumpOneIn) {
		steps[0].After = pick(s, 90*time.Second, 90*time.Second, 11*time.Minute, 61*time.Minute)
	}
	s.Script.Bursts, s.steps = append(s.Script.Bursts, steps), s.steps+len(steps)
}

// cancels draws whether to cancel a parked call. The guess that none is may be
// wrong, unless the steps are followed.
func (s *swarm) cancels() bool {
	if n, _ := s.parked(); n == 0 {
		return s.follow == nil && s.oneIn(4*s.cancelOneIn)
	}
	return s.oneIn(s.cancelOneIn)
}

func (s *swarm) cancel() script.Step {
	n, way := s.parked()
	s.level += way
	// The head has the most to lose, and the tail is the easiest to overlook.
	return script.Step{Cancel: -spec.ID(pick(s, 1, max(n, 1), 1+s.Intn(n+2)))}
}

// call returns a call that goes the given way if there is one, or a final one.
func (s *swarm) call(way int, final bool) script.Step {
	m := s.choose(func(m move) int {
		switch {
		case m.final != final:
			return 0
		case final:
			return 1
		case m.flow == way || way == 0:
			return 4 * m.weight
		case m.flow == 0:
			return m.weight
		}
		return 0
	})
	step := m.step()
	if step.Cancelled = s.oneIn(s.cancelledOneIn); m.waits && s.oneIn(s.timeoutOneIn) {
		step.Timeout = pick(s, script.LongTimeout, 1, 3)
	}
	switch after := s.level + m.flow; {
	case m.final:
		s.ended, s.level = true, max(s.level, 0)
	case step.Cancelled || s.ended && (m.flow > 0 || after < 0):
	case m.waits && step.Timeout != 1, m.flow < 0 && after >= 0, m.flow > 0 && (after <= s.size || !s.bounded()):
		s.level = after
	}
	return step
}

// choose picks a move by the given weights, or if all are 0, any that is not final.
func (s *swarm) choose(weight func(move) int) move {
	total := 0
	for _, m := range s.moves {
		total += weight(m)
	}
	if total == 0 {
		if usual := slices.DeleteFunc(slices.Clone(s.moves), func(m move) bool { return m.final }); len(usual) > 0 {
			return pick(s, usual...)
		}
		return pick(s, s.moves...)
	}
	n := s.Intn(total)
	return s.moves[slices.IndexFunc(s.moves, func(m move) bool { n -= weight(m); return n < 0 })]
}

// jumpsUntil is the last step of a built script before which the clock may jump.
// Later on dozens of calls may be parked, and if they poll, a jump takes seconds.
const jumpsUntil = 10

// A Builder serves a caller that decides for itself how long a script is and
// which steps race, as rapid does. The odds of a move do not depend on the steps
// before. So one can be deleted from a list of choices, and the later ones keep their meaning.
type Builder struct {
	*swarm
	opening int // how many of the bursts make the resources
}

// Add adds a step to the Script, and returns it in place. With racing, it joins the
// burst of the step before if it can. Its Client is 0 if it starts a burst.
func (s Builder) Add(c Chooser, racing bool) *script.Step {
	var step script.Step
	s.Chooser = c
	var last script.Burst
	if len(s.Script.Bursts) > s.opening {
		last = s.Script.Bursts[len(s.Script.Bursts)-1]
	}
	racing = racing && last != nil && len(last) < maxBurstSteps
	switch cancel := s.oneIn(5); {
	case cancel && racing && last[0].Cancel == 0 && s.oneIn(2):
		step.Cancel = last[0].Call.ID
	case cancel:
		step.Cancel = -spec.ID(1 + s.Intn(3))
	default:
		step = s.choose(func(m move) int { return max(m.often, 1) * (1 + 3*m.flow*m.flow) }).step()
		if step.Cancelled = s.oneIn(12); s.timeoutOneIn > 0 {
			step.Timeout = pick(s, append(make([]int, 2*s.timeoutOneIn-2), script.LongTimeout, 1)...)
		}
	}
	if racing && !s.conflicts(last, step) {
		step.Client = 1 + s.Intn(len(last)+1)
		s.Script.Bursts[len(s.Script.Bursts)-1] = s.join(last, step)
		return &s.Script.Bursts[len(s.Script.Bursts)-1][len(last)]
	}
	s.alone(step)
	added := &s.Script.Bursts[len(s.Script.Bursts)-1][0]
	if s.steps > jumpsUntil {
		added.After = 0
	}
	return added
}
