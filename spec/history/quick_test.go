package history

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/spec"
)

var usualLines = []string{
	`{"event":"call","id":12,"op":"QueueEnqueueV2","on":1,"inputs":[{"dtype":"int64","shape":[],"data":[7]},{"dtype":"string","shape":[1,2],"data":["a","]"]}],"client":3}`,
	`{"event": "call", "id": 2, "op": "QueueDequeueMany", "on": 1, "attrs": {"n": 4}}`,
	`{"event":"return","id":999999999}`,
	`{"event": "return", "id": 3, "outputs": [{"dtype": "float32", "shape": [2, 1], "data": [1.5, "inf"]}]}`,
	`{"event":"return","id":3,"code":"CANCELLED","message":"Queue 'q' is closed."}`,
	`{"event":"call","id":2,"op":"Put","inputs":[7],"client":1}`,
	`{"event": "call", "id": 3, "op": "Get", "inputs": []}`,
	`{"event":"return","id":3,"outputs":[7, 80]}`,
}

// checkQuick reports whether quick takes the line, and fails if it reads it otherwise than event does.
func checkQuick(t *testing.T, line []byte) bool {
	var got Event
	if !new(decoder).quick(line, &got, new(spec.Call)) || got.validate() != nil {
		return false
	}
	if want, err := new(decoder).event(line); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%s\nis read as %+v, want %+v, %v", line, got, want, err)
	}
	return true
}

func TestUsualLinesAreReadAsTheLibraryReadsThem(t *testing.T) {
	r, taken := rand.New(rand.NewPCG(1, 1)), 0
	pieces := strings.Split(`,|:|"|[|]|{|}|0|1|-|.|e| |\|é|null|,"id":4|,"cancelled":true|`+"\t|\xff|", "|")
	for _, line := range usualLines {
		if !checkQuick(t, []byte(line)) {
			t.Errorf("%s is not taken for a usual line", line)
		}
		for range 4000 {
			at := r.IntN(len(line))
			if checkQuick(t, slices.Replace([]byte(line), at, min(len(line), at+r.IntN(3)), []byte(pieces[r.IntN(len(pieces))])...)) {
				taken++
			}
		}
	}
	if taken < 500 {
		t.Errorf("only %d changed lines were taken", taken)
	}
}

func FuzzUsualLine(f *testing.F) {
	for _, line := range usualLines {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, line []byte) { checkQuick(t, line) })
}
