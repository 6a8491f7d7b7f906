package planted

import (
	"context"
	"flag"
	"sync"
	"time"
)

var bugs = flag.Bool("bugs", false, "switch the planted bugs on")

// together runs each function in its own goroutine and waits for them all.
func together(fs ...func()) {
	var wg sync.WaitGroup
	for _, f := range fs {
		wg.Go(f)
	}
	wg.Wait()
}

// every calls f once a period until ctx is done.
func every(ctx context.Context, period time.Duration, f func()) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			f()
		case <-ctx.Done():
			return
		}
	}
}
