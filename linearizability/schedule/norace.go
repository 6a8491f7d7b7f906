//go:build !race

package schedule

const raceEnabled = false

func hide()   {}
func unhide() {}

func publish(*Thread) {}
func observe(*Thread) {}
