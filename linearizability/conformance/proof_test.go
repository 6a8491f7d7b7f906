package conformance_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/linearizability/conformance"
	"github.com/sluice/sluice/linearizability/conformance/internal/planted"
	"github.com/sluice/sluice/linearizability/drive"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

var (
	seeds     = flag.Uint64("proof.seeds", 1, "seeds on which every planted bug must be caught")
	histories = flag.Int("proof.histories", 140, "histories in which each correct subject must raise no alarm")
)

func newImpl(d spec.Dialect) spec.Subject  { return impl.New(impl.Config{Dialect: d}) }
func newModel(d spec.Dialect) spec.Subject { return drive.NewModel(d) }

func inChan(fault planted.Fault) conformance.Suite {
	return conformance.QueueSuite(chanQueue(fault), conformance.Promises{Rendezvous: true})
}

func inCond(fault planted.Fault) conformance.Suite {
	return conformance.QueueSuite(condQueue(fault), conformance.Promises{})
}

func inNotify(fault planted.Fault) conformance.Suite {
	return conformance.QueueSuite(func(int) conformance.Queue {
		q := planted.NewNotify(fault)
		return conformance.Queue{Put: q.Put, Get: q.Get}
	}, conformance.Promises{Unbounded: true})
}

func inBatch(fault planted.Fault) conformance.Suite {
	return conformance.BatchSuite(batchQueue(fault), conformance.Rules{})
}

func inSeam(fault planted.Fault) conformance.Suite {
	return conformance.SubjectSuite(func(d spec.Dialect) spec.Subject { return planted.NewSeam(newImpl(d), fault) }, conformance.Rules{})
}

// bugs lists each planted bug with the subtest of the default suite that must
// catch it. Other subtests, the vectors among them, get no chance to help.
var bugs = []struct {
	fault   planted.Fault
	suite   func(planted.Fault) conformance.Suite
	subtest string
}{
	{planted.ChanCloseDropsItems, inChan, "stepped"},
	{planted.ChanPutAfterClose, inChan, "stepped"},
	{planted.ChanCloseStrandsPuts, inChan, "stepped"},
	{planted.ChanBufferedRendezvous, inChan, "stepped"},
	{planted.ChanCancelDropsItem, inChan, "racing"},
	{planted.ChanStaleLen, inChan, "racing"},

	{planted.CondGetWakesNobody, inCond, "stepped"},
	{planted.CondCloseWakesOne, inCond, "stepped"},
	{planted.CondDeafToCancel, inCond, "stepped"},
	{planted.CondIfForWhile, inCond, "stepped"},
	{planted.CondSwapRemove, inCond, "stepped"},
	{planted.CondUnlockedBroadcast, inCond, "racing"},
	{planted.CondCheckThenPut, inCond, "racing"},
	{planted.CondSignalsOnlyIfFull, inCond, "racing"},

	{planted.NotifyTokensMerge, inNotify, "racing"},
	{planted.NotifyCancelEatsToken, inNotify, "racing"},

	{planted.LostWakeUp, inBatch, "stepped/FIFOQueue"},
	{planted.LostCancel, inBatch, "stepped/FIFOQueue"},
	{planted.NoFlushAfterCancel, inBatch, "stepped/"},
	{planted.BargingWaiter, inBatch, "stepped/PriorityQueue"},
	{planted.CloseOvertakesEnqueue, inBatch, "stepped/FIFOQueue"},
	{planted.FloorOutlivesClose, inBatch, "stepped/RandomShuffleQueue"},
	{planted.CapacityOffByOne, inBatch, "stepped/FIFOQueue"},
	{planted.CancelPutsBack, inBatch, "stepped/FIFOQueue"},
	{planted.UpToReturnsEarly, inBatch, "stepped/FIFOQueue"},
	{planted.PutBackAtWrongEnd, inBatch, "stepped/FIFOQueue"},
	{planted.StableTies, inBatch, "stepped/PriorityQueue"},
	{planted.SkippedSample, inBatch, "stepped/RandomShuffleQueue"},
	{planted.ShuffleShifts, inBatch, "stepped/RandomShuffleQueue"},
	{planted.CancelSwallowsElement, inBatch, "racing/"},
	{planted.CheckThenPark, inBatch, "racing/"},
	{planted.InterleavedBatches, inBatch, "racing/"},

	{planted.RestoreOffByOne, inSeam, "stepped/datasets"},
	{planted.RandomSkipsSample, inSeam, "stepped/datasets"},
	{planted.NeverReshuffles, inSeam, "stepped/datasets"},
	{planted.ShuffleBufferOffByOne, inSeam, "stepped/datasets"},
	{planted.KeepsRemainder, inSeam, "stepped/datasets"},
	{planted.OptionalEndFails, inSeam, "stepped/datasets"},
	{planted.SharedElementSlot, inSeam, "racing/datasets"},

	{planted.PostIncrement, inSeam, "stepped/counters"},
	{planted.UnreducedCounter, inSeam, "stepped/counters"},
	{planted.LostUpdate, inSeam, "racing/counters"},

	{planted.AddNLeftToRight, inSeam, "stepped/optionals"},
	{planted.NoneAddsAsZero, inSeam, "stepped/optionals"},
	{planted.ShapesUnchecked, inSeam, "stepped/optionals"},
	{planted.ZerosLikeIsNone, inSeam, "stepped/optionals"},
}

