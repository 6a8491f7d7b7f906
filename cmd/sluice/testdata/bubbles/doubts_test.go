package bubbles

import (
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestDoubtCounts(t *testing.T) {
	runs := 0
	synctest.Test(t, func(t *testing.T) {
		if runs++; runs > 1 {
			t.Error("it has run before")
		}
	})
}

func TestDoubtCountsFar(t *testing.T) {
	runs := 0
	synctest.Test(t, func(t *testing.T) {
		if runs++; runs == 20 {
			t.Error("the twentieth run")
		}
	})
}

var shared = sync.OnceValue(func() chan int { return make(chan int, 1) })

func TestDoubtSharedChannel(t *testing.T) {
	synctest.Test(t, func(*testing.T) {
		shared() <- 1
		<-shared()
	})
}

func TestDoubtPipe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		go w.Close()
		r.Read(make([]byte, 1))
	})
}

func TestDoubtLongLoop(t *testing.T) {
	synctest.Test(t, func(*testing.T) {
		var n atomic.Int32
		for n.Add(1) < 5_000_000 {
		}
	})
}
