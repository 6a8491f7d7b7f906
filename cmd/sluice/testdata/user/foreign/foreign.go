// Package foreign is a module of its own, and so gets no points.
package foreign

import "sync"

// A Guard returns with its lock held, which no scheduler can see.
type Guard struct{ mu sync.Mutex }

func (g *Guard) Enter() { g.mu.Lock() }
func (g *Guard) Leave() { g.mu.Unlock() }

// Box gets its lock from a field that no other package can name.
type Box struct{ inner }

type inner struct{ sync.Mutex }
