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
	switch t.DType() {
	case tensor.Int8:
		return encodeItems(t, plain[int8])
	case tensor.Int16:
		return encodeItems(t, plain[int16])
	case tensor.Int32:
		return encodeItems(t, plain[int32])
	case tensor.Int64:
		return encodeItems(t, plain[int64])
	case tensor.Uint8:
		return encodeItems(t, plain[uint8])
	case tensor.Uint16:
		return encodeItems(t, plain[uint16])
	case tensor.Uint32:
		return encodeItems(t, plain[uint32])
	case tensor.Uint64:
		return encodeItems(t, plain[uint64])
	case tensor.Bool:
		return encodeItems(t, plain[bool])
	case tensor.Float16:
		return encodeItems(t, func(f tensor.F16) (jsontext.Value, error) { return formatFloat(f.Float64(), 32), nil })
	case tensor.BFloat16:
		return encodeItems(t, func(f tensor.BF16) (jsontext.Value, error) { return formatFloat(f.Float64(), 32), nil })
	case tensor.Float32:
		return encodeItems(t, func(f float32) (jsontext.Value, error) { return formatFloat(float64(f), 64), nil })
	case tensor.Float64:
		return encodeItems(t, func(f float64) (jsontext.Value, error) { return formatFloat(f, 64), nil })
	case tensor.Complex64:
		return encodeItems(t, func(c complex64) (jsontext.Value, error) { return formatComplex(complex128(c)) })
	case tensor.Complex128:
		return encodeItems(t, formatComplex)
	case tensor.String:
		return encodeItems(t, formatString)
	case tensor.Variant:
		return encodeItems(t, formatOptional)
	}
	return nil, fmt.Errorf("a tensor has the invalid dtype %v", t.DType())
}

func encodeItems[T tensor.Value](t tensor.Tensor, format func(T) (jsontext.Value, error)) (jsontext.Value, error) {
	items, err := tensor.Items[T](t)
	if err != nil {
		return nil, err
	}
	values := make([]jsontext.Value, len(items))
	for i, item := range items {
		if values[i], err = format(item); err != nil {
			return nil, err
		}
	}
	return json.Marshal(values)
}

func plain[T tensor.Value](item T) (jsontext.Value, error) { return json.Marshal(item) }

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

func formatComplex(c complex128) (jsontext.Value, error) {
	return json.Marshal([2]jsontext.Value{formatFloat(real(c), 64), formatFloat(imag(c), 64)})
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
