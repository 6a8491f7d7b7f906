//go:build forms

package user

import (
	"context"
	"io"
	"iter"
	"reflect"
	"runtime"
	"runtime/pprof"
	"slices"
	"sync"
	"sync/atomic"
	. "sync/atomic"
	"testing"
	"time"

	"example.com/foreign"
	"example.com/old"
	"example.com/user/shadow"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/conformance"
)

// things belong to one call, so no operation on them can block or be seen by another.
type things struct {
	sync.Mutex
	deep struct{ guarded }
	rw   sync.RWMutex
	wg   sync.WaitGroup
	once sync.Once
	m    sync.Map
	n    int32
	word atomic.Int32
	box  foreign.Box

	empty, full, closed chan int
	ctx                 context.Context
	cancel              func()
	timer               *time.Timer
}

func lockAny[L sync.Locker](l L) { l.Lock() }

func rangeEither[C ~chan int | ~<-chan int](c C) {
	for range c {
	}
}

// spellings each make one synchronising operation.
var spellings = map[string]func(x *things){
	"a method":               func(x *things) { x.rw.RLock() },
	"an embedded method":     func(x *things) { x.Lock() },
	"a deep embedded method": func(x *things) { x.deep.n.Add(1) },
	"a foreign hidden field": func(x *things) { x.box.Lock() },
	"a method value":         func(x *things) { f := x.rw.Lock; f() },
	"a method expression":    func(x *things) { (*sync.Mutex).TryLock(&x.Mutex) },
	"an interface":           func(x *things) { sync.Locker(x).Lock() },
	"RLocker":                func(x *things) { x.rw.RLocker().Lock() },
	"a type parameter":       func(x *things) { lockAny(&x.rw) },
	"defer":                  func(x *things) { defer x.wg.Add(1) },
	"reflect's Call":         func(x *things) { reflect.ValueOf(x.Lock).Call(nil) },
	"Signal":                 func(x *things) { sync.NewCond(x).Signal() },
	"a Map":                  func(x *things) { x.m.Load(1) },

	"an atomic type":           func(x *things) { x.word.Load() },
	"an atomic function":       func(x *things) { atomic.StoreInt32(&x.n, 1) },
	"one as a value":           func(x *things) { f := atomic.LoadInt32; f(&x.n) },
	"one by a dot import":      func(x *things) { SwapInt32(&x.n, 1) },
	"one in another module":    func(x *things) { foreign.Add(&x.n) },
	"one beside its shadow":    func(x *things) { shadow.Add(&x.n) },
	"a send":                   func(x *things) { x.empty <- 1 },
	"a generic foreign send":   func(x *things) { foreign.Send(pipe[int](x.empty), 1) },
	"return<-c":                func(x *things) { shadow.Receive(x.full) },
	"a receive to a named ok":  func(x *things) { shadow.Closed(x.closed) },
	"a range":                  func(x *things) { drain(x.closed) },
	"a range over a union":     func(x *things) { rangeEither(x.closed) },
	"a range in an old module": func(x *things) { old.Drain(x.closed) },
	"close":                    func(x *things) { close(x.empty) },
	"a deferred close":         func(x *things) { defer close(x.empty) },
	"len":                      func(x *things) { x.n = int32(len(x.full)) },
	"reflect's Recv":           func(x *things) { reflect.ValueOf(x.full).Recv() },
	"a select": func(x *things) {
		select {
		case <-x.empty:
		case <-x.full:
		}
	},
	"a select with a default": func(x *things) {
		select {
		case <-x.empty:
		default:
		}
	},

	"Err":                 func(x *things) { x.ctx.Err() },
	"a cancel in a field": func(x *things) { x.cancel() },
	"the clock":           func(x *things) { time.Now() },
	"a timer":             func(x *things) { x.timer.Stop() },
	"a sleep of max":      func(x *things) { time.Sleep(max(0, -1)) },
	"Gosched":             func(x *things) { runtime.Gosched() },
	"a pipe":              func(x *things) { _, w := io.Pipe(); w.Close() },
	"go close(c)":         func(x *things) { go close(x.empty); <-x.empty },

	"in Once.Do":            func(x *things) { x.once.Do(func() {}) },
	"in OnceFunc":           func(x *things) { sync.OnceFunc(x.Lock)() },
	"in a foreign callback": func(x *things) { foreign.Call(x.Lock) },
	"in a library callback": func(x *things) { slices.IndexFunc([]int{1}, func(int) bool { return x.TryLock() }) },
	"in pprof.Do":           func(x *things) { pprof.Do(x.ctx, pprof.Labels("a", "b"), func(context.Context) { x.Lock() }) },
	"in iter.Pull":          func(x *things) { next, _ := iter.Pull(func(func(int) bool) { x.Lock() }); next() },
}

