package tensor

import "slices"

// MaxNesting is how deep optionals may lie inside each other in a history or
// in wire bytes.
const MaxNesting = 64

// An Optional is an item of dtype [Variant]: either none, or a list of tensors.
// It is immutable. The zero value is none.
type Optional struct {
	present    bool
	components []Tensor
}

// Some returns the optional that holds components.
func Some(components ...Tensor) Optional {
	return Optional{present: true, components: slices.Clone(components)}
}

// HasValue reports whether o holds a value.
func (o Optional) HasValue() bool { return o.present }

// Components returns a copy of the list that o holds, or nil for none.
func (o Optional) Components() []Tensor { return slices.Clone(o.components) }

// Equal reports whether both are none, or both hold equal tensors.
func (o Optional) Equal(p Optional) bool {
	return o.present == p.present && slices.EqualFunc(o.components, p.components, Tensor.Equal)
}
