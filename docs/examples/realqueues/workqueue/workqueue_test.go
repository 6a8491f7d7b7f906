// Package workqueue tests client-go's work queue, which takes a while to build.
package workqueue

import (
	"context"
	"errors"
	"slices"
	"testing"

	"k8s.io/client-go/util/workqueue"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/conformance"
)

// A key is in line at most once. One that is added while it is being worked on
// joins the line when that work is done.
type state struct {
	Line        []int
	Busy, Again [4]bool // by key
	Down        bool
}

func step(s state, c blocking.Call) (state, *blocking.Objection) {
	switch key := c.Arg; {
	case c.Op != "Get" && c.Failed:
		return s, &blocking.Objection{Rule: "only Get fails"}
	case c.Op == "Add" && !s.Down && s.Busy[key]:
		s.Again[key] = true
	case c.Op == "Add" && !s.Down && !slices.Contains(s.Line, key), c.Op == "Done" && s.Again[key]:
		s.Line, s.Busy[key], s.Again[key] = append(slices.Clip(s.Line), key), false, false
	case c.Op == "Done":
		s.Busy[key] = false
	case c.Op == "Get" && len(s.Line) == 0:
		return s, blocking.Unless(c.Failed && s.Down, "Get waits for a key, or for ShutDown")
	case c.Op == "Get":
		first := s.Line[0]
		s.Line, s.Busy[first] = s.Line[1:], true
		return s, blocking.Unless(c.Gave(first), "Get gives the first key in line")
	case c.Op == "Len":
		return s, blocking.Unless(c.Gave(len(s.Line)), "Len counts the keys in line")
	case c.Op == "ShutDown":
		s.Down = true
	}
	return s, nil
}

var model = blocking.Model[state]{Name: "work queue", Sizes: []int{1, 2, 4}, Ops: []blocking.Op[state]{
	{Name: "Add", Step: step, Flow: +1, Arg: func(d blocking.Dice) int { return d.Intn(d.Size) }},
	{Name: "Get", Step: step, Flow: -1, MayWait: func(s state, _ blocking.Call) *blocking.Objection {
		return blocking.Unless(len(s.Line) == 0 && !s.Down, "Get waits only while an open queue is empty")
	}},
	{Name: "Done", Step: step, HandsBack: []string{"Get"}},
	{Name: "Len", Step: step},
	{Name: "ShutDown", Step: step, NotAfter: "ShutDown"},
}}

func TestWorkQueue(t *testing.T) {
	conformance.TestObject(t, model, func(int) conformance.Object {
		q := workqueue.NewTyped[int]()
		return conformance.Object{Stop: q.ShutDown, Ops: map[string]conformance.Func{
			"Add":      func(_ context.Context, key int) ([]int, error) { q.Add(key); return nil, nil },
			"Done":     func(_ context.Context, key int) ([]int, error) { q.Done(key); return nil, nil },
			"Len":      func(context.Context, int) ([]int, error) { return []int{q.Len()}, nil },
			"ShutDown": func(context.Context, int) ([]int, error) { q.ShutDown(); return nil, nil },
			"Get": func(context.Context, int) ([]int, error) {
				if key, down := q.Get(); !down {
					return []int{key}, nil
				}
				return nil, errors.New("shut down")
			},
		}}
	}, conformance.Options{})
}
