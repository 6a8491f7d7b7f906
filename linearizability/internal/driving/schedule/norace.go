//go:build !race

package schedule

func hide()   {}
func unhide() {}
