package pipeline_test

import (
	"iter"
	"strings"
	"testing"

	"github.com/sluice/sluice/impl/pipeline"
)

// order returns the first n loops of a program or a graph as JSON arrays, and its notes.
func order[T string | []byte](t testing.TB, source T, c pipeline.Config, r pipeline.Reading, n int) (arrays []string, notes string, err error) {
	r.Loops, r.Note = n, func(note string) { notes += note + "\n" }
	var loops iter.Seq[iter.Seq2[[]byte, error]]
	if graph, ok := any(source).([]byte); ok {
		loops, err = pipeline.GraphDefLoops(t.Context(), graph, c, r)
	} else {
		loops, err = pipeline.Loops(t.Context(), string(source), c, r)
	}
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
