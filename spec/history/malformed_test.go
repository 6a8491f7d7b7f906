package history_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/sluice/sluice/spec/history"
)

func wantError(t *testing.T, err error, file string, line int, cause string) {
	t.Helper()
	e, ok := errors.AsType[*history.Error](err)
	if !ok || e.File != file || e.Line != line || !strings.Contains(e.Err.Error(), cause) {
		t.Errorf("got %.300v, want an error in %q at line %d with %q", err, file, line, cause)
	} else if text := e.Error(); len(text) > 300 || strings.ContainsFunc(text, unicode.IsControl) {
		t.Errorf("the error is too long, or has a control character: %.400q", text)
	}
}

func readError[T string | []byte](data T) error {
	_, err := history.ReadAll(bytes.NewReader([]byte(data)), "run.jsonl")
	return err
}

// opening takes five lines. Call 1 made a queue, call 2 is open.
const opening = `{"event":"begin","format":1}
{"event":"call","id":1,"op":"FIFOQueue","attrs":{"component_types":["int8"]}}

{"event":"return","id":1}
{"event":"call","id":2,"op":"RangeDataset","attrs":{"stop":1}}
`

// callLine returns call 3, with the fields that follow its id.
func callLine(fields string) string { return `{"event":"call","id":3,` + fields + `}` }

func inputLine(tensors string) string { return callLine(`"op":"AddN","inputs":[` + tensors + `]`) }

func tensorText(dtype, shape, data string) string {
	return fmt.Sprintf(`{"dtype":%q,"shape":[%s],"data":[%s]}`, dtype, shape, data)
}

