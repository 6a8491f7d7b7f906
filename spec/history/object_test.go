package history_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// The sample is stored data: never edit it.
func TestVersion2OpensWhole(t *testing.T) {
	data, err := os.ReadFile("testdata/v2.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	all, err := history.ReadAll(bytes.NewReader(data), "")
	var again bytes.Buffer
	if err == nil {
		err = history.Write(&again, all...)
	}
	if err != nil || again.String() != string(data) {
		t.Fatalf("got the error %v, and wrote\n%s", err, &again)
	}
	if h := all[0]; h.Object != "queue" || h.Promises != "Fair,CloseKeepsPuts" || h.Validate() != nil {
		t.Errorf("the header is %+v, and validation gives %v", h.Header, h.Validate())
	}
}

func TestMalformedObjectHistories(t *testing.T) {
	const (
		begin = `{"event":"begin","format":2,"object":"queue"}` + "\n"
		get   = `{"event":"call","id":1,"op":"Get","inputs":[]}` + "\n"
	)
	for text, want := range map[string]string{
		`{"event":"begin","format":2,"promises":"fifo"}`: `line 1: "promises" need an "object"`,
		get: `line 1: unknown op "Get": the history of an ordinary queue begins with`,
		begin + `{"event":"call","id":1,"op":"Get"}`:                                                     `each call needs "inputs"`,
		begin + `{"event":"call","id":1,"op":"OptionalNone"}`:                                            `line 2: OptionalNone is one of TensorFlow's ops`,
		begin + `{"event":"call","id":1,"op":"Put","inputs":["a"]}`:                                      `arrays of integers`,
		begin + get + `{"event":"return","id":1,"outputs":[1.5]}`:                                        `line 3`,
		begin + get + `{"event":"return","id":1,"outputs":[{"dtype":"bool","data":[true]}]}`:             `line 3: an object's inputs and outputs must be integers`,
		`{"event":"call","id":1,"op":"OptionalNone"}` + "\n" + `{"event":"return","id":1,"outputs":[1]}`: `line 2: each of "outputs" must be a JSON object`,
	} {
		if _, err := history.ReadAll(strings.NewReader(text), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot the error %v, want one with %q", text, err, want)
		}
	}
}

func TestAnObjectsCallNamesNoDataset(t *testing.T) {
	h := &history.History{Header: history.Header{Object: "queue"}, Events: []history.Event{
		{Kind: history.Call, OfObject: true, ID: 1, Call: &spec.Call{ID: 1, Op: "New"}},
		{Kind: history.Call, OfObject: true, ID: 2, Call: &spec.Call{ID: 2, Op: "Get", Attrs: spec.Attrs{OtherDatasets: []spec.ID{1}}}},
	}}
	wantError(t, h.Validate(), "", 3, `takes no "other_datasets"`)
}
