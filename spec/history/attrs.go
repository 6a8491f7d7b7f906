package history

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// attrs decodes the attributes of a call, whose line has had its syntax checked.
func (d *decoder) attrs(op spec.Op, object jsontext.Value, into *spec.Attrs) error {
	known := op.Def().Attrs
	values := make([]jsontext.Value, len(known))
	if object != nil && object.Kind() != 'n' {
		if object.Kind() != '{' {
			return errors.New(`"attrs" must be a JSON object`)
		}
		for name, value := range d.members(object) {
			i := slices.IndexFunc(known, func(a spec.Attr) bool { return a.Name == name })
			if i < 0 {
				return fmt.Errorf("unknown attribute %.60q of %s", name, op)
			}
			if value.Kind() != 'n' { // many encoders write null for what they were not given
				values[i] = value.Clone()
			}
		}
	}
	for i := range known {
		if err := decodeAttr(&known[i], values[i], into); err != nil {
			return fmt.Errorf("attribute %q of %s: %w", known[i].Name, op, err)
		}
	}
	return nil
}

// decodeAttr sets an attribute from value, or to its default if value is nil.
func decodeAttr(a *spec.Attr, value jsontext.Value, into *spec.Attrs) error {
	if value == nil {
		if a.Required {
			return errors.New("it is missing")
		}
		a.SetNumber(into, a.Default)
		return nil
	}
	switch field := a.Field.(type) {
	case spec.FieldOf[int64]:
		return unmarshal(value, field(into))
	case spec.FieldOf[spec.ID]:
		return unmarshal(value, field(into))
	case spec.FieldOf[bool]:
		return unmarshal(value, field(into))
	case spec.FieldOf[string]:
		return unmarshal(value, field(into))
	case spec.FieldOf[[]spec.ID]:
		return decodeList(value, field(into), func(id spec.ID) (spec.ID, error) { return id, nil })
	case spec.FieldOf[[]tensor.DType]:
		return decodeList(value, field(into), tensor.ParseDType)
	case spec.FieldOf[[]tensor.PartialShape]:
		return decodeList(value, field(into), parsePartialShape)
	}
	// TensorFlow's graphs carry this attribute, and its kernels support only the default.
	var given int64
	err := unmarshal(value, &given)
	if err == nil && given != a.Default {
		return fmt.Errorf("it is %d, but only %d is supported, as in TensorFlow", given, a.Default)
	}
	return err
}

// decodeList reads a JSON array of W into a list of T.
func decodeList[T, W any](value jsontext.Value, into *[]T, parse func(W) (T, error)) error {
	var written []W
	if err := unmarshal(value, &written); err != nil {
		return err
	}
	for _, w := range written {
		item, err := parse(w)
		if err != nil {
			return err
		}
		*into = append(*into, item)
	}
	return nil
}

func encodeAttrs(op spec.Op, attrs spec.Attrs) (_ jsontext.Value, err error) {
	values := map[string]jsontext.Value{}
	for _, a := range op.Def().Attrs {
		switch value := a.Given(&attrs).(type) {
		case nil:
		case []tensor.DType:
			values[a.Name], err = encodeList(value, tensor.DType.String)
		case []tensor.PartialShape:
			values[a.Name], err = encodeList(value, func(p tensor.PartialShape) []size { return convert[size](p.Dims()) })
		default:
			values[a.Name], err = json.Marshal(value)
		}
		if err != nil {
			return nil, fmt.Errorf("attribute %q of %s: %w", a.Name, op, err)
		}
	}
	return json.Marshal(values, json.Deterministic(true))
}

func encodeList[T, W any](items []T, format func(T) W) (jsontext.Value, error) {
	var written []W
	for _, item := range items {
		written = append(written, format(item))
	}
	return json.Marshal(written, json.FormatNilSliceAsNull(true))
}

func parsePartialShape(sizes []size) (tensor.PartialShape, error) {
	dims := convert[int](sizes)
	switch {
	case dims == nil:
		return tensor.PartialShape{}, nil
	case len(dims) > tensor.MaxRank:
		return tensor.PartialShape{}, fmt.Errorf("rank %d is above the limit of %d", len(dims), tensor.MaxRank)
	case len(dims) > 0 && slices.Min(dims) < -1:
		return tensor.PartialShape{}, fmt.Errorf("size %d is neither a size nor -1 for unknown", slices.Min(dims))
	}
	return tensor.Partial(dims...), nil
}
