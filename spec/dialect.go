package spec

import (
	"fmt"
	"slices"
)

// A Dialect is a version of the queues' rules. The zero value is [TF2].
type Dialect int

const (
	// TF2 is TensorFlow 2.19.1.
	TF2 Dialect = iota
	// TF0 is the 2015 kernel. An enqueue or a graceful close that finds the queue
	// closed ends ABORTED, a dequeue that ends OUT_OF_RANGE does not put back
	// what it holds, and there is no DequeueUpTo.
	TF0
)

var dialectNames = []string{TF2: "tf2", TF0: "tf0"}

// ParseDialect returns the dialect named "tf2" or "tf0".
func ParseDialect(name string) (Dialect, error) {
	i := slices.Index(dialectNames, name)
	if i < 0 {
		return TF2, fmt.Errorf("unknown dialect %.40q: want tf2 or tf0", name)
	}
	return Dialect(i), nil
}

// String returns "tf2" or "tf0".
func (d Dialect) String() string {
	if d < 0 || int(d) >= len(dialectNames) {
		return fmt.Sprintf("Dialect(%d)", int(d))
	}
	return dialectNames[d]
}
