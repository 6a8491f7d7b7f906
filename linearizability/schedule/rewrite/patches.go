package rewrite

import (
	"fmt"
	"go/ast"
	"regexp"
	"strings"

	"github.com/sluice/sluice/linearizability/schedule/internal/protocol"
)

// A patch is code that goes at the start of a function of the standard library. In
// it $0 stands for the receiver, and $1 and so on for the parameters.
type patch = string

// point reports an operation on what a pointer points to.
func point(op protocol.Op, pointer string) patch {
	return fmt.Sprintf("if sluiceBefore(%d, uintptr(unsafe.Pointer(%s)), 0) { defer sluiceAfter() };", op, pointer)
}

// rw reports an operation on a sync.RWMutex.
func rw(p patch) patch { return strings.Replace(p, ", 0)", ", 1)", 1) }

// timed reports an operation on the clock.
func timed(op protocol.Op, duration string) patch {
	return fmt.Sprintf("if sluiceBefore(%d, 0, int64(%s)) { defer sluiceAfter() };", op, duration)
}

// tried reports an operation with its result, which gets this name.
func tried(op protocol.Op) patch {
	return fmt.Sprintf("if sluiceBefore(%d, uintptr(unsafe.Pointer($0)), 0) { defer sluiceAfterTry(&%s) };", op, resultName)
}

const (
	resultName = "sluiceOK"

	standIn = "$0 = $0.sluiceStandIn();"

	// A patch that starts so goes before the statement that calls the function's last parameter.
	beforeCall = "/* late */"
)

// synctestPackage is the package that imports the engine: see [BuildEngine].
const synctestPackage = "testing/synctest"

// patches has the patch of each function, by package. Every one of them must be found.
var patches = map[string]map[string]patch{
	"runtime": {
		"chansend":  point(protocol.OpSend, "$1"),
		"chanrecv":  point(protocol.OpReceive, "$1"),
		"block":     point(protocol.OpReceive, "(*int)(nil)"), // select {}
		"closechan": point(protocol.OpClose, "$1"),
		"chanlen":   point(protocol.OpLen, "$1"),
		"selectgo": fmt.Sprintf(`if sluiceChannels($1, $4+$5) && sluiceBefore(%d, 0, 0) { defer sluiceAfter();`+
			` if i, ok := sluiceSelect($1, $4, $5); i >= 0 || !$6 { return i, ok } };`, protocol.OpSelect),
		"newproc": fmt.Sprintf(`if sluiceBefore(%d, 0, 0) { defer sluiceAfter();`+
			` f := sluiceWrap(*(*func())(unsafe.Pointer(&$1))); $1 = *(**funcval)(unsafe.Pointer(&f)) } else { sluiceDisturb() };`, protocol.OpGo),
		"Gosched":                    fmt.Sprintf("if sluiceBefore(%d, 0, 0) { sluiceAfter(); return };", protocol.OpYield),
		"timeSleep":                  timed(protocol.OpTimer, "$1"),
		"synctestWait":               fmt.Sprintf("if sluiceBefore(%d, 0, 0) { sluiceAfter(); return };", protocol.OpIdle),
		"fatal":                      "sluiceFatal($1);",
		"rand":                       "if x, ok := sluiceRandom(); ok { return x };",
		"timers.addHeap":             "if x, ok := sluiceRandom(); ok { $1.rand = uint32(x) };",
		"gcComputeStartingStackSize": "if sluiceDeep { return };",
		"gopark":                     "$3 = sluiceBlock($3);",
		"poll_runtime_pollWait":      point(protocol.OpPoll, "$1"),
		"poll_runtime_Semacquire":    point(protocol.OpPoll, "$1"),
		"goready":                    "sluiceDisturb();",

		// The goroutine behind iter.Pull runs in place of its caller.
		"coroswitch": "if other := $1.gp.ptr(); other != nil { other.sluice = getg().sluice };",
		"coroexit":   "getg().sluice = nil;",
	},
	"sync": {
		"Mutex.Lock":       point(protocol.OpLock, "$0"),
		"Mutex.TryLock":    tried(protocol.OpTryLock),
		"Mutex.Unlock":     point(protocol.OpUnlock, "$0"),
		"RWMutex.Lock":     rw(point(protocol.OpLock, "$0")),
		"RWMutex.RLock":    point(protocol.OpRLock, "$0"),
		"RWMutex.TryLock":  rw(tried(protocol.OpTryLock)),
		"RWMutex.TryRLock": tried(protocol.OpTryRLock),
		"RWMutex.Unlock":   point(protocol.OpUnlock, "$0"),
		"RWMutex.RUnlock":  point(protocol.OpRUnlock, "$0"),
		"Cond.Wait":        point(protocol.OpWait, "$0"),
		"Cond.Signal":      point(protocol.OpWrite, "$0"),
		"Cond.Broadcast":   point(protocol.OpWrite, "$0"),
		"Once.Do":          point(protocol.OpOnce, "$0"),
		"WaitGroup.Add":    point(protocol.OpWrite, "$0"),
		"WaitGroup.Wait":   point(protocol.OpWait, "$0"),
	},
	"sync/atomic": {},
	"context": {
		"cancelCtx.Done":            point(protocol.OpContext, "$0"),
		"cancelCtx.Err":             point(protocol.OpContext, "$0"),
		"cancelCtx.cancel":          point(protocol.OpCancel, "$0"),
		"timerCtx.cancel":           point(protocol.OpCancel, "$0"),
		"cancelCtx.propagateCancel": point(protocol.OpDerive, "$0"),
		"AfterFunc":                 "$2 = sluiceWrap($2);",
	},
	"time": {
		"Now":          timed(protocol.OpNow, "0"),
		"NewTimer":     timed(protocol.OpTimer, "$1"),
		"AfterFunc":    timed(protocol.OpTimer, "$1") + "$2 = sluiceWrap($2);",
		"Timer.Reset":  timed(protocol.OpTimer, "$1"),
		"Timer.Stop":   timed(protocol.OpTimer, "0"),
		"NewTicker":    timed(protocol.OpTicker, "$1"),
		"Ticker.Reset": timed(protocol.OpTicker, "$1"),
		"Ticker.Stop":  timed(protocol.OpTimer, "0"),
	},

	// The rest let package bubble run a test many times.
	"os": {
		"File.Write": `if $0 != nil && ($0.name == "/dev/stdout" || $0.name == "/dev/stderr") && sluicePrint($1) { return len($1), nil };`,
	},
	"testing": {
		"common.Fail":   standIn + "if $0.sluiceHolds() { return };",
		"T.Parallel":    "if $0.sluice.second { return };",
		"common.Failed": standIn, "common.FailNow": standIn, "common.SkipNow": standIn,
		"common.log": standIn, "common.Output": standIn, "common.Helper": standIn,
		"MainStart": "SluiceStart();",
		"tRunner":   beforeCall + "defer $1.sluiceConfirm($2); defer $1.sluiceRecover();",
	},
	synctestPackage: {"Test": "done, then := sluiceExplore($1, $2); defer then(); if done { return };"},
}

