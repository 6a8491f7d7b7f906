package queue_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/sluice/sluice/impl/queue"
	"github.com/sluice/sluice/spec/status"
)

func TestCapacity(t *testing.T) {
	for given, want := range map[int]int{
		0: queue.MaxCapacity, -1: queue.MaxCapacity, queue.MaxCapacity: queue.MaxCapacity, 3: 3, queue.ZeroCapacity: 0,
	} {
		if got := fifo.make(t, queue.Config{Capacity: given}).Capacity(); got != want {
			t.Errorf("Config{Capacity: %d} gives capacity %d, want %d", given, got, want)
		}
	}
}

func TestBadConfigIsRefused(t *testing.T) {
	type test struct {
		kind   kind
		config queue.Config
		cause  string
	}
	noFunction := kind{new: func(c queue.Config) (*queue.Queue[int], error) { return queue.NewPriority[int](c, nil) }}
	tests := []test{
		{fifo, queue.Config{Dialect: 9}, "unknown dialect"},
		{fifo, queue.Config{MinAfterDequeue: 1}, "only for shuffle"},
		{fifo, queue.Config{Seed: 1}, "only for shuffle"},
		{priority, queue.Config{Seed2: 1}, "only for shuffle"},
		{shuffle, queue.Config{MinAfterDequeue: -1}, "-1 is negative"},
		{shuffle, queue.Config{MinAfterDequeue: 3, Capacity: 3}, "3 is not below the capacity, 3"},
		{shuffle, queue.Config{Capacity: queue.ZeroCapacity}, "0 is not below the capacity, 0"},
		{noFunction, queue.Config{}, "needs a priority function"},
	}
	if limit := queue.MaxCapacity; limit+1 > 0 { // only where an int has 64 bits
		tests = append(tests, test{fifo, queue.Config{Capacity: limit + 1}, "above the limit"})
	}
	for _, tt := range tests {
		q, err := tt.kind.new(tt.config)
		if q != nil || !errors.Is(err, status.InvalidArgument) || !strings.Contains(err.Error(), tt.cause) {
			t.Errorf("%s %+v: got %v, want INVALID_ARGUMENT with %q", tt.kind.name, tt.config, err, tt.cause)
		}
	}
}

func TestPanickingPriorityLeavesTheQueueUsable(t *testing.T) {
	q, err := queue.NewPriority(queue.Config{}, func(item *int) int64 { return int64(*item) })
	if err != nil {
		t.Fatal(err)
	}
	panics := func(f func()) (panicked bool) {
		defer func() { panicked = recover() != nil }()
		f()
		return false
	}
	good := new(int)
	if !panics(func() { q.Enqueue(t.Context(), nil) }) || !panics(func() { q.EnqueueMany(t.Context(), []*int{good, nil}) }) {
		t.Error("the panic did not reach the caller")
	}
	if err := q.Enqueue(t.Context(), good); err != nil || q.Size() != 1 {
		t.Errorf("afterwards, Enqueue gives %v and size %d; want success and 1", err, q.Size())
	}
}
