package linearizability_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

var (
	saveLong = flag.String("save", "", "a folder in which BenchmarkLong leaves its histories")
	races    = flag.Int("races", 0, "how many long racing histories of each kind TestLongRaces records and reports on")
)

func BenchmarkWide(b *testing.B) {
	for file, want := range map[string]linearizability.Verdict{
		"wide-legal.jsonl.gz": linearizability.Legal, "wide-illegal.jsonl.gz": linearizability.Illegal,
	} {
		for _, h := range load(b, file) {
			b.Run(h.Name, func(b *testing.B) {
				for b.Loop() {
					wantVerdict(b, h, linearizability.Options{}, want)
				}
			})
		}
	}
}

// BenchmarkLong reads and checks a long history, beside encoding/json merely
// decoding its lines.
func BenchmarkLong(b *testing.B) {
	for _, kind := range []spec.Op{spec.FIFOQueue, spec.PriorityQueue} {
		for _, calls := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprint(kind, "/", calls), func(b *testing.B) {
				var file bytes.Buffer
				if err := history.Write(&file, wideHistory(kind, calls)); err != nil {
					b.Fatal(err)
				}
				if *saveLong != "" {
					if err := os.WriteFile(filepath.Join(*saveLong, fmt.Sprint(kind, "-", calls, ".jsonl")), file.Bytes(), 0o666); err != nil {
						b.Fatal(err)
					}
				}
				runtime.GC()
				b.Run("sluice", func(b *testing.B) {
					for b.Loop() {
						histories, err := history.ReadAll(bytes.NewReader(file.Bytes()), "long")
						if err != nil {
							b.Fatal(err)
						}
						wantVerdict(b, histories[0], linearizability.Options{}, linearizability.Legal)
					}
				})
				b.Run("json", func(b *testing.B) {
					for b.Loop() {
						decodeLines(b, file.Bytes())
					}
				})
			})
		}
	}
}

// decodeLines is the peer. It keeps nothing.
func decodeLines(b *testing.B, file []byte) {
	type tensor struct {
		DType       string
		Shape, Data []int64
	}
	for line := range bytes.Lines(file) {
		var event struct {
			Event, Op       string
			ID, On, Client  int64
			Inputs, Outputs []tensor
		}
		if err := json.Unmarshal(line, &event); err != nil {
			b.Fatal(err)
		}
	}
}

// TestLongRaces checks histories of impl that are too long for porcupine. None
// may be illegal. With -races it reports how many are decided in time, which is a
// measurement and no part of the test.
func TestLongRaces(t *testing.T) {
	for _, w := range []race{
		{kind: spec.FIFOQueue, priorities: 1},
		{kind: spec.PriorityQueue, priorities: 1 << 40},
		{kind: spec.PriorityQueue, priorities: 100},
		{kind: spec.RandomShuffleQueue, priorities: 1},
	} {
		t.Run(fmt.Sprint(w.kind, "/", w.priorities), func(t *testing.T) {
			if *races == 0 {
				// With three clients a sweep gets through, however they race.
				w.clients, w.calls, w.capacity = 3, 600, 4
				wantVerdict(t, w.record(t), linearizability.Options{Atomic: true}, linearizability.Legal)
				return
			}
			w.clients, w.calls, w.capacity = 16, 10_000, 64
			decided, slowest := 0, time.Duration(0)
			for seed := range *races {
				w.seed = uint64(seed)
				h := w.record(t)
				start := time.Now()
				switch report, err := linearizability.Check(t.Context(), h, linearizability.Options{Timeout: 5 * time.Second}); {
				case err != nil || report.Verdict == linearizability.Illegal:
					t.Fatalf("seed %d: %v %+v", seed, err, report.Violation)
				case report.Verdict == linearizability.Legal:
					decided, slowest = decided+1, max(slowest, time.Since(start))
				}
			}
			t.Logf("%d of %d decided within 5 s, the slowest in %v", decided, *races, slowest.Round(time.Millisecond))
		})
	}
}
