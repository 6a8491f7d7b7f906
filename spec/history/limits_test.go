package history_test

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/tensor"
)

// list returns n copies of item, with commas between.
func list(item string, n int) string { return strings.Repeat(item+",", n-1) + item }

func nested(depth int, innermost string) string {
	return strings.Repeat(`{"dtype":"variant","shape":[],"data":[{"optional":[`, depth) + innermost + strings.Repeat(`]}]}`, depth)
}

func queueLine(attrs string) string { return callLine(`"op":"FIFOQueue","attrs":{` + attrs + `}`) }

func emptyRows(rows int) string { return tensorText("int8", fmt.Sprint(rows, ",0"), "") }

func enqueueLine(op, inputs string) string {
	return callLine(`"op":"` + op + `","on":1,"inputs":[` + inputs + `]`)
}

func TestEachLimitIsExact(t *testing.T) {
	scalar, long := tensorText("int8", "", "0"), tensorText("string", "", `"`+strings.Repeat("x", 70_000)+`"`)
	ranked := func(n int) string { return tensorText("int8", list("1", n), "0") }
	for name, test := range map[string]struct {
		limit int
		cause string
		line  func(n int) string
	}{
		"rank":                {tensor.MaxRank, "above the limit of 254", func(n int) string { return inputLine(ranked(n)) }},
		"rank in a long line": {tensor.MaxRank, "above the limit of 254", func(n int) string { return inputLine(ranked(n) + "," + long) }},
		"rank of an attribute": {tensor.MaxRank, "above the limit of 254", func(n int) string {
			return queueLine(`"shapes":[[` + list("1", n) + `]]`)
		}},
		"nesting":                {tensor.MaxNesting, "nested past the limit of 64", func(n int) string { return inputLine(nested(n, scalar)) }},
		"nesting in a long line": {tensor.MaxNesting, "nested past the limit of 64", func(n int) string { return inputLine(nested(n, long)) }},
		"inputs":                 {1 << 16, "list is past the limit of 65536", func(n int) string { return inputLine(list(scalar, n)) }},
		"shapes": {1 << 16, "list is past the limit of 65536", func(n int) string {
			return queueLine(`"shapes":[null,` + list("[]", n-1) + `]`)
		}},
		"empty rows": {4096, "limit of 4096 rows", func(n int) string { return enqueueLine("QueueEnqueueMany", emptyRows(n)) }},
		"empty slices": {4096, "limit of 4096 rows", func(n int) string {
			return callLine(`"op":"TensorSliceDataset","inputs":[` + emptyRows(n) + `]`)
		}},
		"rows of all components": {512, "limit of 2097152 rows", func(n int) string {
			return enqueueLine("QueueEnqueueMany", list(emptyRows(4096), n))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if err := readError(opening + test.line(test.limit)); err != nil {
				t.Errorf("at the limit: %v", err)
			}
			wantError(t, readError(opening+test.line(test.limit+1)), "run.jsonl", 6, test.cause)
		})
	}
}

func TestOnlyRowsThatBecomeElementsAreLimited(t *testing.T) {
	if err := readError(opening + enqueueLine("QueueEnqueue", emptyRows(1<<30))); err != nil {
		t.Error(err)
	}
}

func TestBatchRowsAddUpWithinEachHistory(t *testing.T) {
	full := opening + enqueueLine("QueueEnqueueMany", list(emptyRows(4096), 512)) + "\n"
	if err := readError(full + full); err != nil {
		t.Error(err)
	}
	oneMore := `{"event":"call","id":4,"op":"QueueEnqueueMany","on":1,"inputs":[` + emptyRows(1) + `]}`
	wantError(t, readError(full+oneMore), "run.jsonl", 7, "limit of 2097152 rows in one history")
}

func TestRefusalCostsLittleMoreThanTheLine(t *testing.T) {
	const n = 1 << 20
	long := tensorText("string", "", `"`+strings.Repeat("x", 3*n)+`"`)
	for _, test := range []struct{ line, cause string }{
		{inputLine(tensorText("int8", list("1", n), "0")), "rank is above the limit"},
		{queueLine(`"shapes":[[` + list("1", n) + `]]`), "rank is above the limit"},
		{queueLine(`"component_types":[` + list(`""`, n) + `]`), "list is past the limit"},
		{queueLine(`"color":[` + list("0", n) + `]`), `unknown attribute "color"`},
		{inputLine(list("{}", n)), "list is past the limit"},
		{inputLine(nested(1, list("{}", n))), "list is past the limit"},
		{inputLine(nested(100, tensorText("string", "", `"`+strings.Repeat("x", n)+`"`))), "nested past the limit"},
		{inputLine(nested(20_000, "")), "nested past the limit"},
		{inputLine(nested(64, long)), "size times the depth of its optionals is past the limit of 128 MiB"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := readError(opening + test.line)
		runtime.ReadMemStats(&after)
		wantError(t, err, "run.jsonl", 6, test.cause)
		// The line itself is copied a few times as its buffer grows.
		if bytes := after.TotalAlloc - before.TotalAlloc; bytes > uint64(25*len(test.line)) {
			t.Errorf("%s: a line of %d bytes allocates %d", test.cause, len(test.line), bytes)
		}
	}
}

// endless gives its data over and over.
type endless struct {
	data []byte
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.data[e.at:])
	e.at = (e.at + n) % len(e.data)
	return n, nil
}

func TestLineSizeLimit(t *testing.T) {
	const idle = `{"event":"idle"}`
	read := func(spaces int64) error {
		padding := io.LimitReader(&endless{data: bytes.Repeat([]byte(" "), 4096)}, spaces)
		_, err := history.ReadAll(io.MultiReader(strings.NewReader(opening), padding, strings.NewReader(idle+"\r\n")), "run.jsonl")
		return err
	}
	if err := read(history.MaxLineBytes - int64(len(idle))); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	wantError(t, read(1<<62), "run.jsonl", 6, "line size limit of 64 MiB")
}

func TestGzipExpansionLimit(t *testing.T) {
	member := gzipped(bytes.Repeat([]byte(" "), 1<<20))
	if err := readError(append(bytes.Repeat(member, 16), gzipped([]byte(opening))...)); err != nil {
		t.Errorf("16 MiB: %v", err)
	}
	_, err := history.ReadAll(&endless{data: member}, "bomb")
	wantError(t, err, "bomb", 1, "gzip expansion limit of 16 MiB plus 200 times")
}
