package history_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// The lines of a long history are decoded in parallel.
func TestLongHistoryKeepsItsOrderAndItsFirstError(t *testing.T) {
	const calls = 40_000
	lines := make([]string, calls)
	for i := range lines {
		lines[i] = fmt.Sprintf(`{"event":"call","id":%d,"op":"OptionalNone"}`, i+1)
	}
	histories, err := history.ReadAll(strings.NewReader(strings.Join(lines, "\n")), "long")
	if err != nil || len(histories[0].Events) != calls {
		t.Fatalf("did not read %d events: %v", calls, err)
	}
	for i, e := range histories[0].Events {
		if e.ID != spec.ID(i+1) || e.Line != i+1 {
			t.Fatalf("event %d has id %d and line %d", i, e.ID, e.Line)
		}
	}
	for bad := calls - 500; bad > calls/2; bad -= 6000 { // each before the last
		lines[bad-1] = "{"
		_, err := history.ReadAll(strings.NewReader(strings.Join(lines, "\n")), "long")
		if e, ok := errors.AsType[*history.Error](err); !ok || e.Line != bad {
			t.Errorf("got %v, want an error at line %d", err, bad)
		}
	}
}
