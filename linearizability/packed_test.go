package linearizability_test

import (
	"bytes"
	"os"
	"reflect"
	"testing"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// odd has no begin, a blank line, calls that differ only in an attribute, cancels that
// come twice and too late, and a call that never returns.
const odd = `{"event":"call","id":1,"op":"FIFOQueue","attrs":{"component_types":["int64"],"shapes":[[]]}}
{"event":"return","id":1}

{"event":"call","id":7,"op":"QueueDequeueMany","on":1,"attrs":{"n":1},"client":3}
{"event":"call","id":5,"op":"QueueDequeueMany","on":1,"attrs":{"n":2},"cancelled":true}
{"event":"cancel","id":5}
{"event":"cancel","id":7}
{"event":"cancel","id":7}
{"event":"return","id":7,"code":"CANCELLED","message":"Dequeue operation was cancelled"}
{"event":"return","id":5,"code":"CANCELLED"}
{"event":"cancel","id":7}
{"event":"idle"}
{"event":"call","id":8,"op":"QueueClose","on":1}
{"event":"call","id":9,"op":"QueueClose","on":1,"attrs":{"cancel_pending_enqueues":true}}
{"event":"return","id":8,"message":"done"}
`

func TestPackedIsTheHistory(t *testing.T) {
	var long bytes.Buffer
	if err := history.Write(&long, wideHistory(spec.PriorityQueue, 5000)); err != nil {
		t.Fatal(err)
	}
	files := map[string][]byte{
		"odd": []byte(odd), "long": long.Bytes(), "empty": nil,
		"malformed second": []byte(odd + `{"event":"begin"}` + "\n" + `{"event":"return","id":1}`),
	}
	for _, name := range []string{"../spec/history/testdata/v1.jsonl", "../spec/history/testdata/v2.jsonl", "testdata/altered-stepped.jsonl.gz"} {
		var err error
		if files[name], err = os.ReadFile(name); err != nil {
			t.Fatal(err)
		}
	}
	for name, file := range files {
		var want, got []*history.History
		var wantErr, gotErr error
		for h, err := range history.Read(bytes.NewReader(file), name) {
			if wantErr = err; err == nil {
				want = append(want, h)
			}
		}
		for p, err := range linearizability.ReadPacked(bytes.NewReader(file), name) {
			if gotErr = err; err != nil {
				continue
			}
			opts := linearizability.Options{Timeout: patient}
			report, err := p.Check(t.Context(), opts)
			wantReport, wantErr := linearizability.Check(t.Context(), want[len(got)], opts)
			if !reflect.DeepEqual(report, wantReport) || !reflect.DeepEqual(err, wantErr) {
				t.Errorf("%s, %s: Check = %+v, %v; want %+v, %v", name, p.Name, report, err, wantReport, wantErr)
			}
			got = append(got, p.History())
		}
		if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(gotErr, wantErr) {
			t.Errorf("%s: got %d histories and %v, which are not Read's %d and %v", name, len(got), gotErr, len(want), wantErr)
		}
		if (wantErr != nil) != (name == "empty" || name == "malformed second") {
			t.Errorf("%s: the error is %v", name, wantErr)
		}
	}
}
