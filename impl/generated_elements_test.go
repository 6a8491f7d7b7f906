package impl_test

import (
	"context"
	"flag"
	"fmt"
	"strconv"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/spec"
)

// A failed call has no outputs at the seam, so a history cannot show what the
// typed queues hand back along with an error. These tests follow every element
// through the typed API. PaddingFIFOQueue is the FIFO queue here: it differs
// only in how tensors are stacked.

// Each element offered ends up in exactly one place. The runs are in a bubble,
// which fails if a goroutine outlives it. The context of a call that ended by
// itself is never cancelled, so whatever still watched it would be such a leak.
func TestGeneratedProgramsLoseNoElement(t *testing.T) {
	for _, kind := range []string{"fifo", "shuffle", "priority"} {
		for _, dialect := range []spec.Dialect{spec.TF2, spec.TF0} {
			for _, clients := range []int{1, 4} {
				mode := map[int]string{1: "stepped", 4: "racing"}[clients]
				t.Run(fmt.Sprintf("%s/%v/%s", kind, dialect, mode), func(t *testing.T) {
					reached := map[string]int{}
					checkSeeded(t, 1200/clients, func(t *rapid.T) {
						p := programs(kind, dialect, clients).Draw(t, "program")
						rapid.SyncTest(t, func(t *rapid.T) {
							if err := p.run(p.newQueue(), reached); err != nil {
								t.Fatal(err)
							}
						})
					})
					t.Log(reached)
					if clients > 1 {
						return // what a race reaches is up to the scheduler
					}
					for _, situation := range reachable(kind, dialect) {
						if reached[situation] == 0 {
							t.Errorf("no program reached: %s", situation)
						}
					}
				})
			}
		}
	}
}

func TestGeneratedProgramsNoticeAWrongAccount(t *testing.T) {
	for name, wrap := range map[string]func(intQueue) intQueue{
		"lost":       func(q intQueue) intQueue { return dropsWhatItHolds{q} },
		"duplicated": func(q intQueue) intQueue { return hidesWhatWentIn{q} },
	} {
		noticed := false
		for seed := 0; seed < 300 && !noticed; seed++ {
			p := programs("fifo", spec.TF2, 1).Example(seed)
			synctest.Test(t, func(*testing.T) { noticed = p.run(wrap(p.newQueue()), map[string]int{}) != nil })
		}
		if !noticed {
			t.Errorf("no program noticed a %s element", name)
		}
	}
}

// These two queues keep quiet about a failed call's elements, as TensorFlow does.
type (
	dropsWhatItHolds struct{ intQueue }
	hidesWhatWentIn  struct{ intQueue }
)

func (q dropsWhatItHolds) DequeueMany(ctx context.Context, n int) ([]int, error) {
	items, err := q.intQueue.DequeueMany(ctx, n)
	if err != nil {
		items = nil
	}
	return items, err
}

func (q hidesWhatWentIn) EnqueueMany(ctx context.Context, items []int) (int, error) {
	n, err := q.intQueue.EnqueueMany(ctx, items)
	if err != nil {
		n = 0
	}
	return n, err
}

// checkSeeded is rapid.Check with other defaults for -rapid.seed and -rapid.checks.
func checkSeeded(t *testing.T, checks int, property func(*rapid.T)) {
	t.Helper()
	defaults := map[string]int{"rapid.seed": 1, "rapid.checks": checks}
	flag.Visit(func(f *flag.Flag) { delete(defaults, f.Name) })
	for name, value := range defaults {
		setting := flag.Lookup(name).Value
		defer setting.Set(setting.String())
		if err := setting.Set(strconv.Itoa(value)); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}
