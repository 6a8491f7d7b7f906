package bubbles

import (
	"sync"
	"sync/atomic"
	"syscall"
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

func TestDoubtSystemCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ends [2]int
		if err := syscall.Pipe(ends[:]); err != nil {
			t.Fatal(err)
		}
		defer syscall.Close(ends[0])
		go syscall.Close(ends[1])
		syscall.Read(ends[0], make([]byte, 1))
	})
}

func TestDoubtWaitsOutside(t *testing.T) {
	outside := make(chan int)
	late(t, func(*testing.T) { <-outside })
}

func TestDoubtLongLoop(t *testing.T) {
	synctest.Test(t, func(*testing.T) {
		var n atomic.Int32
		for n.Add(1) < 5_000_000 {
		}
	})
}

func TestDoubtAppends(t *testing.T) {
	t.Parallel()
	var got []int
	synctest.Test(t, func(*testing.T) { got = append(got, 1) })
	if len(got) != 1 {
		t.Fatal("the bubble has run more than once")
	}
}

func TestDoubtAppendsAndBlocks(t *testing.T) {
	var got []int
	defer func() {
		if recover(); len(got) != 1 {
			t.Error("the bubble has run more than once")
		}
	}()
	synctest.Test(t, func(*testing.T) {
		got = append(got, 1)
		select {}
	})
}
