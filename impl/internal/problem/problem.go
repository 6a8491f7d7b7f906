// Package problem has the two ways in which reading a program or a graph goes
// wrong: the input has a mistake, or sluice is not sure what TensorFlow does.
//
// Code that builds a pipeline stops by a panic, with [Fail] or [GiveUp], which
// [Guard] turns into an error. Code that runs one returns errors.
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

// An Error is a problem at a place.
type Error struct {
	At      Place
	Message string
	Unsure  bool // the input may be right, and is only beyond sluice
}

func (e *Error) Error() string { return spec.Printable(e.At.String() + ": " + e.Message) }

// Is reports whether target is [ErrUnsure], and e is of that kind.
func (e *Error) Is(target error) bool { return e.Unsure && target == ErrUnsure }

func (e *Error) withCode() error { return status.Errorf(status.InvalidArgument, "%w", e) }

// Mistake returns the error for input that TensorFlow refuses too, or that is past a limit.
func Mistake(at Place, format string, args ...any) error {
	return (&Error{at, fmt.Sprintf(format, args...), false}).withCode()
}

// Unsure returns the error for input of which sluice cannot tell what TensorFlow makes.
func Unsure(at Place, format string, args ...any) error {
	return (&Error{at, fmt.Sprintf(format, args...), true}).withCode()
}

// Fail stops with a [Mistake].
func Fail(at Place, format string, args ...any) { Check(Mistake(at, format, args...)) }

// GiveUp stops with an [Unsure] error.
func GiveUp(at Place, format string, args ...any) { Check(Unsure(at, format, args...)) }

// Check stops with err, which is nil or comes from this package.
func Check(err error) {
	if e, ok := errors.AsType[*Error](err); ok {
		panic(e)
	} else if err != nil {
		panic(err)
	}
}

// Attempt runs f, and returns what stopped it, or nil.
func Attempt(f func()) (stopped *Error) {
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if stopped, ok = r.(*Error); !ok {
				panic(r)
			}
		}
	}()
	f()
	return nil
}

// Try is like [Attempt], but catches only [GiveUp].
func Try(f func()) (gaveUp *Error) {
	if gaveUp = Attempt(f); gaveUp != nil && !gaveUp.Unsure {
		panic(gaveUp)
	}
	return gaveUp
}

// Guard runs f, and returns what stopped it as an error.
func Guard(f func()) error {
	if stopped := Attempt(f); stopped != nil {
		return stopped.withCode()
	}
	return nil
}
