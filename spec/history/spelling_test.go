package history_test

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/spec/history"
)

func TestAFieldThatIsNearlyAKnownOneIsRefused(t *testing.T) {
	const call = `{"event":"call","id":1,"op":"OptionalNone",`
	for line, want := range map[string]string{
		`{"event":"begin","format":2,"object":"queue","promise":"Fair"}`: `unknown field "promise": write "promises"`,
		`{"event":"begin","Dialect":"tf0"}`:                              `"Dialect": write "dialect"`,
		`{"event":"begin","dialekt":"tf0"}`:                              `"dialekt": write "dialect"`,
		`{"event":"begin","dialects":"tf0"}`:                             `"dialects": write "dialect"`,
		`{"event":"begin","format":3,"objects":[]}`:                      "format 3 is newer",
		call + `"canceled":true}`:                                        `"canceled": write "cancelled"`,
		call + `"atrts":{}}`:                                             `"atrts": write "attrs"`,
		`{"event":"call","id":1,"op":"Put","input":[7]}`:                 `"input": write "inputs"`,
		`{"event":"return","id":1,"output":[7]}`:                         `"output": write "outputs"`,
		`{"event":"return","id":1,"codes":"CANCELLED"}`:                  `"codes": write "code"`,

		// A recorder's own fields, and an adapter's.
		`{"event":"begin","dialects":["tf2"]}`:                    "",
		call + `"pid":1,"tid":2,"ts":3,"clients":4}`:              "",
		`{"event":"return","id":1,"node":"a","mode":"b"}`:         "",
		`{"event":"return","id":1,"output":"text","outputs":[7]}`: "",
	} {
		err := new(history.Event).UnmarshalJSON([]byte(line))
		if want == "" && err != nil || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}
