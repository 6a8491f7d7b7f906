package linearizability_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// BenchmarkGrowth runs sluice check and sluice replay on stepped histories, on one core,
// and reports how many times the CPU time at n = 100,000 is of that at n = 10,000.
// Each run has a process of its own, so that none inherits another's heap.
func BenchmarkGrowth(b *testing.B) {
	sluice := filepath.Join(b.TempDir(), "sluice")
	if out, err := exec.Command("go", "build", "-o", sluice, "../cmd/sluice").CombinedOutput(); err != nil {
		b.Fatal(err, string(out))
	}
	for _, growth := range slices.Sorted(maps.Keys(growths)) {
		for _, kind := range []string{"fifo", "priority", "tied", "seeded", "unseeded"} {
			if growth != "calls" && growth != "backlog" && kind != "fifo" {
				continue // the lines are the same in every kind
			}
			b.Run(growth+"/"+kind, func(b *testing.B) {
				dir := b.TempDir()
				files := [2]string{saveIn(b, dir, "small", grown(growth, kind, 10_000)), saveIn(b, dir, "large", grown(growth, kind, 100_000))}
				spent := map[string]*[2]float64{"check": {}, "replay": {}}
				for b.Loop() {
					for command, seconds := range spent {
						// Both sizes get as long a stretch of a machine whose speed wanders.
						for _, i := range []int{0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0} {
							run := exec.Command(sluice, command, files[i])
							run.Env = append(os.Environ(), "GOMAXPROCS=1")
							if out, err := run.CombinedOutput(); err != nil {
								b.Fatal(err, string(out))
							}
							seconds[i] += (run.ProcessState.UserTime() + run.ProcessState.SystemTime()).Seconds()
						}
					}
				}
				b.ReportMetric(0, "ns/op")
				for command, seconds := range spent {
					b.ReportMetric(seconds[1]/float64(b.N), command+"-s")
					b.ReportMetric(seconds[1]/(seconds[0]/10), command+"-times")
				}
			})
		}
	}
}