func countCalls(h *history.History) (n int) {
	for _, e := range h.Events {
		if e.Kind == history.Call {
			n++
		}
	}
	return n
}

func TestPlantedBugsAreCaught(t *testing.T) {
	for _, bug := range bugs {
		t.Run(string(bug.fault), func(t *testing.T) {
			suite := bug.suite(bug.fault)
			family, racing := strings.CutPrefix(bug.subtest, "racing")
			var sum, latest, longest int
			for seed := uint64(1); seed <= *seeds; seed++ {
				o := suite.Run(t, "^"+bug.subtest, conformance.Options{Seed: seed})
				if o.Shrink == nil {
					t.Errorf("seed %d: not caught in %d histories (error: %v)", seed, o.Legal, o.Err)
					continue
				}
				sum, latest = sum+o.Legal+1, max(latest, o.Legal+1)
				if racing {
					continue
				}
				h, report := o.Shrink()
				if longest = max(longest, countCalls(h)); countCalls(h) > 8 || !strings.Contains(report, "rule:") {
					t.Errorf("seed %d: shrunk to %d calls, want at most 8 and a broken rule:\n%s", seed, countCalls(h), report)
				}
				if !bug.suite(planted.None).Passes(t, h) {
					t.Errorf("seed %d: the shrunk script fails without the bug too:\n%s", seed, report)
				}
			}
			caught := fmt.Sprintf("%s: caught by history %d on average and %d at the latest", bug.fault, sum/int(*seeds), latest)
			if !racing {
				t.Logf("%s, shrunk to at most %d calls", caught, longest)
				return
			}
			t.Log(caught)
			// That it takes a race is a claim too.
			wantPass(t, suite.Run(t, "^stepped"+family, conformance.Options{Runs: 10 * int(*seeds)}))
		})
	}
}

func TestPlantedBugsAreDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/testing.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, bug := range bugs {
		if !strings.Contains(string(page), "`"+string(bug.fault)+"`") {
			t.Errorf("docs/testing.md does not list %s", bug.fault)
		}
	}
}

func wantPass(t *testing.T, o conformance.Outcome) {
	t.Helper()
	switch {
	case o.Shrink != nil:
		_, report := o.Shrink()
		t.Errorf("%v:\n%s", o.Err, report)
	case o.Err != nil || o.Legal == 0:
		t.Errorf("%d legal histories, and the error %v", o.Legal, o.Err)
	}
}

func TestCorrectSubjectsRaiseNoAlarm(t *testing.T) {
	strictest := conformance.Rules{Atomic: true, Messages: true}
	for _, subject := range []struct {
		name     string
		suite    conformance.Suite
		subtests int // that generate histories
	}{
		{"impl", conformance.SubjectSuite(newImpl, strictest), 14},
		{"model", conformance.SubjectSuite(newModel, strictest), 14},
		{"channel", conformance.QueueSuite(chanQueue(planted.None), chanPromises), 2},
		{"cond", conformance.QueueSuite(condQueue(planted.None), condPromises), 2},
		// These carry planted bugs too, so they must be right without them.
		{"notify", inNotify(planted.None), 2},
		{"batch", inBatch(planted.None), 6},
		{"seam", inSeam(planted.None), 14},
	} {
		t.Run(subject.name, func(t *testing.T) {
			runs := (*histories + subject.subtests - 1) / subject.subtests
			o := subject.suite.Run(t, "^(stepped|racing)", conformance.Options{Runs: runs})
			wantPass(t, o)
			t.Logf("%d histories legal, %d undecided", o.Legal, o.Undecided)
			if o.Legal < *histories || o.Undecided*1000 > o.Legal+o.Undecided {
				t.Errorf("want at least %d legal, and 99.9%% decided", *histories)
			}
		})
	}
}
