// Package ordinary is the model of an ordinary Go blocking queue, under the
// promises of its owner. It says nothing of how a waiter is woken, or of which
// one, so that it fits channels, condition variables and semaphores.
package ordinary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/linearizability/internal/checking/object"
)

// Promises is a set of promises. They are described with conformance.Promises.
type Promises uint32

// The promises, in the order of their names.
const (
	Priority Promises = 1 << iota
	Unordered
	Fair
	Rendezvous
	Unbounded
	DropOldest
	StrictCancel
	PutIgnoresContext
	GetIgnoresContext
	OneProducer
	OneConsumer
	WeakTry
	CloseKeepsPuts
	CloseAwaitsPuts
	StrictClose
	CloseDropsItems
	LatePutForbidden
	LatePutDropped
	LatePutAccepted
)

// names are stored in histories.
var names = []string{
	"Priority", "Unordered", "Fair", "Rendezvous", "Unbounded", "DropOldest", "StrictCancel", "PutIgnoresContext", "GetIgnoresContext",
	"OneProducer", "OneConsumer", "WeakTry", "CloseKeepsPuts", "CloseAwaitsPuts", "StrictClose", "CloseDropsItems",
	"LatePutForbidden", "LatePutDropped", "LatePutAccepted",
}

// conflicts are sets of which a queue can make at most one promise, with the reason.
var conflicts = []struct {
	set Promises
	why string
}{
	{Priority | Unordered, "a queue has one order"},
	{Priority | DropOldest, "only a FIFO queue can drop its oldest element"},
	{Unordered | DropOldest, "only a FIFO queue can drop its oldest element"},
	{Unbounded | Rendezvous, "an Unbounded queue cannot be a Rendezvous"},
	{Unbounded | DropOldest, "an Unbounded queue is never full"},
	{Rendezvous | DropOldest, "a Put cannot both wait for a Get and never wait"},
	{CloseKeepsPuts | CloseAwaitsPuts, "Close cannot both wait and not wait"},
	{LatePutForbidden | LatePutDropped | LatePutAccepted, "a Put after Close has one fate"},
	{LatePutAccepted | StrictClose, "no Put can get in after a strict Close"},
	{LatePutAccepted | CloseAwaitsPuts, "Close does not wait for Puts that it never ends"},
	{LatePutForbidden | CloseKeepsPuts, "no Put is parked at a Close that must follow the last Put"},
	{LatePutForbidden | CloseAwaitsPuts, "no Put is parked at a Close that must follow the last Put"},
}

// has reports whether p has any of some.
func (p Promises) has(some Promises) bool { return p&some != 0 }

// Validate returns an error if the promises contradict each other.
func (p Promises) Validate() error {
	for _, c := range conflicts {
		if both := p & c.set; both&(both-1) != 0 {
			return fmt.Errorf("the promises %s contradict each other: %s", strings.ReplaceAll(both.String(), ",", " and "), c.why)
		}
	}
	if p.has(StrictCancel) && p&(PutIgnoresContext|GetIgnoresContext) == PutIgnoresContext|GetIgnoresContext {
		return fmt.Errorf("the promise StrictCancel contradicts PutIgnoresContext and GetIgnoresContext: no call is left to cancel")
	}
	return nil
}

// String returns the names, separated by commas.
func (p Promises) String() string {
	var made []string
	for i, name := range names {
		if p.has(1 << i) {
			made = append(made, name)
		}
	}
	return strings.Join(made, ",")
}

// Parse is the inverse of [Promises.String]. It also validates.
func Parse(list string) (p Promises, err error) {
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		if i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) }); i >= 0 {
			p |= 1 << i
		} else if name != "" {
			return 0, fmt.Errorf("unknown promise %.40q: want some of %s", name, strings.Join(names, ", "))
		}
	}
	return p, p.Validate()
}

// Capacities checks a list of capacities, which is empty for the default, and
// returns those to try.
func (p Promises) Capacities(listed []int) ([]int, error) {
	if len(listed) == 0 {
		listed = object.DefaultSizes()
	}
	switch least := slices.Min(listed); {
	case least < 0:
		return nil, fmt.Errorf("capacity %d is negative: for a queue with no limit, promise Unbounded", least)
	case least == 0 && !p.has(Rendezvous|Unbounded):
		return nil, fmt.Errorf("capacity 0 needs the promise Rendezvous")
	case least > 0 && p.has(Rendezvous):
		return slices.Concat(listed, []int{0}), nil
	}
	return listed, nil
}
