package fuzz_test

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/spec/history"
)

// FuzzCheck checks that the checker gives a verdict on any history that parses,
// that a stricter condition never accepts what a looser one rejects, and that
// each report can be printed. A hang shows as the fuzzer's own failure, which
// comes when one input has taken ten seconds.
func FuzzCheck(f *testing.F) {
	for _, seed := range historySeeds(f) {
		f.Add(seed)
	}
	splitOnly, err := os.ReadFile("../linearizability/testdata/split-only.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(splitOnly) // which is illegal under the first condition alone
	f.Fuzz(func(t *testing.T, data []byte) {
		for h, err := range history.Read(bytes.NewReader(data), "input") {
			if err == nil {
				checkUnderEachCondition(t, h)
			}
		}
	})
}

func checkUnderEachCondition(t *testing.T, h *history.History) {
	legal := false // under a stricter condition
	for _, options := range []linearizability.Options{{Atomic: true}, {}, {AnyOrder: true}} {
		options.Timeout, options.MemoryLimit = 200*time.Millisecond, 64<<20
		report, err := linearizability.Check(t.Context(), h, options)
		if err != nil {
			t.Fatalf("Check refuses a history that Read accepted: %v", err)
		}
		var text strings.Builder
		if err := linearizability.WriteText(&text, h, report); err != nil {
			t.Fatal(err)
		}
		if strings.ContainsFunc(text.String(), func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Fatalf("the report has a raw control character: %q", text.String())
		}
		switch report.Verdict {
		case linearizability.Legal:
			legal = true
		case linearizability.Illegal:
			if legal {
				t.Fatalf("legal under a stricter condition, but with %+v:\n%s", options, text.String())
			}
			if report.Violation == nil {
				t.Fatalf("illegal with %+v, but with no violation", options)
			}
			if err := linearizability.WriteHTML(t.Context(), io.Discard, h, report, options); err != nil {
				t.Fatal(err)
			}
		}
	}
}
