//go:build !race

package schedule

func hide()   {}
func unhide() {}

func publish(*Thread) {}
func observe(*Thread) {}
