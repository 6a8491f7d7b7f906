package conformance_test

import (
	"context"
	"testing"

	"github.com/sluice/sluice/linearizability/conformance"
)

// Pipe is the queue under test.
type Pipe chan int

func (p Pipe) Put(ctx context.Context, v int) error {
	select {
	case p <- v:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p Pipe) Get(ctx context.Context) (int, error) {
	select {
	case v := <-p:
		return v, nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// checkPipe is the body of a test such as TestPipe.
func checkPipe(t *testing.T) {
	conformance.TestQueue(t, func(capacity int) conformance.Queue {
		p := make(Pipe, capacity)
		return conformance.Queue{Put: p.Put, Get: p.Get}
	}, conformance.Promises{Fair: true, Rendezvous: true}, conformance.Options{})
}

func ExampleTestQueue() {
	goTest("TestPipe/stepped") // as go test -run does; that test calls checkPipe
	// Output: --- PASS: TestPipe
}
