package object_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec/history"
)

// Two Puts race, and the one that began later turns out to have gone in first.
const overtaking = `{"event":"begin","format":2,"object":"list"}
{"event":"call","id":1,"op":"New","inputs":[9]}
{"event":"return","id":1}
{"event":"call","id":2,"op":"Put","inputs":[7]}
{"event":"call","id":3,"op":"Put","inputs":[8]}
{"event":"return","id":2}
{"event":"return","id":3}
{"event":"call","id":4,"op":"List","inputs":[]}
{"event":"return","id":4,"outputs":[8,7]}
`

func list(put func([]int, int) []int) object.Of[[]int] {
	return object.Of[[]int]{Audit: new(object.Audit), Model: blocking.Model[[]int]{
		Init: func(size int) []int { return make([]int, 0, size) },
		Ops: []blocking.Op[[]int]{
			{Name: "Put", Step: func(s []int, c blocking.Call) ([]int, *blocking.Objection) { return put(s, c.Arg), nil }},
			{Name: "List", Step: func(s []int, c blocking.Call) ([]int, *blocking.Objection) {
				return s, blocking.Unless(slices.Equal(s, c.Results), "List gives all")
			}},
		},
	}}
}

func TestStatesThatShareMemory(t *testing.T) {
	all, err := history.ReadAll(strings.NewReader(overtaking), "")
	if err != nil {
		t.Fatal(err)
	}
	log := part.LogOf(all[0].Header, all[0].Events)
	careful := list(func(s []int, v int) []int { return append(slices.Clip(s), v) })
	if legal, err := careful.Judge(t.Context(), log, object.SmallMemory); !legal || err != nil {
		t.Errorf("with a careful model: legal is %v, and the error %v", legal, err)
	}
	// The second order overwrites the states of the first, which the search still has.
	careless := list(func(s []int, v int) []int { return append(s, v) })
	if _, err := careless.Judge(t.Context(), log, object.SmallMemory); !errors.Is(err, object.ErrModel) {
		t.Errorf("with a careless model: got the error %v, want the model blamed", err)
	}
	if legal, err := careful.Judge(t.Context(), log, 600); legal || err == nil || !strings.Contains(err.Error(), "memory limit") {
		t.Errorf("with no memory: legal is %v, and the error %v", legal, err)
	}
}
