package adapter_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/sluice/sluice/linearizability/internal/driving/adapter"
	"github.com/sluice/sluice/spec"
)

const (
	makeQueue = `{"event":"call","id":1,"op":"FIFOQueue","attrs":{"component_types":["int64"],"shared_name":"q"}}` + "\n"
	dequeue   = `{"event":"call","id":2,"op":"QueueDequeue","on":1}` + "\n"
	enqueue   = `{"event":"call","id":3,"op":"QueueEnqueue","on":1,"inputs":[{"dtype":"int64","shape":[],"data":[7]}]}` + "\n"
	size      = `{"event":"call","id":4,"op":"QueueSize","on":1}` + "\n"
	begin     = `{"event":"begin"}` + "\n"
	idle      = `{"event":"idle"}` + "\n"

	hello    = `{"event":"begin","ops":["FIFOQueue","QueueEnqueue","QueueDequeue","QueueSize"],"dialects":["tf2"]}` + "\n"
	made     = `{"event":"return","id":1}` + "\n"
	got7     = `{"event":"return","id":2,"outputs":[{"dtype":"int64","shape":[],"data":[7]}]}` + "\n"
	enqueued = `{"event":"return","id":3}` + "\n"
	empty    = `{"event":"return","id":4,"outputs":[{"dtype":"int32","shape":[],"data":[0]}]}` + "\n"
)

var fifoOnly = adapter.Support{
	Ops:      []spec.Op{spec.FIFOQueue, spec.QueueEnqueue, spec.QueueDequeue, spec.QueueSize},
	Dialects: []spec.Dialect{spec.TF2},
}

func TestServe(t *testing.T) {
	for _, test := range []struct{ name, in, out, err string }{
		{name: "no input"},
		{name: "a script runs in order", in: makeQueue + enqueue + dequeue + size, out: made + enqueued + got7 + empty},
		{name: "a history serves as a script", in: begin + makeQueue + made + size + empty, out: hello + made + empty},
		{
			name: "a racing call waits for its resource",
			in:   makeQueue + `{"event":"call","id":4,"op":"QueueSize","on":1,"client":1}`,
			out:  made + empty,
		},
		{name: "the end abandons a parked call", in: makeQueue + dequeue + idle, out: made + idle},
		{
			name: "begin drops calls and resources",
			in:   makeQueue + enqueue + begin + makeQueue + dequeue + begin + makeQueue + size,
			out:  made + enqueued + hello + made + hello + made + empty,
		},
		{
			name: "a cancel finds its call parked",
			in:   makeQueue + dequeue + `{"event":"cancel","id":2}`,
			out:  made + `{"event":"return","id":2,"code":"CANCELLED","message":"Dequeue operation was cancelled"}` + "\n",
		},
		{name: "an op that is not supported", in: `{"event":"call","id":1,"op":"OptionalNone"}`, out: `{"event":"return","id":1,"code":"UNIMPLEMENTED"}` + "\n"},
		{name: "junk", in: makeQueue + dequeue + "{\n", out: made, err: "line 3: broken JSON"},
		{name: "a duplicate id", in: makeQueue + makeQueue, out: made, err: "line 2: duplicate id 1"},
		{name: "a stray cancel", in: `{"event":"cancel","id":2}`, err: "line 1: cancel without a call"},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l := local
				l.Wait = synctest.Wait
				var out strings.Builder
				err := adapter.Serve(t.Context(), strings.NewReader(test.in), &out, l, fifoOnly)
				if diff := cmp.Diff(test.out, out.String()); diff != "" {
					t.Errorf("output (-want +got):\n%s", diff)
				}
				if (err == nil) != (test.err == "") || err != nil && !strings.HasPrefix(err.Error(), test.err) {
					t.Errorf("Serve = %v, want %q", err, test.err)
				}
			})
		})
	}
}

type fullDisk struct{}

var errFull = errors.New("the disk is full")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestServeReportsAFailedWrite(t *testing.T) {
	if err := adapter.Serve(t.Context(), strings.NewReader(makeQueue), fullDisk{}, local, fifoOnly); !errors.Is(err, errFull) {
		t.Errorf("Serve = %v, want %v", err, errFull)
	}
}
