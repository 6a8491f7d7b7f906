package ordinary

import "github.com/sluice/sluice/linearizability/internal/checking/object"

// Bare returns the judge that has porcupine order the whole history, with every overlap and no hindsight.
func (p Promises) Bare() object.Checker {
	c := p.Checker()
	c.Shortcut, c.States.Hash, c.SegmentSize = nil, nil, 1<<20
	return c
}

// InSegments returns the usual judge, with segments of the given size.
func (p Promises) InSegments(size int) object.Checker {
	c := p.Checker()
	c.SegmentSize = size
	return c
}
