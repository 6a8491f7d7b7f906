package vectors_test

import (
	"os"
	"testing"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// docs/tensorflow.md explains both histories.
func TestTensorFlowsKeptBugsAreIllegal(t *testing.T) {
	for file, want := range map[string]spec.ID{"lost-cancel.jsonl": 4, "torn-checkpoint.jsonl": 8} {
		t.Run(file, func(t *testing.T) {
			f, err := os.Open("tensorflow/" + file)
			if err != nil {
				t.Fatal(err)
			}
			defer f.Close()
			histories, err := history.ReadAll(f, file)
			if err != nil {
				t.Fatal(err)
			}
			report, err := linearizability.Check(t.Context(), histories[0], linearizability.Options{})
			if err != nil || report.Verdict != linearizability.Illegal || report.Violation.Call != want {
				t.Errorf("Check = %v at %+v, %v; want illegal at call %d", report.Verdict, report.Violation, err, want)
			}
		})
	}
}
