package bubbles

import (
	"context"
	"fmt"
	"iter"
	"log"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestPassRules(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var woke, steps atomic.Int32
		for i := range 3 {
			go func() {
				steps.Add(1)
				time.Sleep(time.Duration(i+1) * time.Second)
				woke.Add(1)
			}()
		}
		if synctest.Wait(); steps.Load() != 3 || time.Since(start) != 0 {
			t.Fatal("Wait has returned early, or time has passed")
		}
		time.Sleep(2 * time.Second)
		if synctest.Wait(); woke.Load() != 2 || time.Since(start) != 2*time.Second {
			t.Fatal("the clock is wrong")
		}
		time.Sleep(time.Hour)
	})
}

func TestPassHelpers(t *testing.T) {
	t.Parallel()
	outer := t
	synctest.Test(t, func(t *testing.T) {
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			<-t.Context().Done()
		}()
		t.Cleanup(func() { <-ended })
		if err := os.WriteFile(t.TempDir()+"/f", nil, 0o666); err != nil {
			t.Fatal(err)
		}
		t.Log("said once")
		outer.Log("said once")
		fmt.Println("said once")
		log.Print("said once")
	})
}

func TestPassSkip(t *testing.T) { synctest.Test(t, func(t *testing.T) { t.Skip("skipped once") }) }

func TestPassExpectedLeak(t *testing.T) {
	defer func() {
		if text := fmt.Sprint(recover()); !strings.Contains(text, "blocked goroutines remain") {
			t.Error(text)
		}
	}()
	synctest.Test(t, func(*testing.T) { go func() { select {} }() })
}

func TestPassSpinAndLongLoop(t *testing.T) {
	synctest.Test(t, func(*testing.T) {
		var done atomic.Bool
		var n atomic.Int32
		go func() {
			for range 100_000 {
				n.Add(1)
			}
			done.Store(true)
		}()
		for !done.Load() {
			runtime.Gosched()
		}
	})
}

func TestPassPoolsAndIterators(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var wg sync.WaitGroup
		var mu sync.Mutex
		for range 3 {
			wg.Go(func() {
				new(sync.Pool).Put(&mu)
				next, stop := iter.Pull(func(yield func(int) bool) {
					mu.Lock()
					defer mu.Unlock()
					yield(1)
				})
				defer stop()
				next()
			})
		}
		wg.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		<-ctx.Done()
	})
}

// A wait for I/O or on a channel from outside is not durable, so no time passes meanwhile.
func TestPassOutside(t *testing.T) {
	outside := make(chan int)
	synctest.Test(t, func(t *testing.T) {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		start, timer := time.Now(), time.AfterFunc(time.Second, func() {})
		defer timer.Stop()
		go func() {
			<-outside
			w.Close()
		}()
		go func() { outside <- 1 }()
		go func() {
			r, w, _ := os.Pipe()
			defer w.Close()
			go r.Read(make([]byte, 1))
			r.Close() // which waits for the reader
		}()
		if r.Read(make([]byte, 1)); time.Since(start) != 0 {
			t.Error("time has passed")
		}
	})
}

// Two goroutines keep each other busy until a third gets its turn.
func TestPassStarvation(t *testing.T) {
	synctest.Test(t, func(*testing.T) {
		var stop atomic.Bool
		work := make(chan int)
		go func() {
			defer close(work)
			for !stop.Load() {
				work <- 1
			}
		}()
		go stop.Store(true)
		for range work {
		}
	})
}
