package schedule

import (
	"math/rand/v2"
	"strings"
)

// A Survey samples schedules of one program, and learns from each where it can be preempted.
//
// A third of its samples are those of [Sample]. The others are PCT with one to four change
// points, which are drawn by site and not by step. So a window behind a thousand uneventful
// steps is as likely to be tried as any other.
type Survey struct {
	spots  []*spot
	shared []*spot // those whose object more than one thread has used
	bySite []*spot // by twice its number, and one more if after

	// Of the run under way.
	run   int
	users map[uintptr]use
	aims  []aim
}

// A spot is a point before or after the operation of a site.
type spot struct {
	passes int // how often it has been passed in the last run that has reached it
	run    int // which that was
	shared bool
}

// A use is the first of an object.
type use struct {
	thread *Thread
	spot   *spot
}

// An aim drops the thread that makes the given pass through a spot, or with 0 every thread.
type aim struct {
	spot     *spot
	pass     int
	priority float64 // that the thread then has
}

// Sample returns the strategy for the next run.
func (v *Survey) Sample(r *rand.Rand) Strategy {
	// Which objects are shared is soon known, and costs time to find out.
	if v.users = nil; v.run < 16 || v.run%16 == 0 {
		v.users = map[uintptr]use{}
	}
	v.run, v.aims = v.run+1, v.aims[:0]
	if len(v.spots) == 0 || r.IntN(3) == 0 {
		s := sample(r)
		s.gathers = false // which is for tasks that begin together
		s.learner = v
		return s
	}
	for range [...]int{1, 2, 2, 3, 3, 4}[r.IntN(6)] {
		from := v.spots
		if len(v.shared) > 0 && r.IntN(8) > 0 {
			from = v.shared
		}
		at := from[r.IntN(len(from))]
		// A loop's first and last rounds are the likeliest to differ from the rest.
		pass := [...]int{0, 1, at.passes, 1 + r.IntN(at.passes), 1 + r.IntN(at.passes)}[r.IntN(5)]
		v.aims = append(v.aims, aim{at, pass, -1 - r.Float64()})
	}
	return &sampler{Rand: r, dropOneIn: 1, minor: true, inLoops: true, learner: v, survey: v}
}

func (v *Survey) spotOf(t *Thread) *spot {
	i := 2 * t.at.site.number
	if t.at.after {
		i++
	}
	if i >= len(v.bySite) {
		v.bySite = append(v.bySite, make([]*spot, 1+i-len(v.bySite))...)
	}
	if v.bySite[i] == nil {
		v.bySite[i] = &spot{passes: 1}
		v.spots = append(v.spots, v.bySite[i])
	}
	return v.bySite[i]
}

// learn notes that the thread which has run last has stopped at a point.
func (v *Survey) learn(t *Thread) {
	here := v.spotOf(t)
	if here.run != v.run {
		here.run, here.passes = v.run, 0
	}
	here.passes++
	// The order in which goroutines join a WaitGroup, or leave it, seldom matters.
	if minor(t) || v.users == nil || strings.HasPrefix(t.at.site.function, "sync.(*WaitGroup)") {
		return
	}
	// To stop before a thread's first operation is only to start it later.
	worth := here
	if t.points == 1 {
		worth = nil
	}
	for _, a := range t.touches {
		if first, used := v.users[a.object]; !used {
			v.users[a.object] = use{t, worth}
		} else if first.thread != t {
			v.share(first.spot)
			v.share(worth)
			v.users[a.object] = use{}
		}
	}
}

func (v *Survey) share(s *spot) {
	if s != nil && !s.shared {
		s.shared, v.shared = true, append(v.shared, s)
	}
}

// drop lowers the priority of t, which is the default, if it has stopped at a change point.
func (v *Survey) drop(t *Thread) {
	if t != t.scheduler.current || t.at.site == nil {
		return
	}
	here := v.spotOf(t)
	for _, a := range v.aims {
		if a.spot == here && (a.pass == 0 || a.pass == here.passes) {
			t.priority = a.priority - float64(here.passes-max(a.pass, 1)) // so that those which gather take turns
		}
	}
}
