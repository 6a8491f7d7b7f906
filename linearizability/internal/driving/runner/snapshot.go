package runner

import (
	"bytes"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// An activity is what the goroutines of the process are doing, at most.
type activity int

const (
	// blocked: each waits for another, so none will ever move unprompted.
	blocked activity = iota
	// waiting: one waits for time to pass or for the outside world. It may be
	// on its way to ending a call, or have nothing to do with the subject.
	waiting
	// running: one can run.
	running
)

// The states of a goroutine that the runtime prints. One that is not listed
// counts as running, so a new one can delay an idle but never fake it. That
// includes semacquire, where a goroutine waits for the snapshot itself to end.
var (
	lockStates    = []string{"sync.Mutex.Lock", "sync.RWMutex.Lock", "sync.RWMutex.RLock"}
	waitingStates = []string{"sleep", "IO wait", "syscall"}
	blockedStates = []string{
		"chan receive", "chan receive (nil chan)", "chan send", "chan send (nil chan)",
		"select", "select (no cases)", "sync.Cond.Wait", "sync.WaitGroup.Wait",
		"coroutine", "finalizer wait", "cleanup wait",
	}
)

// bystanders are frames that mark a goroutine as no part of any subject: another
// test, the machinery of go test, another runner that is looking on, and the
// goroutine that waits for signals.
var bystanders = []string{
	"\ntesting.tRunner(", "\ntesting.fRunner(", "\ncreated by testing.runExample", "\ncreated by internal/fuzz.",
	"/runner.(*Session).Settle(", "\nos/signal.signal_recv(",
}

var dumps = sync.Pool{New: func() any { return new(make([]byte, 64<<10)) }}

// snapshot stops the world and looks at every goroutine but the caller. Unlike
// waiting for a while, that gives the same answer however loaded the machine is.
// It also returns the stack of a goroutine that is not blocked, if there is one.
//
// It looks beyond the goroutines that the run has started, because a subject may
// hand its work to older ones.
func snapshot() (activity, string) {
	buf := dumps.Get().(*[]byte)
	defer dumps.Put(buf)
	for {
		if n := runtime.Stack(*buf, true); n < len(*buf) {
			_, others, _ := bytes.Cut((*buf)[:n], []byte("\n\n"))
			return classify(string(others))
		}
		*buf = make([]byte, 2*len(*buf))
	}
}

func classify(dump string) (most activity, culprit string) {
	var lockWaiter string
	bystanderMoves := false
	for stack := range strings.SplitSeq(strings.TrimSpace(dump), "\n\n") {
		// The first line is like "goroutine 7 [chan receive, 2 minutes]:".
		header, _, _ := strings.Cut(stack, "\n")
		_, state, _ := strings.Cut(header, "[")
		state, _, _ = strings.Cut(state, " labels:")
		if i := strings.IndexAny(state, ",]"); i >= 0 {
			state = state[:i]
		}
		switch {
		case stack == "" || slices.Contains(blockedStates, state):
		case strings.Contains(header, "synctest bubble") || slices.ContainsFunc(bystanders, func(frame string) bool { return strings.Contains(stack, frame) }):
			bystanderMoves = bystanderMoves || !strings.Contains(stack, "signal_recv")
		case slices.Contains(lockStates, state):
			lockWaiter = stack
		case slices.Contains(waitingStates, state):
			most, culprit = waiting, stack
		default:
			return running, stack
		}
	}
	if lockWaiter != "" && bystanderMoves {
		return running, lockWaiter // the bystander may be the one that holds the lock
	}
	return most, culprit
}
