package history

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice/sluice/spec/tensor"
)

// tensorJSON is a tensor as written. Its data waits until the dtype is known,
// since fields may come in any order.
type tensorJSON struct {
	DType string         `json:"dtype"`
	Shape []size         `json:"shape"`
	Data  jsontext.Value `json:"data"`
}

// A size is one dimension of a shape. A plain int would take null, which is
// what Python makes of an unknown size, for 0.
type size int

func (s *size) UnmarshalJSON(value []byte) error {
	n, err := strconv.Atoi(string(value))
	if err != nil {
		return refusal(fmt.Sprintf("a size must be an integer of at most %d bits (-1 if unknown), not %.40s", strconv.IntSize, value))
	}
	*s = size(n)
	return nil
}

// convert converts each size of a shape, and keeps nil apart from empty.
func convert[To, From ~int](from []From) []To {
	if from == nil {
		return nil
	}
	to := make([]To, len(from))
	for i, n := range from {
		to[i] = To(n)
	}
	return to
}

type optionalJSON struct {
	Optional *[]tensorJSON `json:"optional"`
}

type bytesJSON struct {
	B64 *string `json:"b64"`
}

// tensors decodes the inputs or outputs of an event.
func (d *decoder) tensors(role string, written []tensorJSON) ([]tensor.Tensor, error) {
	if len(written) == 0 {
		return nil, nil
	}
	tensors := make([]tensor.Tensor, len(written))
	for i, w := range written {
		var err error
		if w.DType == tensor.Variant.String() {
			err = checkNesting(w.Data)
		}
		if err == nil {
			tensors[i], err = d.tensor(w, 0)
		}
		if err != nil {
			return nil, fmt.Errorf("%s %d: %w", role, i, err)
		}
	}
	return tensors, nil
}

// tensor decodes w, which lies inside depth optionals.
func (d *decoder) tensor(w tensorJSON, depth int) (tensor.Tensor, error) {
	if w.DType == "" {
		return tensor.Tensor{}, errors.New(`a tensor needs a "dtype"`)
	}
	dtype, err := tensor.ParseDType(w.DType)
	if err != nil {
		return tensor.Tensor{}, err
	}
	return d.items(dtype, w, depth)
}

// items decodes the shape and data of w.
func (d *decoder) items(dtype tensor.DType, w tensorJSON, depth int) (tensor.Tensor, error) {
	switch dtype {
	case tensor.Int8:
		return decodeItems(d, w, signed[int8])
	case tensor.Int16:
		return decodeItems(d, w, signed[int16])
	case tensor.Int32:
		return decodeItems(d, w, signed[int32])
	case tensor.Int64:
		return decodeItems(d, w, signed[int64])
	case tensor.Uint8:
		return decodeItems(d, w, unsigned[uint8])
	case tensor.Uint16:
		return decodeItems(d, w, unsigned[uint16])
	case tensor.Uint32:
		return decodeItems(d, w, unsigned[uint32])
	case tensor.Uint64:
		return decodeItems(d, w, unsigned[uint64])
	case tensor.Float16:
		return decodeItems(d, w, half(tensor.NewF16))
	case tensor.BFloat16:
		return decodeItems(d, w, half(tensor.NewBF16))
	case tensor.Float32:
		return decodeItems(d, w, func(v jsontext.Value) (float32, error) {
			f, err := parseFloat(v, 32)
			return float32(f), err
		})
	case tensor.Float64:
		return decodeItems(d, w, func(v jsontext.Value) (float64, error) { return parseFloat(v, 64) })
	case tensor.Complex64:
		return decodeItems(d, w, func(v jsontext.Value) (complex64, error) {
			c, err := parseComplex(v, 32)
			return complex64(c), err
		})
	case tensor.Complex128:
		return decodeItems(d, w, func(v jsontext.Value) (complex128, error) { return parseComplex(v, 64) })
	case tensor.Bool:
		return decodeItems(d, w, parseBool)
	case tensor.String:
		return decodeItems(d, w, parseString)
	}
	return decodeItems(d, w, func(v jsontext.Value) (tensor.Optional, error) { return parseOptional(v, depth+1) })
}

// errUnfit is an item parser's way to say that its value is not of the dtype.
var errUnfit = errors.New("unfit")

// spelling says how an item of the given dtype is written.
func spelling(dtype tensor.DType) string {
	const float = `a number within its range, or "nan", "inf" or "-inf"`
	const digits = "an integer from %d to %d, with no point, exponent or quotes"
	spare := 64 - 8*dtype.Size() // bits
	switch dtype {
	case tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64:
		return fmt.Sprintf(digits, int64(math.MinInt64)>>spare, int64(math.MaxInt64)>>spare)
	case tensor.Uint8, tensor.Uint16, tensor.Uint32, tensor.Uint64:
		return fmt.Sprintf(digits, 0, uint64(math.MaxUint64)>>spare)
	case tensor.Complex64, tensor.Complex128:
		return "[real, imaginary], each " + float
	case tensor.Bool:
		return "true or false"
	case tensor.String:
		return `a string, or {"b64": "..."} for any bytes`
	case tensor.Variant:
		return `{"optional": [tensors]}, or {"optional": null} for none`
	}
	return float
}

// chunk is how many items of a fixed size are parsed before they are packed, so
// that a large tensor is in memory only once.
const chunk = 1 << 12