// loseAnUpdate tests a counter that makes an operation between its read and its write.
// So a schedule loses an update if, and only if, that operation has a point.
func loseAnUpdate(t *testing.T, operation func(*things)) {
	model := blocking.Model[int]{Name: "counter", Sizes: []int{1}, Ops: []blocking.Op[int]{{
		Name: "Next",
		Step: func(n int, c blocking.Call) (int, *blocking.Objection) {
			return n + 1, blocking.Unless(c.Gave(n), "Next counts up")
		},
	}}}
	conformance.TestObject(t, model, func(int) conformance.Object {
		count := 0
		return conformance.Object{Ops: map[string]conformance.Func{"Next": func(context.Context, int) ([]int, error) {
			x := &things{empty: make(chan int, 1), full: make(chan int, 1), closed: make(chan int), timer: time.NewTimer(time.Hour)}
			x.ctx, x.cancel = context.WithCancel(context.Background())
			x.full <- 1
			close(x.closed)

			n := count
			operation(x)
			count = n + 1
			return []int{n}, nil
		}}}
	}, conformance.Options{})
}

func TestSpellings(t *testing.T) {
	for name, operation := range spellings {
		t.Run(name, func(t *testing.T) { loseAnUpdate(t, operation) })
	}
}

func TestNoOperation(t *testing.T) { loseAnUpdate(t, func(*things) {}) }

// TestLate has a Close that returns before it has taken effect.
func TestLate(t *testing.T) {
	for name, start := range map[string]func(done chan struct{}, cancel func()){
		"go close(c)": func(done chan struct{}, _ func()) { go close(done) },
		"go cancel()": func(_ chan struct{}, cancel func()) { go cancel() },
		"a literal":   func(done chan struct{}, _ func()) { go func() { close(done) }() },
		"AfterFunc":   func(_ chan struct{}, cancel func()) { time.AfterFunc(0, cancel) },
	} {
		t.Run(name, func(t *testing.T) {
			model := blocking.Model[bool]{Name: "gate", Sizes: []int{1}, Ops: []blocking.Op[bool]{{
				Name: "Close", NotAfter: "Close",
				Step: func(_ bool, c blocking.Call) (bool, *blocking.Objection) {
					return true, blocking.Unless(!c.Failed, "Close never fails")
				},
			}, {
				Name: "Pass",
				Step: func(closed bool, c blocking.Call) (bool, *blocking.Objection) {
					return closed, blocking.Unless(c.Failed == closed, "Pass fails once the gate is closed")
				},
			}}}
			conformance.TestObject(t, model, func(int) conformance.Object {
				done := make(chan struct{})
				life, cancel := context.WithCancel(context.Background())
				return conformance.Object{Ops: map[string]conformance.Func{
					"Close": func(context.Context, int) ([]int, error) { start(done, cancel); return nil, nil },
					"Pass": func(context.Context, int) ([]int, error) {
						select {
						case <-done:
							return nil, io.EOF
						default:
							return nil, life.Err()
						}
					},
				}}
			}, conformance.Options{})
		})
	}
}
