// Package watchdog tells a subject that has stopped from a process that was
// stopped. It counts a timeout in ticks, of which a suspension or a stall of the
// whole process uses up only one.
package watchdog

import (
	"sync/atomic"
	"time"
	_ "unsafe" // for go:linkname
)

const ticksPerTimeout = 10

// RealTime reads the monotonic clock, which package time hides inside a bubble.
func RealTime() time.Duration { return time.Duration(nanotime()) }

//go:linkname nanotime runtime.nanotime
func nanotime() int64

// A Dog waits for a timeout to pass with no sign of life.
type Dog struct {
	expired chan struct{}
	quiet   atomic.Int32 // ticks since the last sign of life
	stopped atomic.Bool
	timer   *time.Timer
}

// Start returns a running watchdog, which the caller must stop. It follows the
// real clock only if it is started outside any synctest bubble.
func Start(timeout time.Duration) *Dog {
	d, tick := &Dog{expired: make(chan struct{})}, timeout/ticksPerTimeout
	d.timer = time.AfterFunc(time.Hour, func() {
		if d.quiet.Add(1) > ticksPerTimeout {
			close(d.expired)
		} else if !d.stopped.Load() {
			d.timer.Reset(tick)
		}
	})
	d.timer.Reset(tick) // only now may the function above read d.timer
	return d
}

// Expired is closed when the timeout has passed.
func (d *Dog) Expired() <-chan struct{} { return d.expired }

// Feed starts the timeout afresh. It may be called from inside a bubble, and on nil.
func (d *Dog) Feed() {
	if d != nil {
		d.quiet.Store(0)
	}
}

// Stop ends the watch.
func (d *Dog) Stop() {
	d.stopped.Store(true)
	d.timer.Stop()
}
