package queue

import (
	"errors"
	"fmt"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// ErrClosed matches, with [errors.Is], every failure that comes of the queue
// being closed. TensorFlow gives the code CANCELLED both to an enqueue on a
// closed queue and to one whose context ended; ErrClosed tells them apart.
var ErrClosed = errors.New("the queue is closed")

// A ShortError is the cause of a [status.OutOfRange] failure: the queue is
// closed, and has too few elements for a dequeue. Get it with [errors.As].
//
// The failure's message is TensorFlow's, whose counts leave out what the call
// had already taken. The counts here do not.
type ShortError struct {
	Requested int // what the caller asked for
	Available int // what the call had taken, plus what was left in the queue
}

// Error gives both counts.
func (e *ShortError) Error() string {
	return fmt.Sprintf("the queue is closed with %d of the %d elements requested", e.Available, e.Requested)
}

// Unwrap returns [ErrClosed].
func (e *ShortError) Unwrap() error { return ErrClosed }

// The texts below are TensorFlow's, word for word, because users match on them.

func enqueueCancelled(cause error) error {
	return &status.Error{Code: status.Cancelled, Message: "Enqueue operation was cancelled", Cause: cause}
}

func dequeueCancelled(cause error) error {
	return &status.Error{Code: status.Cancelled, Message: "Dequeue operation was cancelled", Cause: cause}
}

// refusal is the failure of a call in the enqueue line that finds q closed.
func (q *Queue[T]) refusal(c *call[T]) error {
	err := &status.Error{Code: status.Cancelled, Cause: ErrClosed}
	if q.dialect == spec.TF0 {
		err.Code = status.Aborted
	}
	switch {
	case c.op != opClose:
		err.Message = fmt.Sprintf("%s '%s' is closed.", q.kind, q.name)
	case q.dialect == spec.TF0:
		err.Message = fmt.Sprintf("%s '%s' is already closed.", q.kind, q.name)
	default:
		err.Message = fmt.Sprintf("Queue '%s' is already closed.", q.name)
	}
	return err
}

// shortage is the failure of a dequeue that finds q closed with too few
// elements. It reads the counts from c and q as they are now.
func (q *Queue[T]) shortage(c *call[T]) error {
	kind := fmt.Sprint(q.kind)
	if q.dialect == spec.TF0 && kind == "RandomShuffleQueue" && !c.single {
		kind = "RandomSuffleQueue" // as the 2015 kernel spells it
	}
	return &status.Error{
		Code: status.OutOfRange,
		Message: fmt.Sprintf("%s '%s' is closed and has insufficient elements (requested %d, current size %d)",
			kind, q.name, c.left(), q.size),
		Cause: &ShortError{Requested: c.want, Available: c.moved + q.size},
	}
}

func invalid(format string, args ...any) error {
	return status.Errorf(status.InvalidArgument, format, args...)
}
