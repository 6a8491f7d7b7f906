package conformance

import (
	"context"
	"os"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"
)

// Some faults end the process at once, with nothing but the stacks of its goroutines.
// What a user then needs to know goes into a goroutine's label, which its stack shows.

// showLabels does for Go 1.26 what later versions do by default.
var showLabels = sync.OnceFunc(func() {
	if settings := os.Getenv("GODEBUG"); !strings.Contains(settings, "tracebacklabels=") {
		os.Setenv("GODEBUG", strings.TrimPrefix(settings+",tracebacklabels=1", ","))
	}
})

// explainCrashes provides for glue that ends a subject's goroutines when the test
// ends. Their bubbles are gone by then, and to touch a channel of one is fatal.
// The function is to be called when the suite has ended.
func explainCrashes(t *testing.T) func() {
	t.Context().Done() // makes its channel, which so belongs to no bubble
	return func() {
		const advice = "t.Cleanup and t.Context cannot end the goroutines of a subject: give it a Stop"
		pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("sluice", advice)))
	}
}
