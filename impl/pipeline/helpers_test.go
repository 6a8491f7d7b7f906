package pipeline_test

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/impl/pipeline"
)

// order returns the first n loops of a program as JSON arrays, and its notes.
func order(t testing.TB, text string, c pipeline.Config, r pipeline.Reading, n int) (arrays []string, notes string, err error) {
	r.Note = func(note string) { notes += note + "\n" }
	loops, err := pipeline.Loops(t.Context(), text, c, r)
	if err != nil {
		return nil, notes, err
	}
	for loop := range loops {
		var elements []string
		for e, err := range loop {
			if err != nil {
				return arrays, notes, err
			}
			elements = append(elements, string(e))
		}
		if arrays = append(arrays, "["+strings.Join(elements, ",")+"]"); len(arrays) == n {
			break
		}
	}
	return arrays, notes, nil
}
