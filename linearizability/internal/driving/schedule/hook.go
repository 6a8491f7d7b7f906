package schedule

import (
	"path"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/petermattis/goid"

	"github.com/sluice/sluice/linearizability/internal/driving/stacks"
)

// This file is what the subject's goroutines run. They share nothing with the
// scheduler but its channels.

// hook is what every point calls. Each rewritten package declares a variable with
// this link name, and so needs to import nothing. The ops and their operands are a
// contract with cmd/sluice/internal/instrument: change the name if they change.
//
//go:linkname hook sluice.hook1
var hook = point

// The ops of points. The site says what the operation is and where.
const (
	opPackage = "package" // no point: a package says that it has points
	opAsk     = "ask"     // no point: is this goroutine controlled?

	// Before an operation on the channel or context x, or else at the address.
	opRead  = "read"
	opWrite = "write"
	opOther = "other" // on who knows what
	opYield = "yield"
	opTimer = "timer" // x is its time.Duration or time.Time
	opLock  = "lock"  // x is a lock or a sync.Once
	opRLock = "rlock"

	// In place of an operation.
	opSelect = "select" // x has each case's channel, element and whether it sends
	opPoll   = "poll"   // a select with a default
	opWait   = "wait"   // x has a sync.Cond and the runtime's two halves of a wait

	// After an operation.
	opDone     = "done"
	opUnlocked = "unlocked"
	opExposed  = "exposed" // follows an unlock that is not the end of what a function does
	opRUnlock  = "runlocked"
	opLocked   = "locked" // by TryLock
	opRLocked  = "rlocked"

	// Not from rewritten code.
	opStep   = "step"   // a client is about to take a step of its script
	opCancel = "cancel" // likewise, and the step is a cancel
	opClock  = "clock"
)

func isAfter(op string) bool {
	switch op {
	case opDone, opUnlocked, opExposed, opRUnlock, opLocked, opRLocked:
		return true
	}
	return false
}

var (
	rewritten  sync.Map     // the folders of the packages that have points
	anyPoints  atomic.Bool  // whether there are any
	running    atomic.Int32 // how many schedulers there are
	schedulers sync.Map     // by the number of their bubble
	goroutines sync.Map     // by their ID; nil for a scheduler's own
)

// Enabled reports whether the program was built with points.
func Enabled() bool { return anyPoints.Load() }

// point returns 0 if the goroutine is not controlled.
func point(op, site string, x any, addr uintptr) int {
	if op == opPackage {
		_, file, _, _ := runtime.Caller(1)
		rewritten.Store(path.Dir(file), nil)
		anyPoints.Store(true)
		return 0
	}
	g := self()
	switch {
	case g == nil:
		return 0
	case op == opAsk:
	case op == opSelect || op == opPoll:
		return g.choose(op, site, x.([]any))
	case op == opWait:
		return g.await(site, x.([]any))
	default:
		g.stop(op, site, x, addr)
	}
	return 1
}

// A goroutine is the side of a [Thread] that the subject's code runs on.
type goroutine struct {
	goid     int64
	requests chan<- request
	resume   chan reply
	thread   *Thread // that it runs now
	sprint   int     // how many points it may pass without stopping
}

// A job is the work of one client.
type job struct {
	thread *Thread
	run    func(*Thread)
}

// work runs one client after another, which saves growing a stack for each.
func (g *goroutine) work(j job, more <-chan job) {
	hide()
	g.goid = goid.Get()
	goroutines.Store(g.goid, g)
	unhide()
	for ok := true; ok; j, ok = <-more {
		g.thread, g.sprint, j.thread.goroutine = j.thread, 0, g
		j.run(j.thread)
	}
}

// self returns the calling goroutine if it is controlled, and otherwise nil. It
// adopts one that is new to a controlled bubble, whoever has started it.
func self() *goroutine {
	hide()
	defer unhide()
	if running.Load() == 0 {
		return nil
	}
	id := goid.Get()
	if g, ok := goroutines.Load(id); ok {
		return g.(*goroutine)
	}
	if !stacks.InBubble() {
		return nil
	}
	unhide()
	bubble := stacks.Bubble()
	hide()
	s, ok := schedulers.Load(bubble)
	if !ok {
		return nil
	}
	g := &goroutine{goid: id, requests: s.(*Scheduler).requests, resume: make(chan reply)}
	g.thread = &Thread{goroutine: g}
	goroutines.Store(id, g)
	return g
}

