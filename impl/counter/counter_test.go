package counter_test

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/impl/counter"
	"github.com/sluice/sluice/spec/status"
)

func ExampleObtainNext() {
	c := counter.New(-1)
	for range 3 {
		fmt.Println(counter.ObtainNext(c, []string{"a.tfrecord", "b.tfrecord"}))
	}
	// Output:
	// a.tfrecord <nil>
	// b.tfrecord <nil>
	// a.tfrecord <nil>
}

func TestWhatCrashesTensorFlowLeavesTheCounterAlone(t *testing.T) {
	for _, c := range []struct {
		value int64
		items int
	}{{0, 0}, {-2, 3}, {math.MaxInt64, 3}} {
		count := counter.New(c.value)
		_, err := counter.ObtainNext(count, make([]string, c.items))
		if !errors.Is(err, status.InvalidArgument) || count.Value() != c.value {
			t.Errorf("%+v: got %v and the counter %d, want INVALID_ARGUMENT and no change", c, err, count.Value())
		}
	}
}

func TestANegativeMultipleOfTheLengthIsTheFirstItem(t *testing.T) {
	for _, value := range []int64{-3, math.MaxInt64} {
		count := counter.New(value)
		if got, err := counter.ObtainNext(count, []string{"a", "b"}); got != "a" || err != nil || count.Value() != 0 {
			t.Errorf("from %d: got %q, %v and the counter %d, want a and 0", value, got, err, count.Value())
		}
	}
}

func TestGoroutinesShareTheItemsEvenly(t *testing.T) {
	const goroutines, rounds = 4, 20_000
	list := []*atomic.Int64{{}, {}, {}}
	var c counter.Counter
	var wg sync.WaitGroup
	for range goroutines {
		wg.Go(func() {
			for range rounds * len(list) {
				item, err := counter.ObtainNext(&c, list)
				if err != nil {
					t.Error(err)
					return
				}
				item.Add(1)
			}
		})
	}
	wg.Wait()
	for i, item := range list {
		if got := item.Load(); got != goroutines*rounds {
			t.Errorf("item %d was obtained %d times, want %d", i, got, goroutines*rounds)
		}
	}
}
