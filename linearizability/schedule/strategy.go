package schedule

import "slices"

// A Strategy makes the decisions of one run.
type Strategy interface {
	// Decide returns one of the options, counting from 0.
	Decide(Decision) int
}

// A Decision is the choice of the thread to run, or of the case that a select
// tries first. Option 0 is the default: the thread that ran last if it can go on,
// and otherwise the one that has been stopped longest.
//
// A decision belongs to the task for which the last thread worked, so a schedule
// keeps much of its meaning when other tasks are left out.
type Decision struct {
	Task, At int // it is that task's At'th, from 0
	Options  int

	ready    []*Thread // the options; nil for a select
	current  *Thread   // that ran last, unless it has blocked or ended
	index    int       // of the event that it leads to
	byThread bool      // a switch names the thread
}

// A Switch is a decision that takes option To in place of the default. Under
// [Scheduler.Test] each thread is a task, and To is the one to run, unless it is a case.
// The tags are those of a bubble's saved schedule.
type Switch struct {
	Task int `json:"goroutine"`
	At   int `json:"at"`
	To   int `json:"to"`
}

// Follow returns the strategy that takes the given switches, and otherwise the default.
func Follow(switches []Switch) Strategy {
	f := follower{}
	for _, s := range switches {
		f[[2]int{s.Task, s.At}] = s.To
	}
	return f
}

type follower map[[2]int]int

func (f follower) Decide(d Decision) int {
	if to, ok := f[[2]int{d.Task, d.At}]; ok && d.byThread {
		return max(slices.IndexFunc(d.ready, func(t *Thread) bool { return t.id == to }), 0)
	} else if ok && d.Options > 1 {
		return 1 + (to-1)%(d.Options-1)
	}
	return 0
}
