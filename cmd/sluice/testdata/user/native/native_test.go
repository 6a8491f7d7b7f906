package native

import (
	"context"
	"testing"

	"example.com/user/native/viaasm"
	"example.com/user/native/viac"

	"github.com/sluice/sluice/linearizability/conformance"
)

func TestNative(t *testing.T) {
	conformance.TestQueue(t, func(capacity int) conformance.Queue {
		items := make(chan int, capacity)
		return conformance.Queue{
			Put: func(ctx context.Context, v int) error {
				select {
				case items <- viac.Twice(v):
					return nil
				case <-ctx.Done():
					return ctx.Err()
				}
			},
			Get: func(ctx context.Context) (int, error) {
				defer viaasm.Nothing()
				select {
				case v := <-items:
					return v / 2, nil
				case <-ctx.Done():
					return 0, ctx.Err()
				}
			},
		}
	}, conformance.Promises{}, conformance.Options{Runs: 20})
}
