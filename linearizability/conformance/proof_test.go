package conformance_test

import (
	"flag"
	"strings"
	"testing"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/linearizability/conformance"
	"github.com/sluice/sluice/linearizability/drive"
	"github.com/sluice/sluice/linearizability/schedule"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

var (
	seeds       = flag.Uint64("proof.seeds", 1, "seeds on which every planted bug must be caught")
	unaided     = flag.Bool("proof.unaided", false, "count the races that are caught without the scheduler")
	showReports = flag.Bool("proof.reports", false, "log the report on each planted bug")
	histories   = flag.Int("proof.histories", 140, "histories in which each correct subject must raise no alarm")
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

func inTwoLock(fault Fault) conformance.Suite {
	return conformance.QueueSuite(func(capacity int) conformance.Queue {
		q := NewTwoLock(capacity, fault)
		return conformance.Queue{Put: q.Put, Get: q.Get, Close: q.Close, Len: q.Len}
	}, conformance.Promises{})
}

func inSemaphoreRing(fault Fault) conformance.Suite {
	return conformance.QueueSuite(func(capacity int) conformance.Queue {
		q := NewSemaphoreRing(capacity, fault)
		return conformance.Queue{Put: q.Put, Get: q.Get}
	}, conformance.Promises{})
}

func inSequenceRing(fault Fault) conformance.Suite {
	return conformance.QueueSuite(func(capacity int) conformance.Queue {
		q := NewSequenceRing(capacity, fault)
		return conformance.Queue{Put: q.Put, Get: q.Get}
	}, conformance.Promises{})
}

func inHandOff(fault Fault) conformance.Suite {
	return conformance.QueueSuite(func(int) conformance.Queue {
		q := &HandOff{fault: fault}
		return conformance.Queue{Put: q.Put, Get: q.Get, Close: q.Close, Len: q.Len}
	}, conformance.Promises{Unbounded: true})
}

func inTokens(fault Fault) conformance.Suite {
	return conformance.QueueSuite(func(capacity int) conformance.Queue {
		q := NewTokens(capacity, fault)
		return conformance.Queue{Put: q.Put, Get: q.Get}
	}, conformance.Promises{})
}

func inLines(fault Fault) conformance.Suite {
	return conformance.QueueSuite(linesQueue(promises{}, false, fault, inSlice), promises{Fair: true})
}

func inHeap(fault Fault) conformance.Suite {
	p := promises{Order: conformance.Priority}
	return conformance.QueueSuite(linesQueue(p, false, None, func(int) store { return &heapStore{fault: fault} }), p)
}

func inRing(fault Fault) conformance.Suite {
	p := promises{Unbounded: true}
	return conformance.QueueSuite(linesQueue(p, false, None, func(int) store { return &ringStore{fault: fault} }), p)
}

func inBlocks(fault Fault) conformance.Suite {
	p := promises{Unbounded: true}
	return conformance.QueueSuite(linesQueue(p, false, None, func(int) store { return &blockStore{fault: fault} }), p)
}

func inCountingRing(fault Fault) conformance.Suite {
	return conformance.QueueSuite(linesQueue(promises{}, false, None, func(n int) store { return newCountingStore(n, fault) }), promises{})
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

	{TwoLockUnlockedSignal, inTwoLock, "racing"},
	{TwoLockCountsFirst, inTwoLock, "racing"},
	{TwoLockOrder, inTwoLock, "racing"},
	{TwoLockStaleCount, inTwoLock, "racing"},

	{SemaphoreClaimThenWrite, inSemaphoreRing, "racing"},
	{SemaphoreEarlyRelease, inSemaphoreRing, "racing"},
	{SequenceStoreForSwap, inSequenceRing, "racing"},
	{SequencePublishesFirst, inSequenceRing, "racing"},

	{HandOffCancelLeaves, inHandOff, "racing"},
	{HandOffAfterUnlock, inHandOff, "racing"},
	{HandOffStaleClosed, inHandOff, "racing"},
	{HandOffReadsTwice, inHandOff, "racing"},

	{TokenSignalBlocks, inTokens, "racing|^wide"},

	{LinesDeadlineStays, inLines, "stepped"},
	{LinesIdleMinute, inLines, "stepped"},
	{LinesTimeoutDropsItem, inLines, "racing"},
	{HeapLeftOnly, inHeap, "stepped"},

	{LinesCloseWakesBatch, inLines, "wide"},
	{RingGrowsWrapped, inRing, "wide"},
	{RingShrinksWrapped, inRing, "wide|^soak"},
	{BlockKeepsLink, inBlocks, "wide|^soak"},
	{IndexWrapsAt8Bits, inCountingRing, "soak"},
	{IndexWrapsAt16Bits, inCountingRing, "soak"},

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
			racing := strings.HasPrefix(bug.subtest, "racing")
			options, subtests := conformance.Options{}, "^"+bug.subtest
			if racing && !schedule.Enabled() {
				if options.Timeout, subtests = impatient.Timeout, subtests+"|^wide|^soak"; !*unaided {
					t.Skip("only sluice test is sure to catch a race")
				}
			}
			var caught, sum, latest, longest int
			for options.Seed = 1; options.Seed <= *seeds; options.Seed++ {
				o := suite.Run(t, subtests, options)
				if o.Shrink != nil {
					caught, sum, latest = caught+1, sum+o.Legal+1, max(latest, o.Legal+1)
				}
				if large := !racing && !strings.HasPrefix(bug.subtest, "stepped"); large && o.Shrink != nil && !*showReports {
					continue // it takes many calls, so shrinking takes long
				} else if racing && (!schedule.Enabled() || o.Shrink != nil && options.Seed > 1) {
					continue
				} else if o.Shrink == nil {
					t.Errorf("seed %d: not caught in %d histories (error: %v)", options.Seed, o.Legal, o.Err)
					continue
				}
				h, report := o.Shrink()
				if *showReports && options.Seed == 1 {
					t.Log(report)
				}
				if h == nil || strings.HasPrefix(bug.subtest, "wide") {
					continue
				}
				most := 8
				if bug.fault == HeapLeftOnly {
					most = 10 // it takes 7, and then only with the right elements
				}
				if longest = max(longest, countCalls(h)); countCalls(h) > most || !racing && !strings.Contains(report, "rule:") {
					t.Errorf("seed %d: shrunk to %d calls, want at most %d and a broken rule:\n%s", options.Seed, countCalls(h), most, report)
				}
				if !bug.suite(None).Passes(t, h) {
					t.Errorf("seed %d: the shrunk script fails without the bug too:\n%s", options.Seed, report)
				}
			}
			t.Logf("%s: caught on %d of %d seeds, by history %d on average and %d at the latest, and shrunk to at most %d calls",
				bug.fault, caught, *seeds, sum/max(caught, 1), latest, longest)
		})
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
		{"two locks", inTwoLock(None), 2},
		{"semaphore ring", inSemaphoreRing(None), 2},
		{"sequence ring", inSequenceRing(None), 2},
		{"hand-off", inHandOff(None), 2},
		{"tokens", inTokens(None), 2},
		{"lines", inLines(None), 2},
		{"heap", inHeap(None), 2},
		{"ring", inRing(None), 2},
		{"blocks", inBlocks(None), 2},
		{"counting ring", inCountingRing(None), 2},
		{"batch", inBatch(None), 6},
		{"seam", inSeam(None), 14},
	} {
		t.Run(subject.name, func(t *testing.T) {
			runs := (*histories + subject.subtests - 1) / subject.subtests
			o := subject.suite.Run(t, "^(stepped|racing|wide|soak)", conformance.Options{Runs: runs})
			wantPass(t, o)
			t.Logf("%d histories legal, %d undecided", o.Legal, o.Undecided)
			if o.Legal < *histories || o.Undecided*1000 > o.Legal+o.Undecided {
				t.Errorf("want at least %d legal, and 99.9%% decided", *histories)
			}
		})
	}
}