func TestMalformedLinesAreNamedWithTheirCause(t *testing.T) {
	item := func(dtype, data string) string { return inputLine(tensorText(dtype, "", data)) }
	for _, test := range []struct{ lines, cause string }{
		{`{"event":"idle"`, "broken JSON at byte 16"},
		{`{"event":"idle",}`, "broken JSON"},
		{`{'event':'idle'}`, "broken JSON at byte 2"},
		{`{"event":"idle"} {"event":"idle"}`, "broken JSON at byte 18"},
		{`{"event":"idle","event":"call"}`, "duplicate"},
		{"{\"\xff\":1,\"event\":\"idle\"}", "invalid UTF-8"},
		{"\x1b[2J", "broken JSON at byte 1"},
		{`[{"event":"idle"}]`, "no array around them"},
		{`[`, "no array around them"},
		{`"idle"`, "must be a JSON object"},
		{`{"event":"idle"}` + "\r" + `{"event":"idle"}`, "ended by LF or CRLF"},
		{"{\x00\"\x00", "marked UTF-16"},
		{`{"event":"CALL"}`, "want begin, call, return, cancel or idle"},
		{`{"event":"cancel","id":2.0}`, "integer of at most 64 bits, not 2.0"},
		{`null`, `no "event" field`},
		{`{"Event":"idle"}`, `no "event" field`},
		{`{"event":7}`, `"event" must be a string`},
		{`{"event":"invoke"}`, `unknown event "invoke"`},
		{`{"event":"` + strings.Repeat("x", 1000) + `"}`, "unknown event"},

		{`{"event":"begin","format":3}`, "format 3 is newer than this sluice"},
		{`{"event":"begin","format":3,"name":{"new":1}}`, "format 3 is newer"},
		{`{"event":"begin","name":{"new":1},"format":3}`, "format 3 is newer"},
		{`{"event":"begin","format":0}`, "no format 0"},
		{`{"event":"begin","format":"1"}`, `"format" must be an integer`},
		{`{"event":"begin","dialect":"tf1"}`, `unknown dialect "tf1"`},

		{`{"event":"return","id":9}`, "return without a call"},
		{`{"event":"cancel","id":9}`, "cancel without a call"},
		{`{"event":"return","id":1}`, "call 1 returns a second time"},
		{`{"event":"begin"}` + "\n" + `{"event":"return","id":2}`, "return without a call"},
		{`{"event":"return"}`, `needs a positive "id"`},
		{`{"event":"cancel","id":-2}`, `needs a positive "id"`},
		{`{"event":"return","id":"2"}`, `"id" must be an integer`},
		{`{"event":"return","id":9223372036854775808}`, "at most 64 bits"},
		{`{"event":"return","id":2,"code":"CANCELED"}`, `unknown status code "CANCELED": write "CANCELLED"`},
		{`{"event":"return","id":2,"code":"cancelled"}`, `write "CANCELLED"`},
		{`{"event":"return","id":2,"code":"OutOfRange"}`, `write "OUT_OF_RANGE"`},
		{`{"event":"return","id":2,"code":"closed"}`, `write one of gRPC's names`},
		{`{"event":"return","id":2,"code":11}`, `"code" must be a string`},
		{`{"event":"return","id":2,"code":"ABORTED","outputs":[` + tensorText("int8", "", "1") + `]}`, "cannot have outputs"},
		{`{"event":"return","id":2,"outputs":[` + tensorText("int8", "", "") + `]}`, "output 0: shape [] needs 1 items"},

		{`{"event":"call","id":1,"op":"OptionalNone"}`, "duplicate id 1"},
		{`{"event":"call","id":2,"op":"OptionalNone"}`, "duplicate id 2"},
		{callLine(`"on":1`), `needs an "op"`},
		{callLine(`"op":"QueuePeek\u001b"`), `unknown op "QueuePeek\x1b"`},
		{callLine(`"op":"QueueSize"`), `QueueSize needs "on"`},
		{callLine(`"op":"OptionalNone","on":1`), `takes no "on"`},
		{callLine(`"op":"QueueSize","on":3`), "no earlier call has that id"},
		{callLine(`"op":"MakeIterator","on":1`), "FIFOQueue, which makes no dataset"},
		{callLine(`"op":"MakeIterator","on":2`), "has not returned yet"},
		{`{"event":"return","id":2,"code":"INTERNAL"}` + "\n" + callLine(`"op":"MakeIterator","on":2`), "that call failed"},
		{`{"event":"return","id":2}` + "\n" + callLine(`"op":"MakeIterator","on":2`) + "\n" + `{"event":"return","id":3}` + "\n" +
			`{"event":"call","id":4,"op":"DeserializeIterator","on":3,"attrs":{"checkpoint":3}}`, "makes no checkpoint"},
		{callLine(`"op":"QueueSize","on":1,"inputs":[` + tensorText("int8", "", "1") + `]`), "takes no inputs"},
		{callLine(`"op":"QueueSize","on":1,"cancelled":1`), "must be true or false"},

		{callLine(`"op":"QueueDequeue","on":1,"attrs":{"n":1}`), `unknown attribute "n" of QueueDequeue`},
		{callLine(`"op":"QueueDequeueMany","on":1`), `attribute "n" of QueueDequeueMany: it is missing`},
		{callLine(`"op":"QueueDequeueMany","on":1,"attrs":{"n":1.5}`), "must be an integer"},
		{callLine(`"op":"QueueSize","on":1,"attrs":[]`), `"attrs" must be a JSON object`},
		{callLine(`"op":"FIFOQueue","attrs":{"component_types":"int8"}`), "must be an array"},
		{callLine(`"op":"FIFOQueue","attrs":{"component_types":["float"]}`), `unknown dtype "float"`},
		{callLine(`"op":"FIFOQueue","attrs":{"shapes":[[-2]]}`), "size -2"},
		{callLine(`"op":"FIFOQueue","attrs":{"shapes":[[null,2]]}`), "must be an integer"},

		{inputLine(`{"shape":[],"data":[1]}`), `needs a "dtype"`},
		{inputLine(`{"dtype":"int8","shape":[],"data":1}`), "flat array, even for a scalar"},
		{inputLine(tensorText("int8", "", "1") + "," + tensorText("int8", "2", "1")), "input 1: shape [2] needs 2 items, but there are 1"},
		{inputLine(tensorText("int8", "2", "1,2,3")), "needs 2 items, but there are more"},
		{inputLine(tensorText("int8", "5000", list("1", 4999))), "needs 5000 items, but there are 4999"},
		{inputLine(tensorText("int8", "2,1", "[1],[2]")), "item 0, [1], does not fit dtype int8"},
		{inputLine(tensorText("int8", "-1", "")), "negative size"},
		{inputLine(tensorText("int8", "null", "")), "must be an integer"},
		{inputLine(tensorText("int8", "2147483647", "1")), "but there are 1"},
		{inputLine(tensorText("int8", "2147483647,2147483647,4", "")), "too many items"},
		{item("int8", "128"), "128, does not fit dtype int8"},
		{item("int32", "1.5"), "does not fit"},
		{item("int32", "null"), "does not fit"},
		{item("int64", "9223372036854775808"), "does not fit"},
		{item("int64", `"1"`), "does not fit"},
		{item("uint8", "-1"), "does not fit"},
		{item("uint16", "65536"), "does not fit"},
		{item("float16", "65520"), "does not fit"},
		{item("bfloat16", "3.4e38"), "does not fit"},
		{item("float32", "1e39"), "does not fit"},
		{item("float64", "1e309"), "does not fit"},
		{item("float64", `"1.5"`), "does not fit"},
		{item("float64", "NaN"), `write "nan"`},
		{item("float64", "-Infinity"), `"-inf", in quotes`},
		{item("complex64", "1"), "does not fit"},
		{item("complex64", "[1]"), "does not fit"},
		{item("complex128", "[1,2,3]"), "does not fit"},
		{item("complex128", "null"), "does not fit"},
		{item("int64", "1.0"), "write an integer from -9223372036854775808 to 9223372036854775807, with no point"},
		{item("int8", "1e0"), "write an integer from -128 to 127"},
		{item("uint16", `"1"`), "write an integer from 0 to 65535"},
		{item("float32", `"NaN"`), `or "nan", "inf" or "-inf"`},
		{item("complex64", `"1+2j"`), "write [real, imaginary]"},
		{item("bool", "1"), "write true or false"},
		{item("string", "1"), `write a string, or {"b64"`},
		{item("variant", "1"), `write {"optional": [tensors]}`},
		{item("DT_FLOAT", "1"), "write one of [float32 float64 "},
		{item("string", "null"), "does not fit"},
		{item("string", `{"b64":"!"}`), `"b64": illegal base64`},
		{item("variant", "null"), "does not fit"},
		{item("variant", "{}"), "does not fit"},
		{item("variant", `{"optional":1}`), `"optional": the value must be an array`},
		{item("variant", `{"optional":[`+tensorText("bool", "", "0")+`]}`), "does not fit dtype bool"},
	} {
		t.Run(test.cause, func(t *testing.T) {
			err := readError(opening + test.lines + "\n" + `{"event":"idle"}`)
			wantError(t, err, "run.jsonl", 6+strings.Count(test.lines, "\n"), test.cause)
		})
	}
}

