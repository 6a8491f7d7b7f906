package fuzz_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"testing"

	"github.com/sluice/sluice/impl/optional"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/vectors"
)

// FuzzWire checks that any bytes are either refused, or give optionals whose
// own encoding is stable and decodes to the same value.
func FuzzWire(f *testing.F) {
	var recorded struct {
		Cases []struct {
			Serialized []byte
			AlsoParses map[string][]byte `json:"also_parses"`
		}
		Unusual []struct{ Bytes []byte }
	}
	file, err := fs.ReadFile(vectors.FS(), "recorded/optional-wire.json")
	if err = errors.Join(err, json.Unmarshal(file, &recorded)); err != nil || len(recorded.Cases) == 0 {
		f.Fatalf("no seeds: %v", err)
	}
	for _, c := range recorded.Cases {
		f.Add(c.Serialized)
		for _, spelling := range []string{"tensor_content", "repeated_last"} {
			if data, ok := c.AlsoParses[spelling]; ok {
				f.Add(data)
			}
		}
	}
	for _, c := range recorded.Unusual {
		f.Add(c.Bytes)
	}

	f.Fuzz(func(t *testing.T, data []byte) {
		decoded, err := optional.Unmarshal(data)
		if err != nil {
			if !errors.Is(err, status.InvalidArgument) {
				t.Fatalf("got %v with the code %v, want INVALID_ARGUMENT", err, status.CodeOf(err))
			}
			return
		}
		encoded, err := optional.Marshal(decoded)
		if err != nil {
			t.Fatalf("what was decoded cannot be encoded: %v", err)
		}
		again, err := optional.Unmarshal(encoded)
		if err != nil || !again.Equal(decoded) {
			t.Fatalf("the round trip gives %.200v, %v; want %.200v", again, err, decoded)
		}
		if final, err := optional.Marshal(again); err != nil || !bytes.Equal(final, encoded) {
			t.Fatalf("the second encoding is %.200x, %v; want %.200x", final, err, encoded)
		}
	})
}
