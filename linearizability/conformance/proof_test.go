package conformance_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/linearizability/conformance"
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

func inChan(fault Fault) conformance.Suite {
	return conformance.QueueSuite(chanQueue(fault), conformance.Promises{Rendezvous: true})
}

func inCond(fault Fault) conformance.Suite {
	return conformance.QueueSuite(condQueue(fault), conformance.Promises{})
}

func inNotify(fault Fault) conformance.Suite {
	return conformance.QueueSuite(func(int) conformance.Queue {
		q := NewNotify(fault)
		return conformance.Queue{Put: q.Put, Get: q.Get}
	}, conformance.Promises{Unbounded: true})
}

func inBatch(fault Fault) conformance.Suite {
	return conformance.BatchSuite(batchQueue(fault), conformance.Rules{})
}

func inSeam(fault Fault) conformance.Suite {
	return conformance.SubjectSuite(func(d spec.Dialect) spec.Subject { return NewSeam(newImpl(d), fault) }, conformance.Rules{})
}

// bugs lists each planted bug with the subtest of the default suite that must
// catch it. Other subtests, the vectors among them, get no chance to help.
var bugs = []struct {
	fault   Fault
	suite   func(Fault) conformance.Suite
	subtest string
}{
	{ChanCloseDropsItems, inChan, "stepped"},
	{ChanPutAfterClose, inChan, "stepped"},
	{ChanCloseStrandsPuts, inChan, "stepped"},
	{ChanBufferedRendezvous, inChan, "stepped"},
	{ChanCancelDropsItem, inChan, "racing"},
	{ChanStaleLen, inChan, "racing"},

	{CondGetWakesNobody, inCond, "stepped"},
	{CondCloseWakesOne, inCond, "stepped"},
	{CondDeafToCancel, inCond, "stepped"},
	{CondIfForWhile, inCond, "stepped"},
	{CondSwapRemove, inCond, "stepped"},
	{CondUnlockedBroadcast, inCond, "racing"},
	{CondCheckThenPut, inCond, "racing"},
	{CondSignalsOnlyIfFull, inCond, "racing"},

	{NotifyTokensMerge, inNotify, "racing"},
	{NotifyCancelEatsToken, inNotify, "racing"},

	{LostWakeUp, inBatch, "stepped/FIFOQueue"},
	{LostCancel, inBatch, "stepped/FIFOQueue"},
	{NoFlushAfterCancel, inBatch, "stepped/"},
	{BargingWaiter, inBatch, "stepped/PriorityQueue"},
	{CloseOvertakesEnqueue, inBatch, "stepped/FIFOQueue"},
	{FloorOutlivesClose, inBatch, "stepped/RandomShuffleQueue"},
	{CapacityOffByOne, inBatch, "stepped/FIFOQueue"},
	{CancelPutsBack, inBatch, "stepped/FIFOQueue"},
	{UpToReturnsEarly, inBatch, "stepped/FIFOQueue"},
	{PutBackAtWrongEnd, inBatch, "stepped/FIFOQueue"},
	{StableTies, inBatch, "stepped/PriorityQueue"},
	{SkippedSample, inBatch, "stepped/RandomShuffleQueue"},
	{ShuffleShifts, inBatch, "stepped/RandomShuffleQueue"},
	{CancelSwallowsElement, inBatch, "racing/"},
	{CheckThenPark, inBatch, "racing/"},
	{InterleavedBatches, inBatch, "racing/"},

	{RestoreOffByOne, inSeam, "stepped/datasets"},
	{RandomSkipsSample, inSeam, "stepped/datasets"},
	{NeverReshuffles, inSeam, "stepped/datasets"},
	{ShuffleBufferOffByOne, inSeam, "stepped/datasets"},
	{KeepsRemainder, inSeam, "stepped/datasets"},
	{OptionalEndFails, inSeam, "stepped/datasets"},
	{SharedElementSlot, inSeam, "racing/datasets"},

	{PostIncrement, inSeam, "stepped/counters"},
	{UnreducedCounter, inSeam, "stepped/counters"},
	{LostUpdate, inSeam, "racing/counters"},

	{AddNLeftToRight, inSeam, "stepped/optionals"},
	{NoneAddsAsZero, inSeam, "stepped/optionals"},
	{ShapesUnchecked, inSeam, "stepped/optionals"},
	{ZerosLikeIsNone, inSeam, "stepped/optionals"},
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
				if !bug.suite(None).Passes(t, h) {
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
		{"channel", conformance.QueueSuite(chanQueue(None), chanPromises), 2},
		{"cond", conformance.QueueSuite(condQueue(None), condPromises), 2},
		// These carry planted bugs too, so they must be right without them.
		{"notify", inNotify(None), 2},
		{"batch", inBatch(None), 6},
		{"seam", inSeam(None), 14},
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
