//go:build bugs

package realqueues

import (
	"testing"

	"golang.design/x/chann"

	"github.com/sluice/sluice/linearizability/conformance"
)

func TestRingBufferOfOne(t *testing.T) { testRingBuffer(t, 1) }

// It is a weaker contract rather than a bug.
func TestStrictMPMC(t *testing.T) {
	conformance.TestQueue(t, mpmc, conformance.Promises{Capacities: powersOfTwo}, conformance.Options{})
}

func TestChannUnbounded(t *testing.T) {
	conformance.TestQueue(t, func(int) conformance.Queue {
		c := chann.New[int]()
		q := conformance.Channels(c.In(), c.Out())
		q.Close, q.Stop = c.Close, nil
		return q
	}, conformance.Promises{Unbounded: true}, conformance.Options{})
}
