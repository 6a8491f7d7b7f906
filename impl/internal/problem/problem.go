// Package problem has the two ways in which reading a program or a graph goes
// wrong: the input has a mistake, or sluice is not sure what TensorFlow does.
//
// Code that parses, builds or evaluates stops by a panic, with [Fail] or [GiveUp].
// Each entry point turns that into an error, with [Catch].
package problem

import (
	"errors"
	"fmt"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// A Place is a line and column of a program, or a node of a graph.
type Place = fmt.Stringer

// ErrUnsure matches every [Error] that is Unsure.
var ErrUnsure = errors.New("sluice is not sure what TensorFlow gives")

// A Reason says why sluice does not know a value, or cannot go on.
type Reason struct {
	At  Place
	Why string
}

// String returns the reason as the end of a sentence, to follow "because".
func (r Reason) String() string { return fmt.Sprintf("at %v, %s", r.At, r.Why) }

// GiveUp is [GiveUp] for this reason.
func (r Reason) GiveUp() { panic(&Error{r, true}) }

// An Error is a problem at a place.
type Error struct {
	Reason
	Unsure bool // the input may be right, and is only beyond sluice
}

func (e *Error) Error() string { return spec.Printable(e.At.String() + ": " + e.Why) }

// Is reports whether target is [ErrUnsure], and e is of that kind.
func (e *Error) Is(target error) bool { return e.Unsure && target == ErrUnsure }

func (e *Error) withCode() error { return status.Errorf(status.InvalidArgument, "%w", e) }

// Fail stops on input that TensorFlow refuses too, or that is past a limit.
func Fail(at Place, format string, args ...any) {
	panic(&Error{Reason{at, fmt.Sprintf(format, args...)}, false})
}

// GiveUp stops on input of which sluice cannot tell what TensorFlow makes.
func GiveUp(at Place, format string, args ...any) { Reason{at, fmt.Sprintf(format, args...)}.GiveUp() }

// Catch must be deferred. If the function stops, Catch stores the error in *err.
func Catch(err *error) {
	if r := recover(); r != nil {
		*err = asError(r).withCode()
	}
}

// Try runs f, and returns why it gave up, or nil. A [Fail] is not caught.
func Try(f func()) (gaveUp *Reason) {
	stopped := attempt(f)
	if stopped == nil {
		return nil
	} else if !stopped.Unsure {
		panic(stopped)
	}
	return &stopped.Reason
}

// attempt runs f, and returns what stopped it, or nil.
func attempt(f func()) (stopped *Error) {
	defer func() { stopped = asError(recover()) }()
	f()
	return nil
}

// asError returns what recover gave. A panic that is not this package's goes on.
func asError(recovered any) *Error {
	e, ok := recovered.(*Error)
	if !ok && recovered != nil {
		panic(recovered)
	}
	return e
}
