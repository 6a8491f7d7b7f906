package history

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unsafe"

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

// items decodes the shape and data of w. Items of a fixed size are packed as they
// are read, so that a large tensor is in memory only once.
func (d *decoder) items(dtype tensor.DType, w tensorJSON, depth int) (tensor.Tensor, error) {
	shape := tensor.Shape(convert[int](w.Shape))
	want, err := shape.Len()
	if err != nil {
		return tensor.Tensor{}, err
	}
	if w.Data == nil || w.Data.Kind() == 'n' {
		w.Data = jsontext.Value("[]")
	}
	tokens := d.scan(w.Data)
	if open, _ := tokens.ReadToken(); open.Kind() != '[' {
		return tensor.Tensor{}, errors.New(`"data" must be a flat array, even for a scalar`)
	}
	var texts []string
	var optionals []tensor.Optional
	room, n := min(want, len(w.Data)/2), 0 // an item and its comma take two bytes or more
	packed := make([]byte, 0, room*dtype.Size())
	for ; tokens.PeekKind() != ']'; n++ {
		if n == want {
			return tensor.Tensor{}, fmt.Errorf("shape %v needs %d items, but there are more", shape, want)
		}
		value, err := tokens.ReadValue()
		switch {
		case err != nil:
		case dtype == tensor.String:
			texts = slices.Grow(texts, room-n)[:n+1]
			texts[n], err = parseString(value)
		case dtype == tensor.Variant:
			optionals = slices.Grow(optionals, room-n)[:n+1]
			optionals[n], err = parseOptional(value, depth+1)
		default:
			var fits bool
			if packed, fits = appendItem(packed, dtype, value); !fits {
				err = errUnfit
			}
		}
		if err == errUnfit {
			err = fmt.Errorf("item %d, %.40s, does not fit dtype %v: write %s", n, value, dtype, spelling(dtype))
		}
		if err != nil {
			return tensor.Tensor{}, err
		}
	}
	switch {
	case n < want:
		return tensor.Tensor{}, fmt.Errorf("shape %v needs %d items, but there are %d", shape, want, n)
	case dtype == tensor.String:
		return tensor.New(shape, texts)
	case dtype == tensor.Variant:
		return tensor.New(shape, optionals)
	}
	return tensor.FromBytes(dtype, shape, unsafe.String(unsafe.SliceData(packed), len(packed))) // nothing else has packed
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

// appendItem appends the bytes of an item of a fixed size, and reports whether v is one of the dtype.
func appendItem(data []byte, dtype tensor.DType, v jsontext.Value) (_ []byte, fits bool) {
	switch dtype {
	case tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64:
		n, err := strconv.ParseInt(string(v), 10, 8*dtype.Size())
		return dtype.AppendInt(data, n), err == nil
	case tensor.Uint8, tensor.Uint16, tensor.Uint32, tensor.Uint64:
		n, err := strconv.ParseUint(string(v), 10, 8*dtype.Size())
		return dtype.AppendInt(data, int64(n)), err == nil
	case tensor.Bool:
		if v.Kind() == 't' {
			return append(data, 1), true
		}
		return append(data, 0), v.Kind() == 'f'
	case tensor.Complex64, tensor.Complex128:
		var parts [2]jsontext.Value
		err := unmarshal(v, &parts)
		re, reFits := parseFloat(parts[0], dtype)
		im, imFits := parseFloat(parts[1], dtype)
		return dtype.AppendFloat(dtype.AppendFloat(data, re), im), err == nil && reFits && imFits
	}
	f, fits := parseFloat(v, dtype)
	return dtype.AppendFloat(data, f), fits
}

// parseFloat reads a float or one part of a complex item. A number that would round to infinity does not fit.
func parseFloat(v jsontext.Value, dtype tensor.DType) (f float64, fits bool) {
	switch string(v) {
	case `"nan"`:
		return math.Float64frombits(0x7ff8 << 48), true // the NaN of C, Python and TensorFlow
	case `"inf"`:
		return math.Inf(1), true
	case `"-inf"`:
		return math.Inf(-1), true
	}
	bits := 64
	if dtype == tensor.Float32 || dtype == tensor.Complex64 {
		bits = 32
	}
	f, err := strconv.ParseFloat(string(v), bits)
	switch dtype {
	case tensor.Float16:
		f = tensor.NewF16(f).Float64()
	case tensor.BFloat16:
		f = tensor.NewBF16(f).Float64()
	}
	return f, err == nil && !math.IsInf(f, 0)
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
