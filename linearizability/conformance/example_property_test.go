package conformance_test

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluice/sluice/linearizability/conformance"
)

var pipeProperty = conformance.QueueProperty(func(capacity int) conformance.Queue {
	p := make(Pipe, capacity)
	return conformance.Queue{Put: p.Put, Get: p.Get}
}, conformance.Promises{}, conformance.Options{})

// fuzzPipe is the body of a fuzz target such as FuzzPipe. A test would call
// rapid.Check(t, pipeProperty).
func fuzzPipe(f *testing.F) {
	// rapid skips an input that is too short for its script. Zeros end the script.
	f.Add(append(bytes.Repeat([]byte{0xff}, 400), make([]byte, 4000)...))
	f.Fuzz(rapid.MakeFuzz(pipeProperty))
}

func ExampleQueueProperty() {
	goTest("FuzzPipe") // as go test -run does; that test calls fuzzPipe
	// Output: --- PASS: FuzzPipe
}
