package history

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// Validate checks that h is well-formed, which says nothing about whether it is
// legal: IDs are positive and unique, returns and cancels follow their calls, no
// call returns twice, and each call acts on a resource of the right kind whose
// maker has already succeeded. The error is an [*Error].
func (h *History) Validate() error {
	if h == nil {
		return &Error{Err: errNil}
	} else if _, err := spec.ParseDialect(h.Dialect.String()); err != nil {
		return &Error{Err: err}
	}
	calls := newLedger(h.Header)
	for i := range h.Events {
		if err := calls.add(&h.Events[i]); err != nil {
			return &Error{Line: h.Line(i), Err: err}
		}
	}
	return nil
}

var errNil = errors.New("the history is nil")

// A ledger holds the calls of one history so far.
type ledger struct {
	calls     ByID[entry] // whose entry is zero if there has been no such call
	batchRows int64
	object    bool // the history is of a blocking object
}

func newLedger(h Header) *ledger { return &ledger{calls: ByID[entry]{}, object: h.Object != ""} }

// A ByID is a table with a T for each call. IDs usually count up, so its pages keep the
// calls in use close together. It may change in any release.
type ByID[T any] map[uint64]*[pageSize]T

const pageSize = 16

// At returns the value for id, which is zero at first.
func (pages ByID[T]) At(id spec.ID) *T {
	page := pages[uint64(id)/pageSize]
	if page == nil {
		page = new([pageSize]T)
		pages[uint64(id)/pageSize] = page
	}
	return &page[uint64(id)%pageSize]
}

type entry struct {
	op                       int8 // an index in allOps, or -1 for an object's op
	called, returned, failed bool
}

var allOps = spec.Ops()

func (l *ledger) add(e *Event) error {
	if err := e.validate(); err != nil {
		return err
	}
	if err := e.belongs(l.object); err != nil {
		return err
	}
	earlier := l.calls.At(e.ID)
	switch e.Kind {
	case Begin:
		return errors.New("a begin event stands inside a history")
	case Call:
		if earlier.called {
			return fmt.Errorf("duplicate id %d", e.ID)
		}
		if err := l.uses(e.Call, "on", e.Call.On, e.Call.Op.On()); err != nil {
			return err
		}
		if e.Call.Op == spec.DeserializeIterator {
			if err := l.uses(e.Call, "checkpoint", e.Call.Attrs.Checkpoint, spec.Checkpoint); err != nil {
				return err
			}
		}
		for _, id := range e.Call.Attrs.OtherDatasets {
			if err := l.uses(e.Call, "other_datasets", id, spec.Dataset); err != nil {
				return err
			}
		}
		if l.batchRows += batchRows(e.Call); l.batchRows > maxBatchRows {
			return errBatchRows
		}
		earlier.called, earlier.op = true, int8(slices.Index(allOps, e.Call.Op))
	case Return, Cancel:
		if !earlier.called {
			return fmt.Errorf("%v without a call: no earlier call has id %d", e.Kind, e.ID)
		}
		if e.Kind == Return {
			if earlier.returned {
				return fmt.Errorf("call %d returns a second time", e.ID)
			}
			earlier.returned, earlier.failed = true, e.Result.Code != status.OK
		}
	}
	return nil
}

// uses checks that call may use the resource made by call id.
func (l *ledger) uses(call *spec.Call, field string, id spec.ID, want spec.Resource) error {
	if want == "" {
		return nil
	}
	var fault string
	switch maker := l.calls.At(id); {
	case id <= 0 || !maker.called:
		fault = "no earlier call has that id"
	case allOps[maker.op].Makes() != want:
		fault = fmt.Sprintf("that call is %s, which makes no %s", allOps[maker.op], want)
	case !maker.returned:
		fault = "that call has not returned yet"
	case maker.failed:
		fault = "that call failed"
	default:
		return nil
	}
	return fmt.Errorf("%s has %q: %d, but %s", call.Op, field, id, fault)
}

// validate checks what can be checked of one event alone.
func (e *Event) validate() error {
	switch e.Kind {
	case Begin:
		if e.Header == nil {
			return errors.New("a begin event has no header")
		}
		_, err := spec.ParseDialect(e.Header.Dialect.String())
		return err
	case Idle:
		return nil
	case Call, Return, Cancel:
	default:
		return fmt.Errorf("unknown event %v", e.Kind)
	}
	if e.ID <= 0 {
		return fmt.Errorf(`a %v event needs a positive "id"`, e.Kind)
	}
	switch e.Kind {
	case Call:
		if e.Call == nil || e.Call.ID != e.ID {
			return fmt.Errorf("the call event with id %d does not carry that call", e.ID)
		}
		if e.OfObject {
			return validateObjectCall(e.Call)
		}
		return validateCall(e.Call)
	case Return:
		if _, err := status.ParseCode(e.Result.Code.String()); err != nil {
			return err
		}
		if e.Result.Code != status.OK && len(e.Result.Outputs) > 0 {
			return fmt.Errorf("call %d fails with %v, so it cannot have outputs", e.ID, e.Result.Code.String())
		}
	}
	return nil
}

func validateCall(c *spec.Call) error {
	switch def := c.Op.Def(); {
	case def.Op == "":
		return fmt.Errorf("unknown op %.60q", c.Op)
	case def.On != "" && c.On == 0:
		return fmt.Errorf(`%s needs "on": the id of the call that made its %s`, c.Op, def.On)
	case def.On == "" && c.On != 0:
		return fmt.Errorf(`%s acts on no resource, so it takes no "on"`, c.Op)
	case len(c.Inputs) > 0 && !def.Inputs:
		return fmt.Errorf("%s takes no inputs", c.Op)
	case len(c.Attrs.OtherDatasets) > 0 && !c.Op.TakesOtherDatasets():
		return fmt.Errorf(`%s takes no "other_datasets"`, c.Op)
	}
	return checkEmptyRows(c)
}
