//go:build forms

package user

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/foreign"
	"example.com/old"
)

//go:embed queue.go
var embedded string

type pipe[T any] chan T

type guarded struct {
	*sync.RWMutex
	n atomic.Int32
}

type countingWriter struct{ atomic.Int32 }

func (w *countingWriter) Write(p []byte) (int, error) { w.Add(1); return len(p), nil }

var logger = log.New(new(countingWriter), "", 0)

func drain[C ~chan E, E any](c C) (all []E) {
	for len(c) > 1 {
		all = append(all, <-c)
	}
	for v := range c {
		all = append(all, v)
	}
	return all
}

func first(a <-chan int, b chan<- error) int {
	select { // which ends the function
	case v := <-a:
		return v
	case b <- nil:
		return -1
	}
}

const wantForms = "a b x 1 true 0 false default 3 4 [5 6] 8 -1 send on closed channel 2 true false once 9 true 1 true forms_test.go:138"

// forms uses each kind of operation, and says what happened.
func forms() string {
	var seen []any
	note := func(v ...any) { seen = append(seen, v...) }
	c, none := make(pipe[int], 3), pipe[any](nil)
	noting := func(name string, c pipe[int]) pipe[int] { note(name); return c }

	select {
	case <-noting("a", nil):
	case noting("b", c) <- func() int {
		note("x")
		return 1
	}():
	case none <- 2.5:
	}
	var v int
	var ok bool
	select {
	case v, ok = (<-c):
		note(v, ok)
	}
	closed := make(chan int)
	close(closed)
	v, ok = <-closed
	note(v, ok)
again:
	select {
	case c <- 3:
		if len(c) < 2 {
			goto again
		}
		for {
			break again
		}
	}
	select {
	case <-none:
	default:
		note("default")
	}
	<-c
	go func(n int) { defer close(c); c <- n }(4)
outer:
	for v = range c {
		for range 2 {
			note(v)
			continue outer
		}
	}
	d := make(pipe[int], 2)
	d <- 5
	d <- 6
	close(d)
	note(drain(d))
	d = make(pipe[int], 2)
	d <- 7
	d <- 8
	close(d)
	note(old.Last(d), first(nil, make(chan error, 1)))
	func() {
		defer func() { note(recover()) }()
		select {
		case d <- 1:
		default:
		}
	}()

	g := guarded{RWMutex: new(sync.RWMutex)}
	var wg sync.WaitGroup
	for _, l := range []sync.Locker{g.RLocker(), &g} {
		wg.Go(func() {
			l.Lock()
			defer l.Unlock()
			g.n.Add(1)
		})
	}
	wg.Wait()
	unlock := g.Unlock
	note(g.n.Load(), g.TryLock(), g.TryRLock())
	unlock()
	_, file, line, _ := runtime.Caller(0)
	var once sync.Once
	for i := 0; i < 2; time.Sleep(time.Duration(i) * time.Microsecond) {
		once.Do(func() { note("once") })
		i++
		runtime.Gosched()
	}
	var m sync.Map
	m.Store(1, 9)
	note(m.Load(1))
	var box foreign.Box
	box.Lock()
	defer box.Unlock()
	logger.Print("under a foreign lock")
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	go cancel()
	chosen, _, _ := reflect.Select([]reflect.SelectCase{{Dir: reflect.SelectRecv}, {Dir: reflect.SelectRecv, Chan: reflect.ValueOf(ctx.Done())}})
	note(chosen, strings.Contains(embedded, "package user"), fmt.Sprint(file[strings.LastIndex(file, "/")+1:], ":", line))
	return strings.TrimSpace(fmt.Sprintln(seen...))
}
