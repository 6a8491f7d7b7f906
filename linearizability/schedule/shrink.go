package schedule

import "slices"

// Shrink looks for fewer switches under which a run still fails, until nothing more
// helps or over reports true. The function fails follows some switches. If the run
// fails and has taken no more than those, it returns the ones taken and true.
func Shrink(switches []Switch, fails func([]Switch) ([]Switch, bool), over func() bool) []Switch {
	try := func(candidate []Switch) bool {
		if over() {
			return false
		}
		taken, ok := fails(candidate)
		if ok {
			switches = taken
		}
		return ok
	}
	// Long runs of switches go first, and from the end.
	for n := len(switches); n > 0 && !over(); {
		before := len(switches)
		for end := len(switches); end > 0; end = min(end-n, len(switches)) {
			try(slices.Concat(switches[:max(end-n, 0)], switches[end:]))
		}
		if n > 1 || len(switches) == before {
			n /= 2
		}
	}
	// A preemption that comes as late as it can shows where the window ends.
	const mostDelayed, longestDelay = 4, 2
	for i := 0; i < min(len(switches), mostDelayed); i++ {
		for delay := 0; delay < longestDelay && i < len(switches); delay++ {
			later := slices.Clone(switches)
			if later[i].At++; !try(later) {
				break
			}
		}
	}
	return switches
}
