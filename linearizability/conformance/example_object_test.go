package conformance_test

import (
	"context"
	"testing"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/conformance"
)

// slotsModel defines a pool of slots. Its state is the number that are free.
func slotsModel() blocking.Model[int] {
	return blocking.Model[int]{Name: "slots", Init: func(size int) int { return size }, Ops: []blocking.Op[int]{{
		Name: "Take", Flow: +1, GivesUp: blocking.WithContext,
		Step: func(free int, c blocking.Call) (int, *blocking.Objection) {
			return free - 1, blocking.Unless(free > 0 && !c.Failed, "Take waits for a free slot")
		},
		MayWait: func(free int, _ blocking.Call) *blocking.Objection {
			return blocking.Unless(free == 0, "Take waits only while no slot is free")
		},
	}, {
		Name: "Give", Flow: -1, HandsBack: []string{"Take"},
		Step: func(free int, c blocking.Call) (int, *blocking.Objection) {
			return free + 1, blocking.Unless(!c.Failed, "Give never fails")
		},
	}}}
}

func newSlots(size int) conformance.Object {
	taken := make(chan struct{}, size)
	return conformance.Object{Ops: map[string]conformance.Func{
		"Take": func(ctx context.Context, _ int) ([]int, error) {
			select {
			case taken <- struct{}{}:
				return nil, nil
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		},
		"Give": func(context.Context, int) ([]int, error) { <-taken; return nil, nil },
	}}
}

func checkSlots(t *testing.T) {
	conformance.TestObject(t, slotsModel(), newSlots, conformance.Options{Runs: 50})
}

// A test of a pool of slots, made of a channel, against a model of one.
func ExampleTestObject() {
	goTest("TestSlots/stepped") // as go test -run does; that test calls checkSlots
	// Output: --- PASS: TestSlots
}
