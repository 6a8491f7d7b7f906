//go:build race

package schedule

import (
	"runtime"
	"unsafe"
)

const raceEnabled = true

// Handing over from one goroutine to the next would order all their accesses, and
// so blind the race detector. Between hide and unhide it sees no synchronisation.

func hide()   { runtime.RaceDisable() }
func unhide() { runtime.RaceEnable() }

// The scheduler reads the operands of a point, so what a thread has done by then
// must be ordered before it. Nothing orders the scheduler before a thread's next step.

func publish(t *Thread) { runtime.RaceReleaseMerge(unsafe.Pointer(t)) }
func observe(t *Thread) { runtime.RaceAcquire(unsafe.Pointer(t)) }
