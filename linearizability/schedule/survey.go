package schedule

import "math/rand/v2"

// A Survey samples schedules of one program, and learns from each where it can be preempted.
//
// Half of its samples are those of [Sample]. The others are PCT with one to three change
// points, which are drawn by site and not by step. So a window behind a thousand uneventful
// steps is as likely to be tried as any other.
type Survey struct {
	spots  []*spot
	shared []*spot // those whose object more than one thread has used
	bySite map[window]*spot

	// Of the run under way.
	run   int
	users map[uintptr]use
	aims  []aim
}

// A spot is a point before or after the operation of a site.
type spot struct {
	most, passes int // how often it has been passed: in any one run, and in the last
	run          int // which that was
	shared       bool
}

// A use is the first of an object.
type use struct {
	thread *Thread
	spot   *spot
}

// An aim drops the thread that makes the given pass through a spot, or with 0 every thread.
type aim struct {
	spot *spot
	pass int
}

// Sample returns the strategy for the next run.
func (v *Survey) Sample(r *rand.Rand) Strategy {
	if v.bySite == nil {
		v.bySite, v.users = map[window]*spot{}, map[uintptr]use{}
	}
	clear(v.users)
	v.run, v.aims = v.run+1, v.aims[:0]
	if len(v.spots) == 0 || r.IntN(2) == 0 {
		s := sample(r)
		s.learner = v
		return s
	}
	for range 1 + r.IntN(3) {
		from := v.spots
		if len(v.shared) > 0 && r.IntN(4) > 0 {
			from = v.shared
		}
		at := from[r.IntN(len(from))]
		// A loop's first and last rounds are the likeliest to differ from the rest.
		pass := [...]int{0, 1, at.most, 1 + r.IntN(at.most), 1 + r.IntN(at.most)}[r.IntN(5)]
		v.aims = append(v.aims, aim{at, pass})
	}
	return &sampler{Rand: r, dropOneIn: 1, minor: true, inLoops: true, learner: v, survey: v}
}

func (v *Survey) spotOf(t *Thread) *spot { return v.bySite[window{site: t.at.site, after: t.at.after}] }

// learn notes that the thread which has run last has stopped at a point.
func (v *Survey) learn(t *Thread) {
	here := v.spotOf(t)
	if here == nil {
		here = new(spot)
		v.bySite[window{site: t.at.site, after: t.at.after}], v.spots = here, append(v.spots, here)
	}
	if here.run != v.run {
		here.run, here.passes = v.run, 0
	}
	here.passes++
	here.most = max(here.most, here.passes)
	if minor(t) {
		return
	}
	for _, a := range t.touches {
		if first, used := v.users[a.object]; !used {
			v.users[a.object] = use{t, here}
		} else if first.thread != t {
			v.share(first.spot)
			v.share(here)
			v.users[a.object] = use{nil, here}
		}
	}
}

func (v *Survey) share(s *spot) {
	if !s.shared {
		s.shared, v.shared = true, append(v.shared, s)
	}
}

// drops reports whether t, which is the default, loses its priority where it has stopped.
func (v *Survey) drops(t *Thread) bool {
	here := v.spotOf(t)
	for _, a := range v.aims {
		if a.spot == here && (a.pass == 0 || a.pass == here.passes) && t == t.scheduler.current {
			return true
		}
	}
	return false
}