// A request says that a thread has stopped at a point.
type request struct {
	thread   *Thread
	op, site string
	x        any
	addr     uintptr
}

// A reply gives a thread its turn.
type reply struct {
	first      int  // the case that a select tries first
	sprint     int  // how many points it may pass, as long as none can block
	calledBack bool // this is no turn, but the question or its answer
}

// stop returns when it is the thread's turn, with the case that a select tries first.
func (g *goroutine) stop(op, site string, x any, addr uintptr) int {
	passable := op == opRead || op == opDone || op == opYield || op == opWrite && x == nil
	if g.sprint > 0 && passable {
		g.sprint--
		return 0
	}
	publish(g.thread)
	hide()
	defer unhide()
	g.requests <- request{g.thread, op, site, x, addr}
	r := <-g.resume
	for ; r.calledBack; r = <-g.resume {
		g.resume <- reply{calledBack: calledBack()}
	}
	if g.sprint = 0; passable {
		g.sprint = r.sprint
	}
	return r.first
}

// calledBack reports whether code without points stands between two callers that
// have them. It may hold a lock that has no shadow, such as a logger's.
func calledBack() bool {
	var pcs [32]uintptr
	foreign := false
	for _, pc := range pcs[:runtime.Callers(4, pcs[:])] {
		kind, known := frames.Load(pc)
		if !known {
			kind = kindOf(pc)
			frames.Store(pc, kind)
		}
		if foreign && kind == hasPoints {
			return true
		}
		foreign = foreign || kind == lacksPoints
	}
	return false
}

type frameKind uint8

const (
	hasPoints frameKind = iota
	lacksPoints
	harmless
)

var frames sync.Map // from a program counter to its frameKind

func kindOf(pc uintptr) frameKind {
	frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
	if _, ok := rewritten.Load(path.Dir(frame.File)); ok {
		return hasPoints
	}
	for _, known := range []string{"runtime.", "sync.(*Once).", "slices.", "sort.", "container/", "github.com/sluice/sluice/linearizability/"} {
		if strings.HasPrefix(frame.Function, known) {
			return harmless
		}
	}
	return lacksPoints
}

// choose carries out a select. It tries the cases in turn from the one that the
// scheduler names, and blocks on all if none is ready. For case i it returns
// 2*i + 2, plus 1 if that has received an element, and for the default 1.
func (g *goroutine) choose(op, site string, operands []any) int {
	cases := make([]reflect.SelectCase, len(operands)/3)
	for i := range cases {
		cases[i] = reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(operands[3*i])}
		if operands[3*i+2].(bool) {
			cases[i].Dir, cases[i].Send = reflect.SelectSend, reflect.ValueOf(operands[3*i+1]).Elem()
		}
	}
	first := g.stop(op, site, operands, 0)
	chosen, ok := -1, false
	var got reflect.Value
	for n := 0; n < len(cases) && chosen < 0; n++ {
		i := (first + n) % len(cases)
		if c := cases[i]; c.Dir == reflect.SelectSend && c.Chan.TrySend(c.Send) {
			chosen = i
		} else if c.Dir == reflect.SelectRecv {
			if got, ok = c.Chan.TryRecv(); got.IsValid() {
				chosen = i
			}
		}
	}
	ready := chosen
	if chosen < 0 && op == opSelect {
		chosen, got, ok = reflect.Select(cases)
	}
	g.stop(opDone, "", nil, uintptr(ready+1))
	if !ok {
		return max(2*chosen+2, 1)
	}
	reflect.ValueOf(operands[3*chosen+1]).Elem().Set(got)
	return 2*chosen + 3
}

// await is sync.Cond's Wait, with points where that unlocks and locks.
func (g *goroutine) await(site string, operands []any) int {
	c, ok := operands[0].(*sync.Cond)
	if !ok || c == nil {
		return 0
	}
	join, wait := operands[1].(func(unsafe.Pointer) uint32), operands[2].(func(unsafe.Pointer, uint32))
	waiters := reflect.ValueOf(c).Elem().FieldByName("notify").Addr().UnsafePointer()
	g.stop(opWrite, site, c, 0)
	ticket := join(waiters)
	c.L.Unlock()
	g.stop(opUnlocked, site, c.L, uintptr(unsafe.Pointer(c)))
	wait(waiters, ticket)
	g.stop(opLock, "the return from "+site, c.L, 0)
	c.L.Lock()
	return 1
}
