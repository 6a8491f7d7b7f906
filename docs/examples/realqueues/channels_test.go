package realqueues

import (
	"context"
	"testing"

	"github.com/gammazero/chanqueue"
	"github.com/smallnest/chanx"
	"golang.design/x/chann"

	"github.com/sluice/sluice/linearizability/conformance"
)

func TestChanx(t *testing.T) {
	conformance.TestQueue(t, func(capacity int) conformance.Queue {
		c := chanx.NewUnboundedChan[int](context.Background(), capacity)
		return conformance.Channels(c.In, c.Out)
	}, conformance.Promises{Unbounded: true}, conformance.Options{})
}

func TestChanQueue(t *testing.T) {
	conformance.TestQueue(t, func(capacity int) conformance.Queue {
		c := chanqueue.New(chanqueue.WithCapacity[int](capacity))
		return conformance.Channels(c.In(), c.Out())
	}, conformance.Promises{Fair: true}, conformance.Options{})
}

func TestChanQueueRing(t *testing.T) {
	conformance.TestQueue(t, func(capacity int) conformance.Queue {
		c := chanqueue.NewRing(chanqueue.WithCapacity[int](capacity))
		return conformance.Channels(c.In(), c.Out())
	}, conformance.Promises{DropOldest: true}, conformance.Options{})
}

func TestChannBuffered(t *testing.T) {
	conformance.TestQueue(t, func(capacity int) conformance.Queue {
		c := chann.New[int](chann.Cap(capacity))
		return conformance.Channels(c.In(), c.Out())
	}, conformance.Promises{Fair: true, Rendezvous: true}, conformance.Options{})
}
