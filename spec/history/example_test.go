package history_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
)

func ExampleRead() {
	file := strings.NewReader(`{"event":"begin","format":1,"name":"whole"}
{"event":"call","id":1,"op":"FIFOQueue","attrs":{"component_types":["int64"]}}
{"event":"return","id":1}
{"event":"begin","format":1,"name":"broken"}
{"event":"return","id":1}
`)
	for h, err := range history.Read(file, "run.jsonl") {
		if err != nil {
			fmt.Println(err)
			break
		}
		fmt.Println(h.Name, "has", len(h.Events), "events")
	}
	// Output:
	// whole has 2 events
	// run.jsonl, line 5: return without a call: no earlier call has id 1
}

func ExampleScan() {
	file := strings.NewReader(`{"event":"call","id":1,"op":"FIFOQueue","attrs":{"component_types":["int64"]}}
{"event":"return","id":1}
`)
	for e, err := range history.Scan(file, "run.jsonl") {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(e.Kind)
	}
	// Output:
	// begin
	// call
	// return
}

func ExampleReadEvents() {
	// An adapter's output has the returns without their calls.
	pipe := strings.NewReader(`{"event":"return","id":7,"code":"CANCELLED"}`)
	for e, err := range history.ReadEvents(pipe, "adapter") {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(e.Kind, e.ID, e.Result)
	}
	// Output: return 7 CANCELLED
}

func ExampleWrite() {
	h := &history.History{Header: history.Header{Name: "counter"}, Events: []history.Event{
		{Kind: history.Call, ID: 1, Call: &spec.Call{ID: 1, Op: spec.Variable, Inputs: []tensor.Tensor{tensor.Scalar[int64](-1)}}},
		{Kind: history.Return, ID: 1},
	}}
	if err := history.Write(os.Stdout, h); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"event":"begin","format":1,"name":"counter","dialect":"tf2"}
	// {"event":"call","id":1,"op":"Variable","inputs":[{"dtype":"int64","shape":[],"data":[-1]}]}
	// {"event":"return","id":1}
}

func ExampleHistory_Validate() {
	h := &history.History{Events: []history.Event{
		{Kind: history.Call, ID: 1, Call: &spec.Call{ID: 1, Op: spec.QueueSize, On: 5}},
	}}
	fmt.Println(h.Validate())
	// Output: line 2: QueueSize has "on": 5, but no earlier call has that id
}
