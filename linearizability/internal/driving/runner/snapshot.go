package runner

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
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
// test, the machinery of go test, another runner that is looking on, and the
// goroutine that waits for signals.
var bystanders = []string{
	"\ntesting.tRunner(", "\ntesting.fRunner(", "\ncreated by testing.runExample", "\ncreated by internal/fuzz.",
	"/runner.(*Session).Settle(", "\nos/signal.signal_recv(",
}

// A goroutine is one entry of a stack dump.
type goroutine struct {
	state   string
	durable bool  // only another goroutine of its bubble can wake it
	bubble  int64 // 0 if it is in none
	frames  string
}

// parse reads an entry that starts like "goroutine 7 [select (durable), synctest bubble 3]:".
func parse(entry string) (g goroutine) {
	entry, _, _ = strings.Cut(entry, "\n[originating from goroutine") // GODEBUG=tracebackancestors
	header, _, _ := strings.Cut(entry, "\n")
	g.frames = entry[len(header):]
	_, header, _ = strings.Cut(strings.TrimSuffix(header, "]:"), "[")
	header, _, _ = strings.Cut(header, " labels:")
	g.state, _, _ = strings.Cut(header, ",")
	g.state, g.durable = strings.CutSuffix(g.state, " (durable)")
	_, bubble, _ := strings.Cut(header, "synctest bubble ")
	g.bubble, _ = strconv.ParseInt(bubble, 10, 64)
	return g
}

func (g goroutine) activity() activity {
	if a, ok := activities[g.state]; ok {
		return a
	}
	return running
}

func (g goroutine) bystander() bool {
	return g.bubble != 0 || slices.ContainsFunc(bystanders, func(frame string) bool { return strings.Contains(g.frames, frame) })
}

func currentBubble() int64 {
	header := make([]byte, 128)
	return parse(string(header[:runtime.Stack(header, false)])).bubble
}

var dumps = sync.Pool{New: func() any { return new(make([]byte, 64<<10)) }}

// snapshot stops the world and looks at every goroutine but the caller. Unlike
// waiting for a while, that gives the same answer however loaded the machine is.
//
// It looks beyond the goroutines that the run has started, because a subject may
// hand its work to older ones.
func snapshot() (all []goroutine) {
	buf := dumps.Get().(*[]byte)
	defer dumps.Put(buf)
	n := runtime.Stack(*buf, true)
	for ; n == len(*buf); n = runtime.Stack(*buf, true) {
		*buf = make([]byte, 2*n)
	}
	for entry := range strings.SplitSeq(strings.TrimSpace(string((*buf)[:n])), "\n\n") {
		all = append(all, parse(entry))
	}
	return all[1:]
}

// classify returns blocked, waiting or running.
func classify(all []goroutine) (most activity) {
	lockWaiter, bystanderMoves := false, false
	for _, g := range all {
		switch doing := g.activity(); {
		case doing == blocked:
		case g.bystander():
			bystanderMoves = bystanderMoves || !g.durable && !strings.Contains(g.frames, "signal_recv")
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
