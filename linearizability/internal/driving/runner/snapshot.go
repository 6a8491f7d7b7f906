package runner

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/linearizability/internal/driving/stacks"
)

// An activity is what a goroutine is doing, or the most that any of several is.
type activity int

const (
	// blocked: it waits for another, so it will never move unprompted.
	blocked activity = iota
	// locked is blocked, on a mutex.
	locked
	// waiting: it waits for time to pass or for the outside world. It may be
	// on its way to ending a call, or have nothing to do with the subject.
	waiting
	// running: it can run.
	running
)

// activities has the states of a goroutine that the runtime prints. One that is
// not listed counts as running, so a new one can delay an idle but never fake it.
// That includes semacquire, where a goroutine waits for the snapshot itself to end.
var activities = map[string]activity{
	"sync.Mutex.Lock": locked, "sync.RWMutex.Lock": locked, "sync.RWMutex.RLock": locked,
	"sleep": waiting, "IO wait": waiting, "syscall": waiting,
	"chan receive": blocked, "chan receive (nil chan)": blocked, "chan send": blocked, "chan send (nil chan)": blocked,
	"select": blocked, "select (no cases)": blocked, "sync.Cond.Wait": blocked, "sync.WaitGroup.Wait": blocked,
	"coroutine": blocked, "finalizer wait": blocked, "cleanup wait": blocked,
}

// bystanders are frames that mark a goroutine as no part of any subject: another
// test, the machinery of go test, and another runner that is looking on.
var bystanders = []string{
	"\ntesting.tRunner(", "\ntesting.fRunner(", "\ncreated by testing.runExample", "\ncreated by internal/fuzz.",
	"/runner.(*Session).Settle(",
}

// services mark bystanders that never run a subject's code, and so hold none of its
// locks: the goroutines that wait for signals, and that write a profile or a trace.
var services = []string{"\nos/signal.signal_recv(", "\ncreated by runtime/pprof.", "\ncreated by runtime/trace."}

func activityOf(g stacks.Goroutine) activity {
	if a, ok := activities[g.State]; ok {
		return a
	}
	return running
}

func bystander(g stacks.Goroutine) bool {
	return g.Bubble != 0 || hasFrame(g, bystanders) || hasFrame(g, services)
}

func hasFrame(g stacks.Goroutine, frames []string) bool {
	return slices.ContainsFunc(frames, func(frame string) bool { return strings.Contains(g.Frames, frame) })
}

// classify returns blocked, waiting or running.
func classify(all []stacks.Goroutine) (most activity) {
	lockWaiter, bystanderMoves := false, false
	for _, g := range all {
		switch doing := activityOf(g); {
		case doing == blocked, hasFrame(g, services):
		case bystander(g):
			bystanderMoves = bystanderMoves || !g.Durable
		case doing == locked:
			lockWaiter = true
		default:
			most = max(most, doing)
		}
	}
	if lockWaiter && bystanderMoves {
		return running // the bystander may be the one that holds the lock
	}
	return most
}
