// Package spec is the contract between an implementation and the oracle: the
// ops, their calls and results, and the one interface that runs them all.
//
// An implementation joins by being a [Subject]:
//
//	subject.Do(ctx, spec.Call{ID: 1, Op: spec.FIFOQueue, Attrs: attrs})
//	subject.Do(ctx, spec.Call{ID: 2, Op: spec.QueueEnqueue, On: 1, Inputs: inputs})
//
// A resource has no handle of its own. It is named by the ID of the call that
// made it.
//
// Three words are used throughout sluice. A call is parked when it has arrived
// and waits for another call to let it go on. A subject is idle when every open
// call is parked and every cancellation has taken effect. A history is stepped
// when each call and each cancellation begins with the subject idle.
package spec

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// MaxPadding is the most items of padding that one batch of a PaddingFIFOQueue
// may need, over all its components, each item counted by its [PaddingWeight].
// A dequeue that needs more ends with [status.ResourceExhausted].
const MaxPadding = 1 << 25

// PaddingWeight returns how many times an item of the given dtype counts
// towards [MaxPadding]: 8 for the wide ones, which are complex128, string and
// variant, and otherwise 1. A batch's padding is thus at most 256 MiB.
func PaddingWeight(dtype tensor.DType) int {
	if size := dtype.Size(); size == 0 || size > 8 {
		return 8
	}
	return 1
}

// A Subject is an implementation of some or all of the ops. One Subject value
// serves one history, and starts with no resources.
type Subject interface {
	// Do runs one call and returns when it has ended. Many goroutines call it
	// at once. The end of ctx requests the call's cancellation, and a call
	// whose ctx has already ended gives CANCELLED with no effect.
	Do(ctx context.Context, call Call) Result
}

// An ID names a call, and the resource that the call makes. It is positive,
// and unique in its history.
type ID int64

// A Call is one use of an op. Nobody changes its slices once it is made.
type Call struct {
	ID     ID
	Op     Op
	On     ID // the call that made the resource to act on, if the op needs one
	Attrs  Attrs
	Inputs []tensor.Tensor
}

// Unseeded reports whether c makes a generator and leaves its seeds to chance.
func (c Call) Unseeded() bool { return c.Attrs.Seed == 0 && c.Attrs.Seed2 == 0 && c.Op.TakesSeeds() }

// A Result is how a call ended. The zero value is success with no outputs. A
// failed call has no outputs.
type Result struct {
	Outputs []tensor.Tensor
	Code    status.Code
	Message string
}

// ResultOf returns success with the given outputs if err is nil, and otherwise
// the failure that err describes.
func ResultOf(outputs []tensor.Tensor, err error) Result {
	if err != nil {
		return Result{Code: status.CodeOf(err), Message: err.Error()}
	}
	return Result{Outputs: outputs}
}

// Err returns nil for success, and otherwise a [*status.Error].
func (r Result) Err() error {
	if r.Code == status.OK {
		return nil
	}
	return &status.Error{Code: r.Code, Message: r.Message}
}

// Equal reports whether r and s have the same code and outputs. Messages are
// for people, and are not compared.
func (r Result) Equal(s Result) bool {
	return r.Code == s.Code && slices.EqualFunc(r.Outputs, s.Outputs, tensor.Tensor.Equal)
}

// String returns the outputs, or the code's name if there are none.
func (r Result) String() string {
	if r.Code != status.OK || len(r.Outputs) == 0 {
		return r.Code.String()
	}
	parts := make([]string, len(r.Outputs))
	for i, t := range r.Outputs {
		parts[i] = t.String()
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// Printable returns s with control characters and invalid UTF-8 written as Go
// escapes, so that a name or message from a history is safe on a terminal.
func Printable(s string) string {
	var b strings.Builder
	for {
		// Quotes and backslashes are harmless, so keep them from being escaped.
		i := strings.IndexAny(s, `"\`)
		if i < 0 {
			i = len(s)
		}
		quoted := strconv.Quote(s[:i])
		b.WriteString(quoted[1 : len(quoted)-1])
		if i == len(s) {
			return b.String()
		}
		b.WriteByte(s[i])
		s = s[i+1:]
	}
}
