// Package viac has Go and C in one file.
package viac

// static int twice(int n) { return 2 * n; }
import "C"

// Twice doubles n, by way of a channel.
func Twice(n int) int {
	c := make(chan C.int, 1)
	c <- C.int(n)
	select {
	case v := <-c:
		c <- v
	default:
	}
	return int(C.twice(<-c))
}
