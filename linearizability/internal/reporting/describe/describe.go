// Package describe puts calls and results into a few words for reports. Small
// values read as their String methods have them, and large ones are shortened
// with "...". Nothing that it returns holds a raw control character.
package describe

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// The most characters of an attribute, of a call's inputs, and of its outputs.
const (
	maxAttribute = 48
	maxValues    = 160
)

// Clip returns s made printable, with its middle left out if that is needed to
// fit it in about n characters.
func Clip(s string, n int) string {
	const enough = 8 // bytes for each character, so that only what may be shown is escaped
	if len(s) > enough*n {
		s = s[:enough*n/2] + s[len(s)-enough*n/2:]
	}
	runes := []rune(spec.Printable(s))
	if len(runes) <= n {
		return string(runes)
	}
	return string(runes[:n-n/4]) + "..." + string(runes[len(runes)-n/4:])
}

// Call describes a call without its ID or resource: "QueueDequeueMany(n=2)".
// Attributes that have their default values are left out.
func Call(call spec.Call) string {
	arguments := attributes(call.Op, call.Attrs)
	if len(call.Inputs) > 0 {
		arguments = append(arguments, Clip(tensors(call.Inputs, nil, 0), maxValues))
	}
	return Clip(string(call.Op), maxAttribute) + "(" + strings.Join(arguments, ", ") + ")"
}

func attributes(op spec.Op, a spec.Attrs) []string {
	var list []string
	add := func(shown bool, name string, value any) {
		if shown {
			list = append(list, name+"="+Clip(fmt.Sprint(value), maxAttribute))
		}
	}
	shuffles := op == spec.ShuffleDataset || op == spec.ShuffleAndRepeatDataset
	add(len(a.ComponentTypes) > 0, "types", a.ComponentTypes)
	add(len(a.Shapes) > 0, "shapes", a.Shapes)
	add(op.Makes() == spec.Queue && a.Capacity >= 0, "capacity", a.Capacity)
	add(a.MinAfterDequeue != 0, "min_after_dequeue", a.MinAfterDequeue)
	add(a.Container != "", "container", `"`+a.Container+`"`)
	add(a.SharedName != "", "name", `"`+a.SharedName+`"`)
	add(op == spec.QueueDequeueMany || op == spec.QueueDequeueUpTo, "n", a.N)
	add(a.CancelPendingEnqueues, "cancel_pending_enqueues", true)
	add(a.Start != 0, "start", a.Start)
	add(op == spec.RangeDataset, "stop", a.Stop)
	add(op == spec.RangeDataset && a.Step != 1, "step", a.Step)
	add(shuffles, "buffer_size", a.BufferSize)
	add(op == spec.RepeatDataset || op == spec.TakeDataset || op == spec.SkipDataset || op == spec.ShuffleAndRepeatDataset, "count", a.Count)
	add(op == spec.BatchDataset, "batch_size", a.BatchSize)
	add(a.DropRemainder, "drop_remainder", true)
	add(op == spec.ShardDataset, "num_shards", a.NumShards)
	add(op == spec.ShardDataset, "index", a.Index)
	add(len(a.OtherDatasets) > 0, "with", strings.NewReplacer("[", "#", " ", " #", "]", "").Replace(fmt.Sprint(a.OtherDatasets)))
	add(a.StopOnEmptyDataset, "stop_on_empty_dataset", true)
	add(a.Seed != 0, "seed", a.Seed)
	add(a.Seed2 != 0, "seed2", a.Seed2)
	add(a.RerandomizeEachIteration, "rerandomize", true)
	add(shuffles && !a.ReshuffleEachIteration, "reshuffle", false)
	add(op == spec.DeserializeIterator, "checkpoint", fmt.Sprint("#", a.Checkpoint))
	add(len(a.OutputTypes) > 0, "types", a.OutputTypes)
	add(len(a.OutputShapes) > 0, "shapes", a.OutputShapes)
	return list
}

// Result describes the outputs of r, or its code if it has none.
func Result(r spec.Result) string { return Clip(result(r, nil), maxValues) }

// Results describes two results side by side. What is large is shortened around
// their first difference, so the texts differ if the results do.
func Results(got, want spec.Result) (gotText, wantText string) {
	at := firstDifference(got.Outputs, want.Outputs)
	return result(got, at), result(want, at)
}

func result(r spec.Result, at focus) string {
	switch {
	case r.Code != status.OK || len(r.Outputs) == 0:
		return r.Code.String()
	case len(r.Outputs) == 1:
		return tensors(r.Outputs, at, 0)
	}
	return "(" + tensors(r.Outputs, at, 0) + ")"
}
