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
						for range 5 {
							seconds[0] += cpuSeconds(b, sluice, command, files[0])
						}
						// A virtual machine's host may have taken free memory back. The small runs
						// hand theirs on to each other, and this does the same for the large one.
						cpuSeconds(b, sluice, command, files[1])
						seconds[1] += cpuSeconds(b, sluice, command, files[1])
						for range 5 {
							seconds[0] += cpuSeconds(b, sluice, command, files[0])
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

func cpuSeconds(b *testing.B, program string, args ...string) float64 {
	run := exec.Command(program, args...)
	run.Env = append(os.Environ(), "GOMAXPROCS=1")
	if out, err := run.CombinedOutput(); err != nil {
		b.Fatal(err, string(out))
	}
	return (run.ProcessState.UserTime() + run.ProcessState.SystemTime()).Seconds()
}
