package conformance_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/linearizability/conformance"
	"github.com/sluice/sluice/linearizability/schedule"
)

// BenchmarkBubble runs a test of some 30 operations, with and without the scheduler.
func BenchmarkBubble(b *testing.B) {
	if !schedule.Enabled() {
		b.Skip("it needs sluice test")
	}
	// Only a test can make a bubble.
	ok := testing.RunTests(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{Name: b.Name(), F: func(t *testing.T) {
		var spent [2]time.Duration
		total := 0
		for range b.N {
			runs := 0
			body := func(t *testing.T) { runs++; smallTest(t) }
			start := time.Now()
			synctest.Test(t, body)
			spent[1] += time.Since(start)
			total, start = total+runs, time.Now()
			for range runs {
				conformance.PlainBubble(t, body)
			}
			spent[0] += time.Since(start)
		}
		b.ReportMetric(float64(total)/spent[0].Seconds(), "uncontrolled/s")
		b.ReportMetric(float64(total)/spent[1].Seconds(), "schedules/s")
		b.ReportMetric(spent[1].Seconds()/spent[0].Seconds(), "times-the-cost")
	}}})
	if !ok {
		b.Fail()
	}
}

// smallTest has 29 operations.
func smallTest(t *testing.T) {
	var mu sync.Mutex
	var wg sync.WaitGroup
	var hits atomic.Int32
	sum, results := 0, make(chan int, 3)
	for i := range 3 {
		wg.Go(func() {
			for range 2 {
				mu.Lock()
				sum += i
				mu.Unlock()
			}
			hits.Add(1)
			results <- i
		})
	}
	if wg.Wait(); <-results+<-results+<-results != 3 || sum != 6 || hits.Load() != 3 {
		t.Error("the sums are wrong")
	}
}
