package optional_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"runtime"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice/sluice/impl/optional"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
	"github.com/sluice/sluice/vectors"
)

// A recordedTensor is spelled as in a history.
type recordedTensor struct{ tensor.Tensor }

func (r *recordedTensor) UnmarshalJSON(data []byte) error {
	var e history.Event
	var line bytes.Buffer
	if err := json.Compact(&line, fmt.Appendf(nil, `{"event":"return","id":1,"outputs":[%s]}`, data)); err != nil {
		return err
	}
	if err := e.UnmarshalJSON(line.Bytes()); err != nil {
		return err
	}
	r.Tensor = e.Result.Outputs[0]
	return nil
}

func TestTheWireFormIsTensorFlows(t *testing.T) {
	var file struct {
		Cases []struct {
			Name       string
			Tensor     recordedTensor
			Serialized []byte
			AlsoParses map[string][]byte `json:"also_parses"`
		}
		Unusual []struct {
			Name, Code string
			Tensor     recordedTensor
			Bytes      []byte
		}
	}
	if err := json.Unmarshal(must(fs.ReadFile(vectors.FS(), "recorded/optional-wire.json")), &file); err != nil {
		t.Fatal(err)
	}
	if len(file.Cases) != 44 || len(file.Unusual) != 8 {
		t.Fatalf("got %d and %d cases, want 44 and 8", len(file.Cases), len(file.Unusual))
	}
	parses := func(name string, data []byte, want recordedTensor) {
		if got, err := optional.Unmarshal(data); err != nil || !got.Equal(want.Tensor) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, want)
		}
	}
	for _, c := range file.Cases {
		if got, err := optional.Marshal(c.Tensor.Tensor); err != nil || !bytes.Equal(got, c.Serialized) {
			t.Errorf("%s: got %x, %v\nwant %x", c.Name, got, err, c.Serialized)
		}
		parses(c.Name, c.Serialized, c.Tensor)
		for spelling, data := range c.AlsoParses {
			parses(c.Name+"/"+spelling, data, c.Tensor)
		}
	}
	for _, c := range file.Unusual {
		switch _, err := optional.Unmarshal(c.Bytes); {
		case c.Name == "content-too-short": // TensorFlow silently drops the component
			wantInvalid(t, err, "component 0: int32[] needs 1 items")
		case c.Code == "":
			parses(c.Name, c.Bytes, c.Tensor)
		case status.CodeOf(err).String() != c.Code:
			t.Errorf("%s: got %v, want %s", c.Name, err, c.Code)
		}
	}
}

func number(field protowire.Number, v uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), v)
}

func message(field protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), slices.Concat(parts...))
}

// proto returns a TensorProto.
func proto(dtype tensor.DType, shape []uint64, data ...[]byte) []byte {
	var dims [][]byte
	for _, size := range shape {
		dims = append(dims, message(2, number(1, size)))
	}
	return slices.Concat(number(1, uint64(dtype)), message(2, dims...), slices.Concat(data...))
}

// holding returns a scalar optional with the given TensorProtos as components.
func holding(components ...[]byte) []byte {
	parts := [][]byte{message(1, []byte("tensorflow::data::Optional")), message(2, []byte{1})}
	for _, c := range components {
		parts = append(parts, message(3, c))
	}
	return proto(tensor.Variant, nil, message(15, parts...))
}

func TestOtherSpellingsOfProtobuf(t *testing.T) {
	unpackedFloat := protowire.AppendFixed32(protowire.AppendTag(nil, 5, protowire.Fixed32Type), math.Float32bits(1.5))
	got := must(optional.Unmarshal(holding(
		proto(tensor.Int32, []uint64{4}, number(7, 1), number(99, 5), message(7, []byte{2, 3})),
		proto(tensor.Float32, nil, unpackedFloat),
		proto(tensor.String, []uint64{2}, message(4, []byte("\x01\x02abc"))),
	)))
	want := tensor.Scalar(tensor.Some(tensor.Vector[int32](1, 2, 3, 3), tensor.Scalar[float32](1.5), tensor.Vector("a", "bc")))
	if !got.Equal(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBadBytesAreRefusedCheaply(t *testing.T) {
	huge := []uint64{1 << 30}
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"nothing":            {nil, "unknown dtype 0"},
		"cut off":            {holding()[:20], "malformed protobuf"},
		"field 0":            {[]byte{0}, "malformed protobuf: proto: invalid field number"},
		"not a variant":      {proto(tensor.Int8, nil), "not variant"},
		"huge numbers":       {holding(proto(tensor.Int8, nil), proto(tensor.Float64, huge)), "component 1: float64[1073741824] holds 0"},
		"huge strings":       {holding(proto(tensor.String, huge)), "limit of 67108864 bytes"},
		"a long last string": {holding(proto(tensor.String, []uint64{1 << 17}, message(8, make([]byte, 1<<10)))), "limit of 67108864 bytes"},
		"just past the fill": {holding(proto(tensor.Int8, nil), proto(tensor.Int8, []uint64{optional.MaxFill})), "limit of 67108864 bytes"},
		"huge optionals":     {proto(tensor.Variant, huge), "holds 0 of its 1073741824"},
		"huge content":       {proto(tensor.Variant, huge, message(4, []byte{0})), "do not hold exactly"},
		"uncountable":        {holding(proto(tensor.Int8, slices.Repeat(huge, 3))), "too many items"},
		"negative size":      {holding(proto(tensor.Int8, []uint64{math.MaxUint64})), "size -1"},
		"too high a rank":    {holding(proto(tensor.Int8, make([]uint64, 255))), "limit of 254"},
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := optional.Unmarshal(c.data)
			runtime.ReadMemStats(&after)
			wantInvalid(t, err, c.want)
			if spent := after.TotalAlloc - before.TotalAlloc; spent > 1<<20 {
				t.Errorf("the refusal allocated %d bytes", spent)
			}
		})
	}
}
