// Package bubbles has ordinary tests, in a module that knows nothing of sluice.
package bubbles

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestCounter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var n atomic.Int32
		var wg sync.WaitGroup
		for range 2 {
			wg.Go(func() { n.Store(n.Load() + 1) })
		}
		if wg.Wait(); n.Load() != 2 {
			t.Errorf("got %d, want 2", n.Load())
		}
	})
}
