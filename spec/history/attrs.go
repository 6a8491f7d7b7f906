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

// An attr is one attribute of the format, tied to its field of spec.Attrs.
type attr struct {
	name string
	// decode sets the field from value, or to its default if value is nil.
	decode func(a *spec.Attrs, value jsontext.Value) error
	// encode returns nil if the field may be left out.
	encode func(a *spec.Attrs) (jsontext.Value, error)
}

// attrsOf lists every op with the attributes that it takes.
var attrsOf = func() map[spec.Op][]attr {
	all := map[spec.Op][]attr{}
	for _, op := range spec.Ops() {
		all[op] = []attr{}
		for _, a := range op.Def().Attrs {
			all[op] = append(all[op], attrOf(a))
		}
	}
	return all
}()

// attrOf picks the JSON for an attribute by its type.
func attrOf(a spec.Attr) attr {
	switch field := a.Field.(type) {
	case spec.FieldOf[int64]:
		if a.Required {
			return required(a.Name, field)
		}
		return defaulted(a.Name, a.Default, field)
	case spec.FieldOf[spec.ID]:
		return required(a.Name, field)
	case spec.FieldOf[bool]:
		return defaulted(a.Name, a.Default != 0, field)
	case spec.FieldOf[string]:
		return defaulted(a.Name, "", field)
	case spec.FieldOf[[]spec.ID]:
		return list(a.Name, field, func(id spec.ID) (spec.ID, error) { return id, nil }, func(id spec.ID) spec.ID { return id })
	case spec.FieldOf[[]tensor.DType]:
		return list(a.Name, field, tensor.ParseDType, tensor.DType.String)
	case spec.FieldOf[[]tensor.PartialShape]:
		return list(a.Name, field, parsePartialShape, func(p tensor.PartialShape) []size { return convert[size](p.Dims()) })
	}
	return fixed(a.Name, a.Default)
}

// attrs decodes the attributes of a call, whose line has had its syntax checked.
func (d *decoder) attrs(op spec.Op, object jsontext.Value, into *spec.Attrs) error {
	known := attrsOf[op]
	values := make([]jsontext.Value, len(known))
	if object != nil && object.Kind() != 'n' {
		tokens := d.scan(object)
		if open, _ := tokens.ReadToken(); open.Kind() != '{' {
			return errors.New(`"attrs" must be a JSON object`)
		}
		for tokens.PeekKind() == '"' {
			token, err := tokens.ReadToken()
			if err != nil {
				return err
			}
			name := token.String()
			i := slices.IndexFunc(known, func(a attr) bool { return a.name == name })
			if i < 0 {
				return fmt.Errorf("unknown attribute %.60q of %s", name, op)
			}
			value, err := tokens.ReadValue()
			if err != nil {
				return err
			}
			if value.Kind() != 'n' { // many encoders write null for what they were not given
				values[i] = value.Clone()
			}
		}
	}
	for i, a := range known {
		if err := a.decode(into, values[i]); err != nil {
			return fmt.Errorf("attribute %q of %s: %w", a.name, op, err)
		}
	}
	return nil
}

func encodeAttrs(op spec.Op, attrs spec.Attrs) (jsontext.Value, error) {
	values := map[string]jsontext.Value{}
	for _, a := range attrsOf[op] {
		value, err := a.encode(&attrs)
		if err != nil {
			return nil, fmt.Errorf("attribute %q of %s: %w", a.name, op, err)
		}
		if value != nil {
			values[a.name] = value
		}
	}
	return json.Marshal(values, json.Deterministic(true))
}

func required[T ~int64](name string, field func(*spec.Attrs) *T) attr {
	return attr{
		name: name,
		decode: func(a *spec.Attrs, value jsontext.Value) error {
			if value == nil {
				return errors.New("it is missing")
			}
			return unmarshal(value, field(a))
		},
		encode: func(a *spec.Attrs) (jsontext.Value, error) { return json.Marshal(*field(a)) },
	}
}

func defaulted[T int64 | bool | string](name string, fallback T, field func(*spec.Attrs) *T) attr {
	return attr{
		name: name,
		decode: func(a *spec.Attrs, value jsontext.Value) error {
			if *field(a) = fallback; value == nil {
				return nil
			}
			return unmarshal(value, field(a))
		},
		encode: func(a *spec.Attrs) (jsontext.Value, error) {
			if *field(a) == fallback {
				return nil, nil
			}
			return json.Marshal(*field(a))
		},
	}
}

// fixed is an attribute that TensorFlow's graphs carry and its kernels support
// at one value only. It is read, and never written.
func fixed(name string, only int64) attr {
	return attr{
		name: name,
		decode: func(_ *spec.Attrs, value jsontext.Value) error {
			if value == nil {
				return nil
			}
			var given int64
			if err := unmarshal(value, &given); err != nil {
				return err
			}
			if given != only {
				return fmt.Errorf("it is %d, but only %d is supported, as in TensorFlow", given, only)
			}
			return nil
		},
		encode: func(*spec.Attrs) (jsontext.Value, error) { return nil, nil },
	}
}

// list ties a list of T to a JSON array of W. It is empty by default.
func list[T, W any](name string, field func(*spec.Attrs) *[]T, parse func(W) (T, error), format func(T) W) attr {
	return attr{
		name: name,
		decode: func(a *spec.Attrs, value jsontext.Value) error {
			if value == nil {
				return nil
			}
			var written []W
			if err := unmarshal(value, &written); err != nil {
				return err
			}
			for _, w := range written {
				item, err := parse(w)
				if err != nil {
					return err
				}
				*field(a) = append(*field(a), item)
			}
			return nil
		},
		encode: func(a *spec.Attrs) (jsontext.Value, error) {
			var written []W
			for _, item := range *field(a) {
				written = append(written, format(item))
			}
			if written == nil {
				return nil, nil
			}
			return json.Marshal(written, json.FormatNilSliceAsNull(true))
		},
	}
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
