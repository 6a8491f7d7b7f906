package history

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice/sluice/spec/tensor"
)

func encodeTensors(tensors []tensor.Tensor) ([]tensorJSON, error) {
	written := make([]tensorJSON, len(tensors))
	for i, t := range tensors {
		data, err := encodeData(t)
		if err != nil {
			return nil, err
		}
		written[i] = tensorJSON{DType: t.DType().String(), Shape: convert[size](t.Shape()), Data: data}
	}
	return written, nil
}

func encodeData(t tensor.Tensor) (jsontext.Value, error) {
	if !t.DType().Valid() {
		return nil, fmt.Errorf("a tensor has the invalid dtype %v", t.DType())
	}
	values := make([]jsontext.Value, t.Len())
	for i := range values {
		var err error
		if values[i], err = formatItem(t, i); err != nil {
			return nil, err
		}
	}
	return json.Marshal(values)
}

func formatItem(t tensor.Tensor, i int) (jsontext.Value, error) {
	switch t.DType() {
	case tensor.Float16, tensor.BFloat16:
		return formatFloat(t.FloatAt(i), 32), nil
	case tensor.Float32, tensor.Float64:
		return formatFloat(t.FloatAt(i), 64), nil
	case tensor.Complex64, tensor.Complex128:
		return json.Marshal([2]jsontext.Value{formatFloat(t.FloatAt(2*i), 64), formatFloat(t.FloatAt(2*i+1), 64)})
	case tensor.Uint64:
		return json.Marshal(uint64(t.IntAt(i)))
	case tensor.Bool:
		return json.Marshal(t.IntAt(i) == 1)
	case tensor.String:
		return formatString(t.StringAt(i))
	case tensor.Variant:
		return formatOptional(t.OptionalAt(i))
	}
	return json.Marshal(t.IntAt(i))
}

// formatFloat writes the digits of a type wider than the item's own, so that
// a reader which parses a float64 and then narrows it cannot round twice.
func formatFloat(f float64, bits int) jsontext.Value {
	switch {
	case math.IsNaN(f):
		return jsontext.Value(`"nan"`)
	case math.IsInf(f, 1):
		return jsontext.Value(`"inf"`)
	case math.IsInf(f, -1):
		return jsontext.Value(`"-inf"`)
	case f == 0 && math.Signbit(f):
		return jsontext.Value(`-0.0`) // many parsers read -0 as the integer 0
	}
	return strconv.AppendFloat(nil, f, 'g', -1, bits)
}

func formatString(s string) (jsontext.Value, error) {
	if utf8.ValidString(s) {
		return json.Marshal(s)
	}
	return json.Marshal(bytesJSON{B64: new(base64.StdEncoding.EncodeToString([]byte(s)))})
}

func formatOptional(o tensor.Optional) (jsontext.Value, error) {
	if !o.HasValue() {
		return json.Marshal(optionalJSON{})
	}
	components, err := encodeTensors(o.Components())
	if err != nil {
		return nil, err
	}
	return json.Marshal(optionalJSON{Optional: &components})
}
