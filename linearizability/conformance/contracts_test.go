package conformance_test

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/linearizability/conformance"
)

type promises = conformance.Promises

// contracts are followed by a [Lines] queue with every op.
var contracts = map[string]promises{
	"fair":               {Fair: true, StrictClose: true},
	"no contexts":        {PutIgnoresContext: true, GetIgnoresContext: true},
	"one of each":        {OneProducer: true, OneConsumer: true, WeakTry: true},
	"late put forbidden": {LatePut: conformance.LatePutForbidden},
	"late put dropped":   {LatePut: conformance.LatePutDropped, StrictClose: true},
	"late put accepted":  {LatePut: conformance.LatePutAccepted},
	"drop the oldest":    {DropOldest: true},
	"unbounded":          {Unbounded: true, GetIgnoresContext: true},
}

func TestContractsPass(t *testing.T) {
	for name, p := range contracts {
		t.Run(name, func(t *testing.T) {
			o := conformance.QueueSuite(linesQueue(p, true, None, inSlice), p).Run(t, "", conformance.Options{Runs: *histories / 3})
			wantPass(t, o)
			t.Logf("%d histories legal, %d undecided", o.Legal, o.Undecided)
		})
	}
}

func TestReportNamesTheMissingPromise(t *testing.T) {
	for hint, p := range map[string]promises{
		"legal with PutIgnoresContext": {PutIgnoresContext: true},
		"legal with GetIgnoresContext": {GetIgnoresContext: true},
		"with LatePutDropped":          {LatePut: conformance.LatePutDropped},
		"with LatePutAccepted":         {LatePut: conformance.LatePutAccepted},
		"with DropOldest":              {DropOldest: true},
		"with Unbounded":               {Unbounded: true},
	} {
		t.Run(hint, func(t *testing.T) {
			wantFailure(t, conformance.QueueSuite(linesQueue(p, false, None, inSlice), promises{}).Run(t, "stepped", conformance.Options{}), hint)
		})
	}
	t.Run("a panic", func(t *testing.T) {
		closesChannel := func(capacity int) conformance.Queue {
			c := make(chan int, capacity)
			q := conformance.Channels(c, c)
			return conformance.Queue{Put: q.Put, Get: q.Get, Close: q.Close}
		}
		wantFailure(t, conformance.QueueSuite(closesChannel, promises{}).Run(t, "stepped", conformance.Options{}), "would not be made with LatePutForbidden")
	})
}

func TestChannels(t *testing.T) {
	conformance.TestQueue(t, func(capacity int) conformance.Queue {
		c := make(chan int, capacity)
		q := conformance.Channels(c, c)
		q.TryGet = func() (v int, ok bool) {
			select {
			case v, ok = <-c:
			default:
			}
			return v, ok
		}
		return q
	}, promises{Fair: true, Rendezvous: true}, conformance.Options{Runs: *histories / 2, FailOnLeak: true})
}

// Calls that cannot be cancelled are served at the end, so that none is left behind.
func TestNoContextAndNoClose(t *testing.T) {
	p := promises{PutIgnoresContext: true, GetIgnoresContext: true}
	conformance.TestQueue(t, func(capacity int) conformance.Queue {
		q := linesQueue(p, false, None, inSlice)(capacity)
		return conformance.Queue{Put: q.Put, Get: q.Get}
	}, p, conformance.Options{Runs: 40, FailOnLeak: true})
}

func TestSpinning(t *testing.T) {
	conformance.TestQueue(t, func(int) conformance.Queue {
		var slot atomic.Int64
		return conformance.Queue{
			Put: func(_ context.Context, v int) error {
				for !slot.CompareAndSwap(0, int64(v)) {
					runtime.Gosched()
				}
				return nil
			},
			Get: func(context.Context) (int, error) {
				for ; ; runtime.Gosched() {
					if v := slot.Load(); v != 0 && slot.CompareAndSwap(v, 0) {
						return int(v), nil
					}
				}
			},
		}
	}, promises{PutIgnoresContext: true, GetIgnoresContext: true, Capacities: []int{1}}, conformance.Options{Runs: 2, Spins: true})
}

func TestTimeoutsInRealTime(t *testing.T) {
	suite := conformance.QueueSuite(linesQueue(promises{}, true, None, inSlice), promises{})
	wantPass(t, suite.Run(t, "stepped|racing", conformance.Options{Runs: 4, NoBubble: true}))
}