// fields has what is added to two structs. It comes last, since libraries rely on the
// offsets of the other fields.
var fields = map[string]string{"runtime.g": "sluice *Goroutine", "testing.common": "sluice sluiceState"}

// patchOf returns the patch of a function, or "". All the exported methods of the
// atomic types and of sync.Map have one.
func patchOf(pkg, receiver, name string) patch {
	switch {
	case receiver == "":
		return patches[pkg][name]
	case (pkg == "sync/atomic" || pkg == "sync" && receiver == "Map") && ast.IsExported(name) && ast.IsExported(receiver):
		return point(access(name), "$0")
	}
	return patches[pkg][receiver+"."+name]
}

var onlyRead = regexp.MustCompile(`^(Load(Int\d+|Uint\d+|Uintptr|Pointer)?|Range)$`)

func access(function string) protocol.Op {
	if onlyRead.MatchString(function) {
		return protocol.OpRead
	}
	return protocol.OpWrite
}

// declarations lets a patched package other than runtime call runtime.go.txt.
const declarations = `
import "unsafe"

var _ unsafe.Pointer

//go:linkname sluiceBefore sluice.before
func sluiceBefore(op uint8, object uintptr, duration int64) bool

//go:linkname sluiceAfter sluice.after
func sluiceAfter()

//go:linkname sluiceAfterTry sluice.afterTry
//go:noescape
func sluiceAfterTry(ok *bool)

//go:linkname sluiceWrap sluice.wrap
func sluiceWrap(f func()) func()

//go:linkname sluicePrint sluice.print
//go:noescape
func sluicePrint(text []byte) bool

//go:linkname sluiceTest sluice.test
func sluiceTest() unsafe.Pointer
`
