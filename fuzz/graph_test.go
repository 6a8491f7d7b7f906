package fuzz_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/impl/pipeline"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/vectors"
)

// FuzzGraphDef checks that any bytes are either refused with a place and a printable
// message, or give a dataset that can be read. If that can be written as a graph,
// the new graph must give the same elements.
func FuzzGraphDef(f *testing.F) {
	var recorded struct{ Cases []struct{ GraphDef []byte } }
	data, err := fs.ReadFile(vectors.FS(), "recorded/graphs.json")
	if err := errors.Join(err, json.Unmarshal(data, &recorded)); err != nil {
		f.Fatal(err)
	}
	for _, c := range recorded.Cases {
		f.Add(c.GraphDef)
	}
	for which := range uint8(len(checkpointedPipelines)) {
		graph, err := checkpointedPipeline(f, which).MarshalGraphDef()
		if err != nil {
			f.Fatal(err)
		}
		f.Add(graph)
	}
	f.Fuzz(func(t *testing.T, graph []byte) {
		p, err := pipeline.ParseGraphDef(graph, pipeline.Config{Assume: true})
		if err != nil {
			located := strings.HasPrefix(err.Error(), "node ") || strings.HasPrefix(err.Error(), "the graph: ")
			if !errors.Is(err, status.InvalidArgument) || !located || spec.Printable(err.Error()) != err.Error() {
				t.Fatalf("got %q, want a printable INVALID_ARGUMENT with a place", err)
			}
			return
		}
		written, err := p.Dataset.MarshalGraphDef()
		want := readElements(t, openIterator(t, p.Dataset), 8)
		if err != nil {
			return
		}
		again, err := pipeline.ParseGraphDef(written, pipeline.Config{Assume: true})
		if err != nil {
			t.Fatalf("the graph of %v is refused: %v", p.Dataset, err)
		}
		got := readElements(t, openIterator(t, again.Dataset), 8)
		if n := min(len(got), len(want)); !slices.Equal(got[:n], want[:n]) { // a long read ends either list early
			t.Fatalf("the graph of %v gives %v, want %v", p.Dataset, got, want)
		}
	})
}