func TestInputWithNoHistoryIsAnError(t *testing.T) {
	for _, data := range []string{"", "\n \r\n\t", "\ufeff", "\xff\xfe", string(gzipped(nil))} {
		wantError(t, readError(data), "run.jsonl", 0, "no history in it")
	}
}

func TestACutInsideALineIsNeverMissed(t *testing.T) {
	line := inputLine(tensorText("variant", "", `{"optional":[`+tensorText("string", "2", `"é\n",{"b64":"/w=="}`)+`]}`))
	if err := readError(opening + line); err != nil {
		t.Fatal(err)
	}
	for cut := 1; cut < len(line); cut++ {
		wantError(t, readError(opening+line[:cut]), "run.jsonl", 6, "broken JSON")
	}
}

func TestACutOrAFlawInGzipIsNeverMissed(t *testing.T) {
	packed := gzipped([]byte(opening))
	wantError(t, readError(packed[:1]), "run.jsonl", 1, "broken JSON")
	flawed := bytes.Clone(packed)
	flawed[len(flawed)-5] ^= 1 // in the checksum
	damaged := [][]byte{flawed, append(bytes.Clone(packed), "trailing junk"...)}
	for cut := 2; cut < len(packed); cut++ {
		damaged = append(damaged, packed[:cut])
	}
	for _, data := range damaged {
		e, ok := errors.AsType[*history.Error](readError(data))
		if !ok || e.Line < 1 || e.Line > 6 || !strings.Contains(e.Error(), "gzip data is cut off or damaged") {
			t.Errorf("%d of %d bytes: got %v", len(data), len(packed), e)
		}
	}
}
