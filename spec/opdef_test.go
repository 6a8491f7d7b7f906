package spec_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/sluice/sluice/spec"
)

// A field that no row names would be lost when a history is written.
func TestEachAttributeHasAFieldOfItsOwn(t *testing.T) {
	var attrs spec.Attrs
	names := map[uintptr]string{}
	for _, op := range spec.Ops() {
		for _, a := range op.Def().Attrs {
			if a.Field == nil {
				continue
			}
			at := reflect.ValueOf(a.Field).Call([]reflect.Value{reflect.ValueOf(&attrs)})[0].Pointer()
			if other, taken := names[at]; taken && other != a.Name {
				t.Errorf("%s of %s has the field of %s", a.Name, op, other)
			}
			names[at] = a.Name
		}
	}
	if want := reflect.TypeOf(attrs).NumField(); len(names) != want {
		t.Errorf("the table names %d fields of Attrs, want all %d", len(names), want)
	}
}

func TestPlainStagesTakeOnlyIntegersWithARange(t *testing.T) {
	for _, op := range spec.Ops() {
		def := op.Def()
		for i, a := range def.Attrs {
			bounded := slices.ContainsFunc(def.Attrs[:i], func(b spec.Attr) bool { return b.Name == a.Below })
			if a.Below != "" && !bounded {
				t.Errorf("%s of %s is below %q, which is no earlier attribute", a.Name, op, a.Below)
			}
			if _, integer := a.Field.(spec.FieldOf[int64]); def.Plain != "" && (!integer || !a.Required || a.Usual == nil && !bounded) {
				t.Errorf("%s of the plain stage %s is no required integer with a range", a.Name, op)
			}
		}
	}
}
