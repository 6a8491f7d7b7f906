//go:build race

package schedule

import "runtime"

const raceEnabled = true

// Handing over from one goroutine to the next would order all their accesses, and
// so blind the race detector. Between hide and unhide it sees no synchronisation.

func hide()   { runtime.RaceDisable() }
func unhide() { runtime.RaceEnable() }
