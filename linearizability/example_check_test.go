package linearizability_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
)

func ExampleCheck() {
	histories, err := history.ReadAll(strings.NewReader(`
{"event":"call","id":1,"op":"FIFOQueue","attrs":{"component_types":["int64"]}}
{"event":"return","id":1}
{"event":"call","id":2,"op":"QueueDequeue","on":1}
{"event":"call","id":3,"op":"QueueEnqueue","on":1,"inputs":[{"dtype":"int64","shape":[],"data":[7]}]}
{"event":"return","id":3}
{"event":"idle"}`), "example")
	if err != nil {
		log.Fatal(err)
	}
	report, err := linearizability.Check(context.Background(), histories[0], linearizability.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v at line %d: %s\n", report.Verdict, report.Violation.Line, report.Violation.Summary)
	// Output: illegal at line 7: call 2 is still parked but should have returned 7
}

func ExampleReadPacked() {
	file := strings.NewReader(`
{"event":"call","id":1,"op":"FIFOQueue","attrs":{"component_types":["int64"]}}
{"event":"return","id":1}
{"event":"call","id":2,"op":"QueueDequeue","on":1}
{"event":"idle"}`)
	for h, err := range linearizability.ReadPacked(file, "example") {
		if err != nil {
			log.Fatal(err)
		}
		report, err := h.Check(context.Background(), linearizability.Options{})
		fmt.Println(h.Calls, "calls:", report.Verdict, err)
	}
	// Output: 2 calls: legal <nil>
}

func ExampleRecorder() {
	ctx := context.Background()
	r := linearizability.NewRecorder(impl.New(impl.Config{}), history.Header{Name: "example"})
	r.Do(ctx, spec.Call{ID: 1, Op: spec.FIFOQueue, Attrs: spec.Attrs{ComponentTypes: []tensor.DType{tensor.Int64}, Capacity: 1}})

	go r.Client(1).Do(ctx, spec.Call{ID: 2, Op: spec.QueueEnqueue, On: 1, Inputs: []tensor.Tensor{tensor.Scalar[int64](7)}})
	result := r.Client(2).Do(ctx, spec.Call{ID: 3, Op: spec.QueueDequeue, On: 1})

	report, err := linearizability.Judge(ctx, r.History(), linearizability.Options{Atomic: true})
	fmt.Println(result, report.Verdict, err)
	// Output: 7 legal <nil>
}
