package schedule

import (
	"context"
	"reflect"
	"slices"
)

// An access is what a step does to one object. Two steps commute unless they
// have accesses that conflict.
type access struct {
	object uintptr // an address, or else the ID of a call, for its context
	write  bool
}

const (
	// everything conflicts with any access.
	everything = ^uintptr(0)
	// derivedContexts stands for all that a subject may have made of its calls' contexts.
	derivedContexts = everything - 1
)

// A CallContext is the context of one call of a script.
type CallContext interface {
	context.Context
	// Call returns the call's ID and its Done channel, with no side effect.
	Call() (id uintptr, done <-chan struct{})
}

func conflict(as, bs []access) bool {
	return slices.ContainsFunc(as, func(a access) bool {
		return slices.ContainsFunc(bs, func(b access) bool {
			return a.object == b.object && (a.write || b.write) || a.object == everything || b.object == everything
		})
	})
}

var doneChannel = reflect.TypeFor[<-chan struct{}]()

// accesses returns what the step after a point does, for any point but a lock's.
func (s *Scheduler) accesses(r request) (all []access) {
	channel := func(c any, write bool) {
		v := reflect.ValueOf(c)
		if v.Kind() != reflect.Chan && v.Kind() != reflect.Pointer { // a struct that embeds the operand
			all = append(all, access{everything, true})
		} else if id, ok := s.contexts[v.UnsafePointer()]; ok {
			all = append(all, access{id, false})
		} else if !v.IsNil() {
			if all = append(all, access{v.Pointer(), write}); v.Type() == doneChannel {
				all = append(all, access{derivedContexts, false})
			}
		}
	}
	switch r.op {
	case opDone, opYield:
	case opExposed: // code that is wrong may still touch what the lock guards
		all = append(all, access{r.thread.unlocked, false})
	case opStep:
		all = append(all, access{r.x.(uintptr), false})
	case opCancel:
		all = append(all, access{r.x.(uintptr), true}, access{derivedContexts, true})
	case opSelect, opPoll:
		for operands := range slices.Chunk(r.x.([]any), 3) {
			channel(operands[0], true)
		}
	case opRead, opWrite:
		switch x := r.x.(type) {
		case nil:
			all = append(all, access{r.addr, r.op == opWrite})
		case CallContext:
			id, done := x.Call()
			s.contexts[reflect.ValueOf(done).UnsafePointer()] = id
			all = append(all, access{id, r.op == opWrite})
		case context.Context:
			all = append(all, access{derivedContexts, r.op == opWrite})
		default:
			channel(x, r.op == opWrite) // or a pointer to a sync.Cond or a sync.WaitGroup
		}
	default:
		all = append(all, access{everything, true})
	}
	return all
}
