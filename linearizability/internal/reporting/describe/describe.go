// Package describe puts calls and results into a few words for reports. Small
// values read as their String methods have them, and large ones are shortened
// with "...". Nothing that it returns holds a raw control character.
package describe

import (
	"cmp"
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
	var arguments []string
	for _, a := range call.Op.Def().Attrs {
		if value := a.Given(&call.Attrs); value != nil {
			arguments = append(arguments, cmp.Or(a.Label, a.Name)+"="+Clip(attribute(value), maxAttribute))
		}
	}
	if len(call.Inputs) > 0 {
		arguments = append(arguments, Clip(tensors(call.Inputs, nil, 0), maxValues))
	}
	return Clip(string(call.Op), maxAttribute) + "(" + strings.Join(arguments, ", ") + ")"
}

func attribute(value any) string {
	switch text := fmt.Sprint(value); value.(type) {
	case string:
		return `"` + text + `"`
	case spec.ID, []spec.ID:
		return "#" + strings.ReplaceAll(strings.Trim(text, "[]"), " ", " #")
	default:
		return text
	}
}

// Result describes the outputs of r, or its code if it has none.
func Result(r spec.Result) string { return Clip(result(r, nil), maxValues) }

// Results describes how a call ended and how it should have, of which nil stands for a call that is
// still parked. What is large is shortened around their first difference, so the texts differ if the results do.
func Results(got, want *spec.Result) (gotText, wantText string) {
	const parked = "still parked"
	switch {
	case got == nil:
		return parked, Result(*want)
	case want == nil:
		return Result(*got), parked
	}
	at := firstDifference(got.Outputs, want.Outputs)
	return result(*got, at), result(*want, at)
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
