package history_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	z.Write(data)
	z.Close()
	return packed.Bytes()
}

func TestEveryWayOfSavingAFileReadsAlike(t *testing.T) {
	replace := func(data []byte, old, with string) []byte { return bytes.ReplaceAll(data, []byte(old), []byte(with)) }
	utf16 := func(order unicode.Endianness, data []byte) []byte {
		return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes(data))
	}
	lf := replace(version1, "\r\n", "\n") // whatever the checkout did
	crlf := replace(lf, "\n", "\r\n")
	want := must(history.ReadAll(bytes.NewReader(lf), "clean"))
	for name, data := range map[string][]byte{
		"CRLF":                  crlf,
		"CRLF made twice":       replace(lf, "\n", "\r\r\n"),
		"byte-order mark":       append([]byte("\ufeff"), lf...),
		"joined, each with one": replace(lf, `{"event":"begin"`, "\ufeff"+`{"event":"begin"`),
		"PowerShell's UTF-16":   utf16(unicode.LittleEndian, crlf),
		"big-endian UTF-16":     utf16(unicode.BigEndian, lf),
		"no last newline":       bytes.TrimSpace(lf),
		"spaces":                replace(replace(lf, `":`, `" : `), "\n", " \t\n  "),
		"an escaped name":       replace(lf, `"event":"call"`, `"\u0065vent":"\u0063all"`),
		"null for what is not":  replace(lf, `"op":"OptionalNone"`, `"op":"OptionalNone","on":null,"attrs":null,"inputs":null`),
		"event not first":       replace(lf, `{"event"`, `{"at":{"event":"idle"},"event"`),
		"gzip":                  gzipped(lf),
		"gzip in two members":   slices.Concat(gzipped(lf[:500]), gzipped(lf[500:])),
		"gzip of UTF-16":        gzipped(utf16(unicode.LittleEndian, crlf)),
	} {
		got, err := history.ReadAll(iotest.OneByteReader(bytes.NewReader(data)), name)
		if d := cmp.Diff(want, got); err != nil || d != "" { // with the same line numbers
			t.Errorf("%s: %v (-clean +got):\n%.1000s", name, err, d)
		}
	}
	spaced := must(history.ReadAll(bytes.NewReader(replace(lf, "\n", "\n\n")), "blank lines"))
	if d := diff(want, spaced); d != "" || spaced[0].Line(1) != 5 {
		t.Errorf("blank lines: event 1 is on line %d, want 5 (-clean +got):\n%s", spaced[0].Line(1), d)
	}
}

func TestEventsBeforeAnyBeginAreAHistoryOfTheirOwn(t *testing.T) {
	got := must(history.ReadAll(strings.NewReader(`{"event":"idle"}`+"\n"+`{"event":"begin","dialect":"tf0"}`), "run"))
	want := []*history.History{{Events: events{{Kind: history.Idle}}}, {Header: history.Header{Dialect: spec.TF0}}}
	if d := diff(want, got); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
}

func TestLateAndRepeatedCancelsAreWellFormed(t *testing.T) {
	if err := readError(opening + strings.Repeat(`{"event":"cancel","id":1}`+"\n", 2)); err != nil {
		t.Error(err)
	}
}

func TestAFailedReadIsNotTakenForBrokenJSON(t *testing.T) {
	_, err := history.ReadAll(io.MultiReader(strings.NewReader(opening+`{"eve`), iotest.ErrReader(io.ErrClosedPipe)), "pipe")
	wantError(t, err, "pipe", 6, "closed pipe")
	if !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("%v does not wrap its cause", err)
	}
}

type forbiddenReader struct{ t *testing.T }

func (r forbiddenReader) Read([]byte) (int, error) {
	r.t.Error("it reads on, which would block on a pipe")
	return 0, io.EOF
}

func TestReadEventsDoesNotWaitForTheNextLine(t *testing.T) {
	for e, err := range history.ReadEvents(io.MultiReader(strings.NewReader(`{"event":"idle"}`+"\n"), forbiddenReader{t}), "pipe") {
		if err != nil || e.Kind != history.Idle {
			t.Errorf("got %v, %v", e.Kind, err)
		}
		return
	}
	t.Error("there is no event")
}

func TestStepped(t *testing.T) {
	kinds := map[rune]history.Kind{'c': history.Call, 'r': history.Return, 'x': history.Cancel, '.': history.Idle}
	for letters, want := range map[string]bool{
		"": true, "crcr": true, "c.crr": true, "c.xr": true, "crx": true, "c.c.xr.": true,
		"cc": false, "cx": false, "c.crc": false, "c.xx": false,
	} {
		var h history.History
		for _, letter := range letters {
			h.Events = append(h.Events, history.Event{Kind: kinds[letter]})
		}
		if h.Stepped() != want {
			t.Errorf("%q: Stepped() = %t", letters, !want)
		}
	}
}
