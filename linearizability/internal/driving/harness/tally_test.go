package harness_test

import (
	"testing"

	"github.com/sluice/sluice/linearizability/internal/driving/harness"
)

func TestWideScriptsRaceWhileTheCheckerKeepsUp(t *testing.T) {
	for _, test := range []struct {
		legal, undecided int
		want             bool
	}{{0, 0, true}, {0, 1, true}, {0, 2, false}, {99, 2, false}, {100, 2, true}, {100, 3, false}} {
		count := harness.Tally{Legal: test.legal, Undecided: test.undecided}
		if got := count.KeepsUp(); got != test.want {
			t.Errorf("with %d legal and %d undecided, KeepsUp = %v, want %v", test.legal, test.undecided, got, test.want)
		}
	}
}
