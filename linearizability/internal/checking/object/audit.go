package object

import (
	"fmt"
	"reflect"
	"sync"

	"github.com/sluice/sluice/linearizability/blocking"
)

// An Audit looks for faults of a model, over all the histories that it judges.
type Audit struct {
	mu      sync.Mutex
	heeds   map[string]bool // ops whose Step has told a failure from a success
	ignored map[string]int  // for the others: histories in which it took one for a success
}

// ignoredFailures is how many such histories show that a Step never looks at Failed.
const ignoredFailures = 10

// auditFailure refuses a model under which a call may fail for no reason, because its
// Step takes it to have succeeded. That Step has just accepted c, which has failed.
func (s *search[S]) auditFailure(op blocking.Op[S], c blocking.Call, before, after S) {
	c.Failed = false
	ifSucceeded, allowed := tryStep(op, before, c)
	a := s.Audit
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.heeds == nil {
		a.heeds, a.ignored = map[string]bool{}, map[string]int{}
	}
	if !allowed || !reflect.DeepEqual(ifSucceeded, after) {
		a.heeds[op.Name] = true
	}
	if a.heeds[op.Name] || s.ignoredFailure || reflect.DeepEqual(before, after) {
		return
	}
	s.ignoredFailure = true
	if a.ignored[op.Name]++; a.ignored[op.Name] >= ignoredFailures && s.budget.Err == nil {
		s.budget.Err = fmt.Errorf("%w: calls to %s fail, and its Step takes them to have succeeded: object if Call.Failed is set, or return the state unchanged if the op may fail", ErrModel, op.Name)
	}
}

// tryStep gives the model a made-up call, at which it may panic.
func tryStep[S any](op blocking.Op[S], s S, c blocking.Call) (after S, allowed bool) {
	defer func() { recover() }()
	after, o := op.Step(s, c)
	return after, o == nil
}
