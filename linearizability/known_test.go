package linearizability_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/vectors"
)

// patient is a timeout that no loaded machine reaches, so no verdict hangs on speed.
const patient = 5 * time.Minute

func load(t testing.TB, name string) []*history.History {
	t.Helper()
	f, err := os.Open(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	histories, err := history.ReadAll(f, name)
	if err != nil {
		t.Fatal(err)
	}
	return histories
}

func wantVerdict(t testing.TB, h *history.History, opts linearizability.Options, want linearizability.Verdict) linearizability.Report {
	t.Helper()
	opts.Timeout = patient
	report, err := linearizability.Check(t.Context(), h, opts)
	if err != nil {
		t.Fatalf("%s: %v", h.Name, err)
	}
	if report.Verdict != want {
		t.Errorf("%s with %+v is %v, want %v\n%s%+v", h.Name, opts, report.Verdict, want, report.Reason, report.Violation)
	}
	return report
}

func TestEveryRecordingIsLegal(t *testing.T) {
	histories, err := vectors.All()
	if err != nil {
		t.Fatal(err)
	}
	if len(histories) < 1912 {
		t.Fatalf("there are only %d recordings", len(histories))
	}
	for _, h := range histories {
		wantVerdict(t, h, linearizability.Options{}, linearizability.Legal)
	}
}

func TestKnownVerdicts(t *testing.T) {
	for _, c := range []struct {
		file          string
		histories     int
		split, atomic linearizability.Verdict
	}{
		{"altered-stepped.jsonl.gz", 247, linearizability.Illegal, linearizability.Illegal},
		{"altered-racing.jsonl.gz", 70, linearizability.Illegal, linearizability.Illegal},
		{"tensorflow-lost-cancel.jsonl.gz", 17, linearizability.Illegal, linearizability.Illegal},
		{"impossible-size.jsonl", 1, linearizability.Illegal, linearizability.Illegal},
		{"split-only.jsonl", 3, linearizability.Legal, linearizability.Illegal},
		{"wide-legal.jsonl.gz", 6, linearizability.Legal, linearizability.Legal},
		{"wide-illegal.jsonl.gz", 6, linearizability.Illegal, linearizability.Illegal},
	} {
		t.Run(c.file, func(t *testing.T) {
			histories := load(t, c.file)
			if len(histories) != c.histories {
				t.Fatalf("the file has %d histories, want %d", len(histories), c.histories)
			}
			for _, h := range histories {
				atomic, err := linearizability.Judge(t.Context(), h, linearizability.Options{Atomic: true, Timeout: patient})
				if err != nil || atomic.Verdict != c.atomic {
					t.Errorf("%s under the atomic condition is %+v, %v; want %v", h.Name, atomic, err, c.atomic)
				}
				v := wantVerdict(t, h, linearizability.Options{}, c.split).Violation
				if v != nil && (v.Call == 0 || v.Summary == "" || v.Rule == "" || v.Got != nil && v.Want != nil && v.Got.Equal(*v.Want)) {
					t.Errorf("%s has a poor explanation: %+v", h.Name, v)
				}
			}
		})
	}
}

// Each history is there as recorded, with a late size altered, and with two late results swapped.
func TestRacesWithALateFaultAreDecided(t *testing.T) {
	histories := load(t, "racing-300.jsonl.gz")
	if len(histories) != 60 {
		t.Fatalf("the file has %d histories, want 60", len(histories))
	}
	for i, h := range histories {
		recorded, want := histories[i-i%3], linearizability.Illegal
		if h == recorded || h.Name == "unseeded-16-300-1/swap" || h.Name == "unseeded-8-300-1/swap" {
			want = linearizability.Legal
		}
		v := wantVerdict(t, h, linearizability.Options{}, want).Violation
		if v == nil || !strings.HasSuffix(h.Name, "/size") {
			continue
		}
		if v.Got == nil || v.Got.Equal(recorded.Events[v.Event].Result) || !strings.Contains(v.Summary, "the buffer held") {
			t.Errorf("%s: the report is not about the altered size: line %d: %s", h.Name, v.Line, v.Summary)
		}
	}
}
