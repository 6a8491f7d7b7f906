package conformance

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/sluice/sluice/docs/examples/myqueue"
	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/linearizability/internal/driving/workload"
	"github.com/sluice/sluice/linearizability/schedule"
)

// BenchmarkSchedules runs the racing scripts of TestQueue on a sync.Cond queue,
// each with and without the scheduler. It does not judge them.
func BenchmarkSchedules(b *testing.B) {
	if !schedule.Enabled() {
		b.Skip("it needs sluice test")
	}
	// Only a test can make a bubble.
	ok := testing.RunTests(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{Name: b.Name(), F: func(t *testing.T) {
		s, err := newSuite(bubbleOf(t), Options{}, queueSuite(func(capacity int) Queue {
			q := myqueue.New[int](capacity)
			return Queue{Put: q.Push, Get: q.Pop, Close: q.Close, Len: q.Len}
		}, Promises{}))
		if err != nil {
			t.Fatal(err)
		}
		random := rand.New(rand.NewPCG(1, 1))
		var spent [2]time.Duration
		for range b.N {
			sc := s.generators[0].Generate(random.IntN, workload.Style{Racing: true})
			for i, strategy := range []schedule.Strategy{nil, schedule.Sample(random)} {
				start := time.Now()
				if record, err := s.local.Run(t.Context(), sc, runner.Options{Strategy: strategy, Patience: s.Harness.Patience, QuietTime: s.Harness.Patience}); err != nil || record.Fault != nil {
					t.Fatal(err, record.Fault)
				}
				spent[i] += time.Since(start)
			}
		}
		b.ReportMetric(float64(b.N)/spent[0].Seconds(), "uncontrolled/s")
		b.ReportMetric(float64(b.N)/spent[1].Seconds(), "schedules/s")
		b.ReportMetric(spent[1].Seconds()/spent[0].Seconds(), "times-the-cost")
	}}})
	if !ok {
		b.Fail()
	}
}
