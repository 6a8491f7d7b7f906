package bubbles

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// late calls f if a second goroutine gets between two loads of the first.
func late(t *testing.T, f func(*testing.T)) {
	synctest.Test(t, func(t *testing.T) {
		var flag atomic.Bool
		go flag.Store(true)
		if before := flag.Load(); before != flag.Load() {
			f(t)
		}
	})
}

func TestFailFatal(t *testing.T)  { late(t, func(t *testing.T) { t.Fatal("torn") }) }
func TestFailOuterT(t *testing.T) { late(t, func(*testing.T) { t.Fatal("torn") }) }
func TestFailPanic(t *testing.T)  { late(t, func(*testing.T) { go panic("torn\x1b[31m") }) }
func TestFailUnlock(t *testing.T) { late(t, func(*testing.T) { new(sync.Mutex).Unlock() }) }
func TestFailBlock(t *testing.T)  { late(t, func(*testing.T) { <-make(chan int) }) }
func TestFailLeak(t *testing.T)   { late(t, func(*testing.T) { go time.Sleep(time.Second) }) }

func TestFailCleanup(t *testing.T) {
	late(t, func(t *testing.T) { t.Cleanup(func() { t.Error("torn") }) })
}

var global sync.Mutex

func TestFailGlobalLock(t *testing.T) {
	late(t, func(t *testing.T) {
		t.Setenv("TORN", "yes")
		global.Lock()
		global.Lock()
	})
}

func TestFailSpin(t *testing.T) {
	late(t, func(*testing.T) {
		for new(atomic.Bool).CompareAndSwap(false, true) {
		}
	})
}

func TestFailTicks(t *testing.T) {
	late(t, func(*testing.T) {
		for range time.Tick(time.Second) {
		}
	})
}

func TestFailAlways(t *testing.T) { synctest.Test(t, func(t *testing.T) { t.Error("torn") }) }

func TestFailMapOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for key := range map[int]bool{1: true, 2: true, 3: true} {
			if key == 3 {
				t.Error("torn")
			}
			break
		}
	})
}

func TestFailSecondBubble(t *testing.T) {
	late(t, func(*testing.T) {})
	late(t, func(t *testing.T) { t.Fatal("torn") })
}

func TestWrongAfterItsBubble(t *testing.T) {
	late(t, func(*testing.T) {})
	t.Error("wrong in any case")
}

func TestDataRace(t *testing.T) {
	synctest.Test(t, func(*testing.T) {
		var mu sync.RWMutex
		n := 0
		for range 2 {
			go func() {
				mu.RLock()
				defer mu.RUnlock()
				n++
			}()
		}
	})
}
