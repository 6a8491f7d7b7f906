// Package viaasm has Go and assembly.
package viaasm

import "sync"

var mu sync.Mutex

func nothing()

// Nothing does nothing, under a lock.
func Nothing() {
	mu.Lock()
	defer mu.Unlock()
	nothing()
}
