//go:build unix

package linearizability_test

import (
	"maps"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/drive"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// BenchmarkGrowth checks and replays stepped histories at n = 20,000, and reports how
// many times the CPU time each takes of that at n = 2,000. Run it with -cpu 1.
func BenchmarkGrowth(b *testing.B) {
	const small, large = 2_000, 20_000
	target := drive.Local(drive.LocalConfig{
		New:    func(d spec.Dialect) spec.Subject { return impl.New(impl.Config{Dialect: d}) },
		Parked: func(s spec.Subject) int { return s.(*impl.Resources).Parked() },
	})
	jobs := map[string]func(*testing.B, *history.History){
		"check": func(b *testing.B, h *history.History) {
			wantVerdict(b, h, linearizability.Options{}, linearizability.Legal)
		},
		"replay": func(b *testing.B, h *history.History) {
			if outcome, err := drive.Replay(b.Context(), target, h, drive.ReplayOptions{}); outcome.Verdict != drive.Pass {
				b.Fatal(outcome.Reason, err)
			}
		},
	}
	for _, growth := range slices.Sorted(maps.Keys(growths)) {
		for _, kind := range []string{"fifo", "priority", "tied", "seeded", "unseeded"} {
			if growth != "calls" && growth != "backlog" && kind != "fifo" {
				continue // the lines are the same in every kind
			}
			b.Run(growth+"/"+kind, func(b *testing.B) {
				// Both are in memory throughout, so that the collector has the same to do.
				histories := [2]*history.History{grown(growth, kind, small), grown(growth, kind, large)}
				save(b, histories[0].Name, histories[0])
				save(b, histories[1].Name, histories[1])
				spent := map[string]*[2]time.Duration{"check": {}, "replay": {}}
				for b.Loop() {
					for name, job := range jobs {
						spent[name][0] += cpuTime(b, func() { repeat(large/small, func() { job(b, histories[0]) }) }) / (large / small)
						spent[name][1] += cpuTime(b, func() { job(b, histories[1]) })
					}
				}
				b.ReportMetric(0, "ns/op")
				for name, times := range spent {
					b.ReportMetric(times[1].Seconds()/float64(b.N), name+"-s")
					b.ReportMetric(times[1].Seconds()/times[0].Seconds(), name+"-times")
				}
			})
		}
	}
}

func cpuTime(b *testing.B, f func()) time.Duration {
	now := func() time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	runtime.GC()
	start := now()
	f()
	return now() - start
}