func decodeItems[T tensor.Value](d *decoder, w tensorJSON, parse func(jsontext.Value) (T, error)) (tensor.Tensor, error) {
	shape, dtype := tensor.Shape(convert[int](w.Shape)), tensor.DTypeOf[T]()
	want, err := shape.Len()
	if err != nil {
		return tensor.Tensor{}, err
	}
	if w.Data == nil || w.Data.Kind() == 'n' {
		return tensor.New[T](shape, nil)
	}
	tokens := d.scan(w.Data)
	if open, _ := tokens.ReadToken(); open.Kind() != '[' {
		return tensor.Tensor{}, errors.New(`"data" must be a flat array, even for a scalar`)
	}
	room := min(want, len(w.Data)/2) // an item and its comma take two bytes or more
	chunked := dtype.Size() > 0 && room > chunk
	var packed strings.Builder
	if chunked {
		packed.Grow(room * dtype.Size())
		room = chunk
	}
	items, n := make([]T, 0, room), 0
	for ; tokens.PeekKind() != ']'; n++ {
		if n == want {
			return tensor.Tensor{}, fmt.Errorf("shape %v needs %d items, but there are more", shape, want)
		}
		value, err := tokens.ReadValue()
		if err != nil {
			return tensor.Tensor{}, err
		}
		item, err := parse(value)
		if err == errUnfit {
			err = fmt.Errorf("item %d, %.40s, does not fit dtype %v: write %s", n, value, dtype, spelling(dtype))
		}
		if err != nil {
			return tensor.Tensor{}, err
		}
		if items = append(items, item); chunked && (len(items) == chunk || n+1 == want) {
			packed.WriteString(tensor.Vector(items...).Bytes())
			items = items[:0]
		}
	}
	switch {
	case n < want:
		return tensor.Tensor{}, fmt.Errorf("shape %v needs %d items, but there are %d", shape, want, n)
	case chunked:
		return tensor.FromBytes(dtype, shape, packed.String())
	}
	return tensor.New(shape, items)
}

func signed[T int8 | int16 | int32 | int64](v jsontext.Value) (T, error) {
	n, err := strconv.ParseInt(string(v), 10, 64)
	if err != nil || int64(T(n)) != n {
		return 0, errUnfit
	}
	return T(n), nil
}

func unsigned[T uint8 | uint16 | uint32 | uint64](v jsontext.Value) (T, error) {
	n, err := strconv.ParseUint(string(v), 10, 64)
	if err != nil || uint64(T(n)) != n {
		return 0, errUnfit
	}
	return T(n), nil
}

func parseFloat(v jsontext.Value, bits int) (float64, error) {
	switch string(v) {
	case `"nan"`:
		return math.Float64frombits(0x7ff8 << 48), nil // the NaN of C, Python and TensorFlow
	case `"inf"`:
		return math.Inf(1), nil
	case `"-inf"`:
		return math.Inf(-1), nil
	}
	f, err := strconv.ParseFloat(string(v), bits)
	if err != nil {
		return 0, errUnfit
	}
	return f, nil
}

func half[T interface{ Float64() float64 }](round func(float64) T) func(jsontext.Value) (T, error) {
	return func(v jsontext.Value) (T, error) {
		f, err := parseFloat(v, 64)
		item := round(f)
		if math.IsInf(item.Float64(), 0) && !math.IsInf(f, 0) {
			err = errUnfit
		}
		return item, err
	}
}

func parseComplex(v jsontext.Value, bits int) (complex128, error) {
	var parts [2]jsontext.Value
	if unmarshal(v, &parts) != nil {
		return 0, errUnfit
	}
	re, err := parseFloat(parts[0], bits)
	if err != nil {
		return 0, err
	}
	im, err := parseFloat(parts[1], bits)
	return complex(re, im), err
}

func parseBool(v jsontext.Value) (bool, error) {
	if v.Kind() != 't' && v.Kind() != 'f' {
		return false, errUnfit
	}
	return v.Kind() == 't', nil
}

func parseString(v jsontext.Value) (string, error) {
	if v.Kind() == '"' {
		s, err := jsontext.AppendUnquote(nil, v)
		return string(s), err
	}
	var w bytesJSON
	if unmarshal(v, &w) != nil || w.B64 == nil {
		return "", errUnfit
	}
	s, err := base64.StdEncoding.DecodeString(*w.B64)
	if err != nil {
		return "", fmt.Errorf(`"b64": %w`, err)
	}
	return string(s), nil
}

func parseOptional(v jsontext.Value, depth int) (tensor.Optional, error) {
	if depth > tensor.MaxNesting {
		return tensor.Optional{}, errNesting
	}
	var w struct {
		Optional jsontext.Value `json:"optional"`
	}
	if unmarshal(v, &w) != nil || w.Optional == nil {
		return tensor.Optional{}, errUnfit
	}
	var written []tensorJSON
	if err := unmarshal(w.Optional, &written); err != nil {
		return tensor.Optional{}, fmt.Errorf(`"optional": %w`, err)
	}
	if written == nil {
		return tensor.Optional{}, nil
	}
	components := make([]tensor.Tensor, len(written))
	var inner decoder // the outer one is still reading the list that v is in
	for i, c := range written {
		var err error
		if components[i], err = inner.tensor(c, depth); err != nil {
			return tensor.Optional{}, err
		}
	}
	return tensor.Some(components...), nil
}
