package schedule

import (
	"slices"
	"time"
)

// A bubble's clock moves only when every goroutine is blocked, and to the bubble one
// that has stopped at a point is. So the scheduler decides when time passes.

type clock struct {
	ticker  Thread // stands for the clock among the options of a decision
	alarm   *time.Timer
	timers  []timer       // the earliest first; some may have been stopped
	lead    time.Duration // how much more time may pass while a thread is runnable
	stride  time.Duration // how much passes at once before a thread reads the clock
	pending time.Duration // how much would pass if the clock were chosen now
	skipped time.Duration // how much has passed while a thread was runnable
	wakes   int
}

type timer struct {
	at     time.Time
	period time.Duration // 0 unless it is a ticker
}

// stridesPerLead is how many reads of the clock can each see it move.
const stridesPerLead = 5

// A Rest says when threads count as idle.
type Rest struct {
	// Patience is how long no task must have begun or ended. That time counts only
	// while no thread is runnable.
	Patience time.Duration
	// Lead is how much time a strategy may let pass in all while a thread is runnable,
	// to fire a timer or before the clock is read.
	Lead time.Duration
	// Laps is how many more times spinning threads go round their loops at the end.
	Laps int
	// MaxWakes, unless it is 0, ends the rest early.
	MaxWakes int
}

// Rest runs the threads until they are idle. It returns how often the passing of time
// has woken one.
func (s *Scheduler) Rest(r Rest) (wakes int) {
	s.lead, s.stride = r.Lead, r.Lead/stridesPerLead
	defer func() { s.lead = 0 }()
	s.run()
	for left, tasks := r.Patience, s.tasks; r.MaxWakes == 0 || wakes < r.MaxWakes; {
		if left > 0 {
			before := s.wakes
			left -= s.sleep(left)
			s.run()
			wakes += s.wakes - before
		} else if !s.lap(r.Laps) {
			break
		}
		if s.tasks != tasks {
			left, tasks = r.Patience, s.tasks
		}
	}
	return wakes
}

// Advance moves the clock on by d, and runs the threads that wake meanwhile. It
// returns how often one did.
func (s *Scheduler) Advance(d time.Duration) (wakes int) {
	s.run()
	before := s.wakes
	for d > 0 {
		d -= s.sleep(d)
		s.run()
	}
	return s.wakes - before
}

// Skipped returns how much time has passed while some thread was runnable.
func (s *Scheduler) Skipped() time.Duration { return s.skipped }

// sleep lets time pass until a thread wakes or d is over, and returns how much has.
func (s *Scheduler) sleep(d time.Duration) time.Duration {
	if !s.controls() {
		return d
	} else if s.alarm == nil {
		s.alarm = time.NewTimer(d)
	}
	start := time.Now()
	s.alarm.Reset(d)
	select {
	case t := <-s.arrivals:
		s.arrived = append(s.arrived, t)
	case <-s.alarm.C:
	}
	s.alarm.Stop()
	s.rested()
	return time.Since(start)
}

// rested notes that something has happened which had to wait until no thread was runnable.
func (s *Scheduler) rested() {
	s.Alive()
	s.recordBarrier()
	s.current = nil
	s.timePassed()
}

// tick lets time pass although threads are runnable.
func (s *Scheduler) tick() {
	s.lead, s.skipped = s.lead-s.pending, s.skipped+s.pending
	time.Sleep(s.pending)
	s.timePassed()
}

// mayTick reports whether the clock is an option, and notes how far it would move.
func (s *Scheduler) mayTick(aboutToBeRead bool) bool {
	if s.lead <= 0 || len(s.timers) == 0 && !aboutToBeRead {
		return false
	}
	now := time.Now()
	for len(s.timers) > 0 && !s.timers[0].at.After(now) {
		fired := s.timers[0]
		if s.timers = s.timers[1:]; fired.period > 0 {
			s.addTimer(timer{now.Add(fired.period - now.Sub(fired.at)%fired.period), fired.period})
		}
	}
	s.pending = s.lead + 1
	if len(s.timers) > 0 {
		s.pending = s.timers[0].at.Sub(now)
	}
	if aboutToBeRead && s.stride > 0 {
		s.pending = min(s.pending, s.stride)
	}
	return s.pending <= s.lead
}

func (s *Scheduler) startTimer(d time.Duration, repeats bool) {
	if d <= 0 || s.idlers != nil { // which never lets time pass beside a runnable thread
		return
	}
	now := time.Now()
	for len(s.timers) > 0 && s.timers[0].period == 0 && !s.timers[0].at.After(now) {
		s.timers = s.timers[1:]
	}
	t := timer{at: now.Add(d)}
	if repeats {
		t.period = d
	}
	s.addTimer(t)
}

func (s *Scheduler) addTimer(t timer) {
	i, found := slices.BinarySearchFunc(s.timers, t.at, func(u timer, at time.Time) int { return u.at.Compare(at) })
	if !found || s.timers[i].period != t.period {
		s.timers = slices.Insert(s.timers, i, t)
	}
}
