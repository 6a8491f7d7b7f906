package impl_test

import (
	"context"
	"reflect"
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/impl/counter"
	"github.com/sluice/sluice/impl/dataset"
	"github.com/sluice/sluice/impl/pipeline"
	"github.com/sluice/sluice/impl/queue"
	"github.com/sluice/sluice/impl/tensorqueue"
)

// Every method of a zero value works, fails, or panics with a message of its
// own. The bubble turns one that would park for ever into a failure.
func TestZeroValuesNeitherCrashNorHang(t *testing.T) {
	for _, kind := range []reflect.Type{
		reflect.TypeFor[impl.Resources](), reflect.TypeFor[counter.Counter](),
		reflect.TypeFor[dataset.Dataset](), reflect.TypeFor[dataset.Iterator](), reflect.TypeFor[dataset.Element](),
		reflect.TypeFor[pipeline.Seeds](),
		reflect.TypeFor[queue.Queue[int]](), reflect.TypeFor[queue.ShortError](),
		reflect.TypeFor[tensorqueue.Queue](), reflect.TypeFor[tensorqueue.PaddingError](),
	} {
		for method := range reflect.PointerTo(kind).Methods() {
			synctest.Test(t, func(t *testing.T) {
				defer func() {
					if crash, ok := recover().(runtime.Error); ok {
						t.Errorf("%s of a zero %v: %v", method.Name, kind, crash)
					}
				}()
				args := []reflect.Value{reflect.New(kind)}
				for i := 1; i < method.Type.NumIn(); i++ {
					if in := method.Type.In(i); in == reflect.TypeFor[context.Context]() {
						args = append(args, reflect.ValueOf(t.Context()))
					} else {
						args = append(args, reflect.Zero(in))
					}
				}
				if method.Type.IsVariadic() {
					args = args[:len(args)-1]
				}
				method.Func.Call(args)
			})
		}
	}
}
