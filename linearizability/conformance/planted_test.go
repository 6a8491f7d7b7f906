package conformance_test

import (
	"errors"
)

// The planted_*_test.go files hold subjects with one realistic bug each, which
// show that the suites find bugs.
//
// Each subject is a correct design with a switch. With [None] it passes its
// suite, so that a failure with any other [Fault] is due to that fault alone.
//
// A bug that shows only in a race has no yield or sleep to help it.

// A Fault names one bug. The constants beside each subject say what they do.
type Fault string

// None is no bug at all.
const None Fault = ""

// ErrClosed is the error of a closed [Chan] or [Cond].
var ErrClosed = errors.New("queue is closed")
