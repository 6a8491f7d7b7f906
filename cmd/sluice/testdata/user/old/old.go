// Package old is a module of its own, from before generics and per-iteration loop variables.
package old

// Last returns what a closure made in the first iteration sees after the loop.
func Last(c chan int) int {
	var first func() int
	for v := range c {
		if first == nil {
			first = func() int { return v }
		}
	}
	return first()
}

func Drain(c chan int) {
	for range c {
	}
}
