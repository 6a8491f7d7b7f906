//go:build forms

package user

import (
	"fmt"
	"path"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"weak"

	"github.com/sluice/sluice/linearizability/conformance"
)

type oddLocker struct{ recovered, caller string }

func (l *oddLocker) Lock() {
	_, file, _, _ := runtime.Caller(1)
	l.caller = path.Base(file)
}

func (l *oddLocker) Unlock() { l.recovered = fmt.Sprint(recover()) }

type growing struct{ c chan int }

func (g *growing) grow() int {
	g.c = make(chan int, 2)
	return 1
}

// corners says what happens where a rewriter might change the meaning of a program.
func corners() string {
	odd := new(oddLocker)
	func(l sync.Locker) {
		l.Lock()
		defer l.Unlock()
		panic("caught")
	}(odd)

	nilPanics := func(l sync.Locker) (panics bool) {
		defer func() { panics = recover() != nil }()
		_ = l.Unlock
		return false
	}(nil)

	g := &growing{make(chan int, 1)}
	g.c <- g.grow()
	return fmt.Sprint(*odd, nilPanics, len(g.c))
}

// TestCorners prints what a plain build must print too.
func TestCorners(t *testing.T) {
	want := corners()
	conformance.TestQueue(t, func(int) conformance.Queue {
		return channel(func(bool) {
			if got := corners(); got != want {
				panic(got)
			}
		})
	}, unbounded, conformance.Options{Runs: 2})

	synctest.Test(t, func(*testing.T) {
		c, big := make(chan *[1 << 10]int), new([1 << 10]int)
		defer close(c)
		go func() {
			for p := range c {
				p[0]++
			}
		}()
		last := weak.Make(big)
		c <- big
		synctest.Wait()
		runtime.GC()
		t.Log("corners:", want, last.Value() == nil)
	})
}
