// Roundtrip reads a dataset's serialized graph from standard input, and writes the graph
// that sluice makes of it. vectors/tensorflow/compare.py has TensorFlow run both.
package main

import (
	"io"
	"log"
	"os"

	"github.com/sluice/sluice/impl/pipeline"
)

func main() {
	graph, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	p, err := pipeline.ParseGraphDef(graph, pipeline.Config{})
	if err != nil {
		log.Fatal(err)
	}
	if graph, err = p.Dataset.MarshalGraphDef(); err != nil {
		log.Fatal(err)
	}
	if _, err := os.Stdout.Write(graph); err != nil {
		log.Fatal(err)
	}
}
