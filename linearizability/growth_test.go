package linearizability_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
)

// BenchmarkGrowth runs sluice check and sluice replay on stepped histories, and compares
// n = 100,000 with n = 10,000.
func BenchmarkGrowth(b *testing.B) {
	sluice := build(b)
	for _, growth := range slices.Sorted(maps.Keys(growths)) {
		for _, kind := range []string{"fifo", "priority", "tied", "seeded", "unseeded"} {
			if growth != "calls" && growth != "backlog" && kind != "fifo" {
				continue // the lines are the same in every kind
			}
			for _, command := range []string{"check", "replay"} {
				b.Run(growth+"/"+kind+"/"+command, func(b *testing.B) {
					compare(b, sluice, command, grown(growth, kind, 10_000), 10, grown(growth, kind, 100_000), 0)
				})
			}
		}
	}
}

// BenchmarkQueueGrowth is [BenchmarkGrowth] for sluice check on an ordinary queue.
func BenchmarkQueueGrowth(b *testing.B) {
	sluice := build(b)
	for _, growth := range slices.Sorted(maps.Keys(queueGrowths)) {
		b.Run(growth, func(b *testing.B) {
			compare(b, sluice, "check", grownQueue(growth, 10_000), 10, grownQueue(growth, 100_000), 0)
		})
	}
	b.Run("swapped", func(b *testing.B) {
		compare(b, sluice, "check", withLastTwoSwapped(grownQueue("backlog", 10_000)), 10, withLastTwoSwapped(grownQueue("backlog", 100_000)), 1)
	})
}

// BenchmarkQueueAgainstFormat1 compares a million alternating puts and gets with as many enqueues and dequeues.
func BenchmarkQueueAgainstFormat1(b *testing.B) {
	const calls = 1_000_000
	s := &stepper{race: raceKinds["fifo"]}
	s.do(spec.FIFOQueue, spec.Attrs{ComponentTypes: []tensor.DType{tensor.Int64}, Capacity: -1})
	for i := range int64(calls / 2) {
		s.do(spec.QueueEnqueue, spec.Attrs{}, tensor.Scalar(i))
		s.do(spec.QueueDequeue, spec.Attrs{})
	}
	compare(b, build(b), "check", &s.History, 2, grownQueue("calls", calls), 0)
}

func build(b *testing.B) (sluice string) {
	sluice = filepath.Join(b.TempDir(), "sluice")
	if out, err := exec.Command("go", "build", "-o", sluice, "../cmd/sluice").CombinedOutput(); err != nil {
		b.Fatal(err, string(out))
	}
	return sluice
}

// compare reports the CPU time and the peak memory of a command on history h, and how many times
// each is of that on its peer, which is run so many times around it.
func compare(b *testing.B, sluice, command string, peer *history.History, times int, h *history.History, status int) {
	dir := b.TempDir()
	files := [2]string{saveIn(b, dir, "peer", peer), saveIn(b, dir, "own", h)}
	var seconds, megabytes [2]float64
	run := func(i, times int) {
		for range times {
			s, m := cost(b, status, sluice, command, files[i])
			seconds[i], megabytes[i] = seconds[i]+s, max(megabytes[i], m)
		}
	}
	for b.Loop() {
		// Both get as long a stretch of a machine whose speed wanders.
		run(0, times/2)
		// A virtual machine's host may have taken free memory back. The peer's runs
		// hand theirs on to each other, and this does the same for h.
		cost(b, status, sluice, command, files[1])
		run(1, 1)
		run(0, times/2)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(seconds[1]/float64(b.N), "s")
	b.ReportMetric(seconds[1]/seconds[0]*float64(times), "times-s")
	b.ReportMetric(megabytes[1], "MB")
	b.ReportMetric(megabytes[1]/megabytes[0], "times-MB")
}

// cost runs a command on one core. GNU time starts it, since a child of this process would
// count this one's memory as its own.
func cost(b *testing.B, status int, command ...string) (seconds, megabytes float64) {
	run := exec.Command("/usr/bin/time", append([]string{"-f", "%M"}, command...)...)
	run.Env = append(os.Environ(), "GOMAXPROCS=1")
	out, err := run.CombinedOutput()
	if run.ProcessState.ExitCode() != status {
		b.Fatal(err, string(out))
	}
	words := strings.Fields(string(out))
	kibibytes, err := strconv.ParseFloat(words[len(words)-1], 64)
	if err != nil {
		b.Fatal(err)
	}
	return (run.ProcessState.UserTime() + run.ProcessState.SystemTime()).Seconds(), kibibytes * 1.024 / 1000
}
