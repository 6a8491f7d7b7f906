package runner

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability/internal/driving/stacks"
)

func TestClassify(t *testing.T) {
	const (
		parked   = "goroutine 7 [select, 2 minutes]:\nmain.f()\n\n"
		locked   = "goroutine 8 [sync.Mutex.Lock]:\nmain.f()\n\n"
		aTest    = "goroutine 9 [runnable]:\nmain.TestF()\ntesting.tRunner(0x1, 0x2)\n\n"
		signals  = "goroutine 5 [syscall]:\nos/signal.signal_recv()\n\n"
		profiler = "goroutine 4 [sleep]:\nruntime/pprof.profileWriter()\ncreated by runtime/pprof.StartCPUProfile in goroutine 1\n\n"
		itsChild = "goroutine 6 [runnable]:\nmain.f()\ncreated by testing.tRunner in goroutine 9\n\n"
	)
	for dump, want := range map[string]activity{
		"":                        blocked,
		parked + locked + signals: blocked,
		locked + profiler:         blocked,
		parked + aTest:            blocked,
		locked + aTest:            running,
		"goroutine 3 [runnable]:\nmain.f()\n[originating from goroutine 9]:\ntesting.tRunner(...)": running,
		itsChild: running,
		"goroutine 3 [runnable, synctest bubble 1]:\nmain.f()": blocked,
		`goroutine 3 [chan send labels:{"a": "b"}]:`:           blocked,
		parked + "goroutine 3 [sleep]:\nmain.f()":              waiting,
		parked + "goroutine 3 [IO wait]:\nmain.f()":            waiting,
		parked + "goroutine 3 [semacquire]:\nmain.f()":         running,
		parked + "goroutine 3 [a new state]:\nmain.f()":        running,
	} {
		var all []stacks.Goroutine
		for entry := range strings.SplitSeq(strings.TrimSpace(dump), "\n\n") {
			if entry != "" {
				all = append(all, stacks.Parse(entry))
			}
		}
		if got := classify(all); got != want {
			t.Errorf("classify(%q) = %d, want %d", dump, got, want)
		}
	}
}
