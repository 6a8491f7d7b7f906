package schedule

import (
	"reflect"

	"github.com/sluice/sluice/linearizability/schedule/internal/protocol"
)

// An access is what a step does to one object. Two steps commute unless they
// have accesses that conflict.
type access struct {
	object uintptr // an address, or the number of a bound context
	write  bool
}

const (
	// everything conflicts with any access.
	everything = ^uintptr(0)
	// derivedContexts stands for all the contexts that are not bound.
	derivedContexts = everything - 1
	// theTime changes only in the clock's steps, which touch everything.
	theTime = everything - 2
)

var touchesEverything = []access{{everything, true}}

func conflict(as, bs []access) bool {
	for _, a := range as {
		for _, b := range bs {
			if a.object == b.object && (a.write || b.write) || a.object == everything || b.object == everything {
				return true
			}
		}
	}
	return false
}

// address returns that of a channel, or of what a pointer points to.
func address(x any) uintptr { return reflect.ValueOf(x).Pointer() }

func (s *Scheduler) bind(p *point) {
	if s.contexts == nil {
		s.contexts = map[uintptr]uintptr{}
	}
	b := (*binding)(p.pointer)
	s.bound = append(s.bound, b.context)
	s.contexts[address(b.context)], s.contexts[b.done] = p.object, p.object
}

// accesses works out what the next step of a stopped thread does, once for each stop.
func (s *Scheduler) accesses(t *Thread) {
	if t.known {
		return
	}
	all, p := t.fewTouches[:0], &t.at
	if s.enumerating {
		all = nil // an effect keeps the old ones
	}
	channel := func(c uintptr, write bool) {
		if number, bound := s.contexts[c]; bound {
			all = append(all, access{number, false})
		} else if c != 0 {
			if all = append(all, access{c, write}); s.derived { // it may be the Done channel of one
				all = append(all, access{derivedContexts, false})
			}
		}
	}
	switch op := p.op; {
	case p.after && (op == protocol.OpUnlock || op == protocol.OpRUnlock) && !p.site.deferred:
		all = append(all, access{p.object, false}) // code that is wrong may still touch what the lock guards
	case p.after || op == protocol.OpYield:
	case op == opBegin:
		all = append(all, access{p.object, false})
	case op == opBeginStop:
		all = append(all, access{p.object, true}, access{derivedContexts, true})
	case op == protocol.OpUnlock || op == protocol.OpRUnlock:
		// Only a TryLock can tell that a lock is still held. The next address stands for that.
		all = append(all, access{p.object + 1, false})
	case op == protocol.OpTryLock || op == protocol.OpTryRLock:
		all = append(all, access{p.object, true}, access{p.object + 1, true})
	case op == protocol.OpSelect:
		for _, c := range t.Channels {
			channel(c, true)
		}
	case isChannelOp(op):
		channel(p.object, op != protocol.OpLen)
	case op == protocol.OpContext:
		number, bound := s.contexts[p.object]
		if !bound {
			number, s.derived = derivedContexts, true
		}
		all = append(all, access{number, false})
	case isLockOp(op), op == protocol.OpRead, op == protocol.OpWrite, op == protocol.OpWait, op == protocol.OpOnce:
		all = append(all, access{p.object, op != protocol.OpRead})
	case op == protocol.OpNow:
		all = append(all, access{theTime, false})
	default:
		all = append(all, touchesEverything...)
	}
	t.touches, t.known = all, true
}
