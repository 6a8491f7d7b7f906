//go:build !race

package schedule

const raceEnabled = false

func hide()   {}
func unhide() {}
