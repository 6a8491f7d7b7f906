package linearizability_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

var saveTo = flag.String("save", "", "a folder in which the benchmarks and TestDecidedRaces leave their histories")

// save writes a file of histories to the folder of -save, if there is one.
func save(t testing.TB, name string, histories ...*history.History) {
	if *saveTo != "" {
		saveIn(t, *saveTo, name, histories...)
	}
}

func saveIn(t testing.TB, dir, name string, histories ...*history.History) (path string) {
	f, err := os.Create(filepath.Join(dir, name+".jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(history.Write(f, histories...), f.Close()); err != nil {
		t.Fatal(err)
	}
	return f.Name()
}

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
// decoding its lines. Run it with -cpu 1, since the peer uses one core.
func BenchmarkLong(b *testing.B) {
	for _, kind := range []spec.Op{spec.FIFOQueue, spec.PriorityQueue} {
		for _, calls := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprint(kind, "/", calls), func(b *testing.B) {
				var file bytes.Buffer
				h := wideHistory(kind, calls)
				if err := history.Write(&file, h); err != nil {
					b.Fatal(err)
				}
				save(b, fmt.Sprint(kind, "-", calls), h)
				runtime.GC()
				b.Run("sluice", func(b *testing.B) {
					for b.Loop() {
						for h, err := range linearizability.ReadPacked(bytes.NewReader(file.Bytes()), "long") {
							if err != nil {
								b.Fatal(err)
							}
							if report, err := h.Check(b.Context(), linearizability.Options{}); report.Verdict != linearizability.Legal {
								b.Fatal(report, err)
							}
						}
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
