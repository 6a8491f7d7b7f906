package ordinary_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/linearizability/internal/checking/ordinary"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
)

var (
	smallCalls = flag.Int("calls", 1, "the most calls in a history of TestEverySmallHistory")
	walks      = flag.Int("walks", 1, "how many longer histories TestLongerHistories builds for each set of promises")
)

// promised has each promise that bears on a verdict, and some that act together.
var promised = []ordinary.Promises{
	0, ordinary.Priority, ordinary.Unordered, ordinary.Fair, ordinary.Unbounded, ordinary.DropOldest, ordinary.StrictCancel,
	ordinary.WeakTry, ordinary.StrictClose, ordinary.CloseDropsItems, ordinary.LatePutDropped, ordinary.LatePutAccepted,
	ordinary.Rendezvous, ordinary.Rendezvous | ordinary.Fair | ordinary.CloseKeepsPuts, ordinary.CloseKeepsPuts,
	ordinary.CloseAwaitsPuts | ordinary.StrictClose | ordinary.Fair, ordinary.GetIgnoresContext | ordinary.Fair,
}

// A draft is the start of a history, in the shorthand of parse.
type draft struct {
	promises       ordinary.Promises
	capacity       int
	words, open    []string
	calls, cancels int // so far
	values         []int
	closed         bool
}

func newDraft(p ordinary.Promises, capacity int) draft {
	if p&ordinary.Rendezvous != 0 {
		capacity = 0
	}
	return draft{promises: p, capacity: capacity}
}

func (d draft) with(format string, args ...any) draft {
	d.words = append(slices.Clip(d.words), fmt.Sprintf(format, args...))
	return d
}

// next returns d with each line that can come next. A put offers the given value.
func (d draft) next(mostCalls, mostCancels, value int) (calls, others []draft) {
	for _, op := range []string{"put", "offer", "get", "poll", "upto2", "peek", "len", "close"} {
		e := d
		if op == "put" || op == "offer" {
			op, e.values = fmt.Sprint(op, value), append(slices.Clip(d.values), value)
		}
		if e = e.with("%c:%s", 'a'+d.calls, op); d.calls < mostCalls && !(op == "close" && d.closed) {
			e.open, e.calls, e.closed = append(slices.Clip(d.open), e.words[len(d.words)]), d.calls+1, d.closed || op == "close"
			calls = append(calls, e)
		}
	}
	for i, call := range d.open {
		if e := d.with("%c:cancel", call[0]); d.cancels < mostCancels {
			e.cancels++
			others = append(others, e)
		}
		results := []string{"err"}
		switch op := strings.TrimRight(call[2:], "0123456789"); op {
		case "put", "offer", "close":
			results = append(results, "ok")
		case "len":
			results = []string{"0", "1", "2", "3"}
		default:
			for _, v := range d.values {
				results = append(results, fmt.Sprint(v))
				for j := 0; op == "upto" && j < len(d.values); j++ {
					results = append(results, fmt.Sprint(v, ",", d.values[j]))
				}
			}
		}
		for _, result := range results {
			e := d.with("%c=%s", call[0], result)
			e.open = slices.Concat(d.open[:i], d.open[i+1:])
			others = append(others, e)
		}
	}
	if len(d.open) > 0 && d.words[len(d.words)-1] != "idle" {
		others = append(others, d.with("idle"))
	}
	return calls, others
}

// verdict returns porcupine's on the bare model, and fails if the usual checker has another.
func (d draft) verdict(t *testing.T, counts map[string]int) string {
	text := strings.Join(d.words, " ")
	h := parse(d.capacity, d.promises, text)
	judge := func(c object.Checker) string {
		legal, err := c.Judge(t.Context(), part.LogOf(h.Header, h.Events), 1<<30)
		if err != nil {
			return "undecided"
		}
		return map[bool]string{true: "legal", false: "illegal"}[legal]
	}
	want := judge(d.promises.Bare())
	if got := judge(d.promises.InSegments(1 + len(d.words)%3)); got != want {
		t.Fatalf("the checker disagrees with porcupine alone: %v, capacity %d, %s: got %s, want %s", d.promises, d.capacity, text, got, want)
	}
	counts[want]++
	return want
}

func wantBothVerdicts(t *testing.T, counts map[string]int) {
	if t.Logf("%d legal, %d illegal, %d undecided", counts["legal"], counts["illegal"], counts["undecided"]); counts["legal"] == 0 || counts["illegal"] == 0 {
		t.Error("there must be both")
	}
}

// TestEverySmallHistory holds hindsight, thin overlaps and segments to porcupine on the bare
// model, for each history of a queue of capacity 1 that is not illegal before its last line.
func TestEverySmallHistory(t *testing.T) {
	for _, p := range promised {
		t.Run(p.String(), func(t *testing.T) {
			t.Parallel()
			counts := map[string]int{}
			var extend func(draft)
			extend = func(d draft) {
				calls, others := d.next(*smallCalls, 1, 9-d.calls)
				for _, e := range calls {
					extend(e)
				}
				for _, e := range others {
					if e.cancels > d.cancels || e.verdict(t, counts) != "illegal" {
						extend(e)
					}
				}
			}
			extend(newDraft(p, 1))
			wantBothVerdicts(t, counts)
		})
	}
}

// TestLongerHistories does the same along random legal histories, with crowds of waiters and
// repeated values. At each line it tries some that could come next, and goes on with a legal one.
func TestLongerHistories(t *testing.T) {
	counts := map[string]int{}
	for _, p := range promised {
		for seed := range *walks {
			r := rand.New(rand.NewPCG(uint64(p), uint64(seed)))
			d, width, values := newDraft(p, 1+r.IntN(3)), 2+r.IntN(5), []int{1000, 1000, 2}[r.IntN(3)]
			for range 50 {
				calls, others := d.next(20, 3, r.IntN(values))
				// Calls that wait are the likeliest, and a close comes late.
				if i := []int{0, 2, 0, 2, r.IntN(7 + d.calls/8)}[r.IntN(5)]; i < len(calls) && len(d.open) < width && r.IntN(5) < 2 || len(others) == 0 && i < len(calls) {
					d = calls[i]
					continue
				}
				r.Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
				for _, e := range others[:min(len(others), 8)] {
					if len(e.open) > 0 && e.words[len(d.words)] != "idle" {
						e.with("idle").verdict(t, counts)
					}
					if e.verdict(t, counts) == "legal" {
						d = e
						break
					}
				}
			}
		}
	}
	wantBothVerdicts(t, counts)
}
