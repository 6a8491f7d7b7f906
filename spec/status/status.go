// Package status holds the canonical status codes that TensorFlow's ops end
// with, and the error type that carries them.
//
// A [Code] is itself an error, so that it can be the target of [errors.Is]:
//
//	if errors.Is(err, status.OutOfRange) { // closed and drained
//
// An error caused by a context matches both [Cancelled] and the context's own
// error, [context.Canceled] or [context.DeadlineExceeded].
package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Code says how an op ended. The numbers are those of TensorFlow and gRPC.
type Code int

// The canonical codes.
const (
	OK Code = iota
	Cancelled
	Unknown
	InvalidArgument
	DeadlineExceeded
	NotFound
	AlreadyExists
	PermissionDenied
	ResourceExhausted
	FailedPrecondition
	Aborted
	OutOfRange
	Unimplemented
	Internal
	Unavailable
	DataLoss
	Unauthenticated
)

var names = []string{
	"OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED",
	"NOT_FOUND", "ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED",
	"FAILED_PRECONDITION", "ABORTED", "OUT_OF_RANGE", "UNIMPLEMENTED",
	"INTERNAL", "UNAVAILABLE", "DATA_LOSS", "UNAUTHENTICATED",
}

// ParseCode returns the code with the given canonical name.
func ParseCode(name string) (Code, error) {
	if i := slices.Index(names, name); i >= 0 {
		return Code(i), nil
	}
	// Other libraries write cancelled, Canceled or OutOfRange.
	loose := strings.NewReplacer("_", "", "-", "", " ", "", "LL", "L")
	for _, known := range names {
		if loose.Replace(known) == loose.Replace(strings.ToUpper(name)) {
			return Unknown, fmt.Errorf("unknown status code %.40q: write %q", name, known)
		}
	}
	return Unknown, fmt.Errorf(`unknown status code %.40q: write one of gRPC's names, such as "CANCELLED" or "OUT_OF_RANGE"`, name)
}

// String returns the canonical name, such as "OUT_OF_RANGE".
func (c Code) String() string {
	if c < 0 || int(c) >= len(names) {
		return fmt.Sprintf("Code(%d)", int(c))
	}
	return names[c]
}

// Error returns the canonical name.
func (c Code) Error() string { return c.String() }

// An Error is a failure with a code.
type Error struct {
	Code    Code
	Message string
	Cause   error // what brought the failure about, such as a context's error; may be nil
}

// Errorf returns an [*Error] with the given code. The format is that of
// [fmt.Errorf], and what it wraps with %w becomes the cause.
func Errorf(code Code, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	cause := errors.Unwrap(err)
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		cause = errors.Join(several.Unwrap()...)
	}
	return &Error{Code: code, Message: err.Error(), Cause: cause}
}

// Error returns the message alone, as TensorFlow words it, or the code's name
// if there is none.
func (e *Error) Error() string {
	if e.Message == "" {
		return e.Code.String()
	}
	return e.Message
}

// Is reports whether target is e's code.
func (e *Error) Is(target error) bool { return target == error(e.Code) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

// CodeOf returns the code of err: [OK] for nil, the code that err carries or
// wraps, [Cancelled] for either of a context's errors, and otherwise [Unknown].
// An error is never a success, so one that carries OK is Unknown too.
func CodeOf(err error) Code {
	if err == nil {
		return OK
	}
	if e, ok := errors.AsType[*Error](err); ok && e.Code != OK {
		return e.Code
	}
	if c, ok := errors.AsType[Code](err); ok && c != OK {
		return c
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return Cancelled
	}
	return Unknown
}
