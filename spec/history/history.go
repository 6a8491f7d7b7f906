// Package history reads and writes histories: records of the calls that were
// made on an implementation, in real-time order. One format, JSON Lines, serves
// as test vector, as recorded concurrent run and as the protocol of an adapter.
// It is defined in docs/history-format.md.
//
//	for h, err := range history.Read(file, "run.jsonl") {
//
// Reading accepts gzip, a byte-order mark, UTF-16 with one, CRLF and blank
// lines. Anything malformed gives an [*Error] with the file, line and cause.
package history

import (
	"fmt"
	"strings"

	"github.com/sluice/sluice/spec"
)

// Format is the version of the format that this package writes for a history
// that needs nothing of a newer one.
const Format = 1

// NewestFormat is the newest version that this package reads. It adds seven dataset
// stages and blocking objects, and is written only for those. It may grow with a release.
const NewestFormat = 2

// A History is one run, from a subject with no resources.
type History struct {
	Header
	Events []Event // in real-time order, without the begin event
}

// format returns the oldest version that has all the ops of h.
func (h *History) format() int64 {
	format := int64(Format)
	for _, e := range h.Events {
		if e.Call != nil {
			format = max(format, e.Call.Op.Def().Format)
		}
	}
	return format
}

// A Header is what a begin event says about its history.
type Header struct {
	Name    string
	Dialect spec.Dialect
	Source  string // where the history came from

	// Object, if set, says that the calls are not TensorFlow's ops but those of one
	// blocking object: "queue" for an ordinary queue, or the name of a user's model.
	Object   string
	Promises string // of an ordinary queue: their names, separated by commas
}

// A Kind is one of the five kinds of event.
type Kind uint8

const (
	// Begin starts a history.
	Begin Kind = iota + 1
	// Call is written before an op starts.
	Call
	// Return is written after an op has ended.
	Return
	// Cancel is written before a call's cancellation is requested.
	Cancel
	// Idle says that every open call is parked and that every earlier
	// cancellation has taken effect.
	Idle
)

var kindNames = []string{Begin: "begin", Call: "call", Return: "return", Cancel: "cancel", Idle: "idle"}

// String returns the name of the event in the format.
func (k Kind) String() string {
	if k < Begin || k > Idle {
		return fmt.Sprintf("Kind(%d)", uint8(k))
	}
	return kindNames[k]
}

// An Event is one line of a history. Each kind uses only its own fields.
type Event struct {
	Kind      Kind
	Cancelled bool        // Call: it starts already cancelled
	OfObject  bool        // Call, Return: the op is an object's own, and its tensors are int64 scalars
	ID        spec.ID     // Call, Return, Cancel: the call. For Call, it equals Call.ID
	Call      *spec.Call  // Call
	Client    int         // Call: picks a column in pictures, and nothing else
	Result    spec.Result // Return
	Header    *Header     // Begin
	Line      int         // in the file that it was read from, or 0
}

// Line returns the line of event i: where it was read from, or else where it
// stands once h is written to a file of its own.
func (h *History) Line(i int) int {
	if line := h.Events[i].Line; line != 0 {
		return line
	}
	return i + 2
}

// Stepped reports whether every call and cancel happens with nothing else
// running: since the one before it there was an idle, or no call is open.
func (h *History) Stepped() bool {
	open, idle := 0, true
	for _, e := range h.Events {
		switch e.Kind {
		case Call, Cancel:
			if open > 0 && !idle {
				return false
			}
			idle = false
			if e.Kind == Call {
				open++
			}
		case Return:
			open--
		case Idle:
			idle = true
		}
	}
	return true
}

// An Error says where and why input is not a well-formed history.
type Error struct {
	File string // empty if the history was not read from a file
	Line int    // 0 if the fault is in no one line
	Err  error
}

// Error formats e as "file, line N: cause", without raw control characters.
func (e *Error) Error() string {
	var where []string
	if e.File != "" {
		where = append(where, e.File)
	}
	if e.Line != 0 {
		where = append(where, fmt.Sprint("line ", e.Line))
	}
	if len(where) == 0 {
		return spec.Printable(e.Err.Error())
	}
	return spec.Printable(strings.Join(where, ", ") + ": " + e.Err.Error())
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }
