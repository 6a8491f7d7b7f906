package fuzz_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	textunicode "golang.org/x/text/encoding/unicode"

	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/vectors"
)

// FuzzHistory checks that any bytes give either a printable error or well-formed
// histories, and that those survive being written and read again.
func FuzzHistory(f *testing.F) {
	seeds := historySeeds(f)
	for _, seed := range seeds {
		f.Add(seed)
	}
	for _, seed := range savedOtherwise(f, seeds[0]) {
		if _, err := history.ReadAll(bytes.NewReader(seed), "seed"); err != nil {
			f.Fatal(err)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := history.ReadAll(bytes.NewReader(data), "input")
		if err != nil {
			if _, ok := errors.AsType[*history.Error](err); !ok || strings.ContainsFunc(err.Error(), unicode.IsControl) {
				t.Fatalf("ReadAll gave the %T %q, want a *history.Error without control characters", err, err)
			}
			return
		}
		for _, h := range first {
			if err := h.Validate(); err != nil {
				t.Fatalf("ReadAll accepted a history that Validate refuses: %v", err)
			}
		}
		text := historyText(t, first...)
		second, err := history.ReadAll(bytes.NewReader(text), "written")
		if err != nil {
			t.Fatalf("what Write wrote cannot be read: %v\n%s", err, text)
		}
		// Result.Equal leaves out the message, so the text is compared too.
		if diff := cmp.Diff(first, second, cmpopts.IgnoreFields(history.Event{}, "Line"), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("writing and reading changed the histories (-before +after):\n%s", diff)
		}
		if diff := cmp.Diff(string(text), string(historyText(t, second...))); diff != "" {
			t.Fatalf("a second Write gave other text (-first +second):\n%s", diff)
		}
	})
}

// historySeeds returns the opening lines of enough vectors to show every op,
// data type, status code and kind of event, stepped and racing. The fuzzer gets
// further with short inputs, and any opening of a history is a history.
func historySeeds(f *testing.F) [][]byte {
	const longest = 24 // events
	all, err := vectors.All()
	if err != nil {
		f.Fatal(err)
	}
	var seeds [][]byte
	shown := map[string]bool{}
	for _, h := range all {
		h.Events = h.Events[:min(len(h.Events), longest)]
		before := len(shown)
		for _, e := range h.Events {
			shown[h.Dialect.String()+e.Kind.String()+e.Result.Code.String()] = true
			if e.Kind != history.Call {
				continue
			}
			shown[string(e.Call.Op)] = true
			if !h.Stepped() {
				shown["racing "+string(e.Call.Op)] = true
			}
			for _, input := range e.Call.Inputs {
				shown[input.DType().String()] = true
			}
		}
		if len(shown) > before {
			seeds = append(seeds, historyText(f, h))
		}
	}
	return seeds
}

// savedOtherwise returns text gzipped, and as Windows tools save it.
func savedOtherwise(f *testing.F, text []byte) [][]byte {
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, writeErr := z.Write(text)
	crlf := bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	utf16, encodeErr := textunicode.UTF16(textunicode.LittleEndian, textunicode.UseBOM).NewEncoder().Bytes(crlf)
	if err := errors.Join(writeErr, z.Close(), encodeErr); err != nil {
		f.Fatal(err)
	}
	return [][]byte{packed.Bytes(), append([]byte("\ufeff"), crlf...), utf16}
}

func historyText(t testing.TB, histories ...*history.History) []byte {
	t.Helper()
	var text bytes.Buffer
	if err := history.Write(&text, histories...); err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}
