// Package stacks reads and prints the runtime's dumps of goroutines.
package stacks

import (
	"fmt"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Goroutine is one entry of a stack dump.
type Goroutine struct {
	State   string
	Durable bool  // only another goroutine of its bubble can wake it
	Bubble  int64 // 0 if it is in none
	Frames  string
}

// Parse reads an entry that starts like "goroutine 7 [select (durable), synctest bubble 3]:".
func Parse(entry string) (g Goroutine) {
	entry, _, _ = strings.Cut(entry, "\n[originating from goroutine") // GODEBUG=tracebackancestors
	header, _, _ := strings.Cut(entry, "\n")
	g.Frames = entry[len(header):]
	_, header, _ = strings.Cut(header, "[")
	header, _, _ = strings.Cut(header, "]")        // in Go 1.27, labels follow
	header, _, _ = strings.Cut(header, " labels:") // in Go 1.26, they come here
	g.State, _, _ = strings.Cut(header, ",")
	g.State, g.Durable = strings.CutSuffix(g.State, " (durable)")
	_, bubble, _ := strings.Cut(header, "synctest bubble ")
	g.Bubble, _ = strconv.ParseInt(bubble, 10, 64)
	return g
}

// Bubble returns the number of the caller's bubble, or 0.
func Bubble() int64 {
	header := make([]byte, 128)
	return Parse(string(header[:runtime.Stack(header, false)])).Bubble
}

var dumps = sync.Pool{New: func() any { return new(make([]byte, 64<<10)) }}

// Snapshot stops the world and looks at every goroutine but the caller. Unlike
// waiting for a while, that gives the same answer however loaded the machine is.
//
// It looks beyond the goroutines that the run has started, because a subject may
// hand its work to older ones.
func Snapshot() (all []Goroutine) {
	buf := dumps.Get().(*[]byte)
	defer dumps.Put(buf)
	n := runtime.Stack(*buf, true)
	for ; n == len(*buf); n = runtime.Stack(*buf, true) {
		*buf = make([]byte, 2*n)
	}
	for entry := range strings.SplitSeq(strings.TrimSpace(string((*buf)[:n])), "\n\n") {
		all = append(all, Parse(entry))
	}
	return all[1:]
}

// InBubble is a quick test of Bubble() != 0. It relies on a bubble's clock having no monotonic reading.
func InBubble() bool {
	now := time.Now()
	return now == now.Round(0)
}

// Format prints each distinct stack once.
func Format(all []Goroutine) string {
	var order []string
	counts := map[string]int{}
	for _, g := range all {
		stack := fmt.Sprintf("[%s]:\n%s\n\n", g.State, Trim(g.Frames))
		if counts[stack]++; counts[stack] == 1 {
			order = append(order, stack)
		}
	}
	var text strings.Builder
	for _, stack := range order {
		fmt.Fprintf(&text, "%d × goroutine %s", counts[stack], stack)
	}
	return strings.TrimSpace(text.String())
}

var (
	// ownFrame matches the two lines of a frame that is not the subject's.
	ownFrame = regexp.MustCompile(`(?m)^(runtime/debug\.|internal/sync\.|panic\(|\S+\.sluice[A-Z]|reflect\.r?[sS]elect|(created by )?\S*/sluice/linearizability/(conformance|schedule|internal/driving/runner)\.).*\n\t.*\n?`)
	// detail matches what differs between goroutines that stand in one place.
	detail = regexp.MustCompile(`(?m)\([^()]*\)$| \+0x\w+$| in goroutine \d+$`)
)

// Trim returns a stack without sluice's frames.
func Trim(stack string) string {
	return strings.TrimSpace(detail.ReplaceAllString(ownFrame.ReplaceAllString(stack, ""), ""))
}
