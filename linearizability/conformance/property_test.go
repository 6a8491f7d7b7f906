package conformance_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/linearizability/conformance"
	"github.com/sluice/sluice/linearizability/schedule"
	"github.com/sluice/sluice/spec"
)

func seamProperty(fault Fault, ops ...spec.Op) func(*rapid.T) {
	return conformance.SubjectProperty(func(d spec.Dialect) spec.Subject { return NewSeam(newImpl(d), fault) }, conformance.Rules{Ops: ops}, few)
}

var properties = map[string]func(*rapid.T){
	"queue":   conformance.QueueProperty(condQueue(CondCloseWakesOne), conformance.Promises{}, few),
	"clock":   conformance.QueueProperty(linesQueue(promises{}, false, LinesIdleMinute, inSlice), promises{}, few),
	"batch":   conformance.BatchQueueProperty(batchQueue(LostCancel), conformance.Rules{}, few),
	"race":    seamProperty(LostUpdate, spec.Variable, spec.ObtainNext),
	"dataset": seamProperty(RestoreOffByOne, spec.RangeDataset, spec.MakeIterator, spec.IteratorGetNext, spec.SerializeIterator, spec.DeserializeIterator),
}

// TestProperty is what the child process runs.
func TestProperty(t *testing.T) {
	property, ok := properties[os.Getenv(scenarioVariable)]
	if os.Getenv(scenarioVariable) == "undecided" {
		property = inCond(None).Undecidable().Property()
	} else if !ok {
		t.Skip("only TestRapidShrinksAndRepeats runs this")
	}
	rapid.Check(t, property)
}

func TestTooManyUndecidedHistoriesAreNoPass(t *testing.T) {
	const want = "too many for a pass"
	if o := inCond(None).Undecidable().Run(t, "stepped", few); o.Err == nil || !strings.Contains(o.Err.Error(), want) {
		t.Errorf("the suite ends with the error %v", o.Err)
	}
	if output, passed := runScenario(t, "undecided", t.TempDir(), "-test.run=^TestProperty$", "-rapid.seed=1"); passed || !strings.Contains(output, want) {
		t.Errorf("the property ends so:\n%s", output)
	}
}

func TestRapidShrinksAndRepeats(t *testing.T) {
	for name := range properties {
		t.Run(name, func(t *testing.T) {
			if name == "race" && !schedule.Enabled() {
				t.Skip("only sluice test is sure to repeat a race")
			}
			t.Parallel()
			dir := t.TempDir()
			output, passed := runScenario(t, name, dir, "-test.run=^TestProperty$", "-rapid.seed=1", "-rapid.checks=1000", "-rapid.shrinktime=5m")
			shrunk := regexp.MustCompile(`the script has [1-8] calls`)
			if passed || !shrunk.MatchString(output) || !strings.Contains(output, "[rapid] failed after") || !strings.Contains(output, "line | client") {
				t.Fatalf("want a failure of at most 8 calls, with its table:\n%s", output)
			}
			if !schedule.Enabled() && strings.Contains(output, "this takes a race") {
				t.Errorf("the bug needs no race, but the failure may not repeat:\n%s", output)
			}
			if files, _ := filepath.Glob(filepath.Join(dir, "testdata/rapid/*/*.fail")); len(files) != 1 {
				t.Fatalf("the fail files are %q, want one", files)
			}
			if output, passed := runScenario(t, name, dir, "-test.run=^TestProperty$", "-rapid.checks=0"); passed || !shrunk.MatchString(output) {
				t.Errorf("the fail file does not repeat the failure:\n%s", output)
			}
		})
	}
}
