package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/model/internal/persistent"
	"github.com/sluice/sluice/spec"
)

// A Queue is a [PersistentQueue] laid out in slices, which are easy to read. The
// steps are the same, but each copies the whole state. Make one with [NewQueue].
// States share their slices, so never write to one.
type Queue struct {
	// Buffer is oldest first in a FIFO or padding queue, a binary heap in a
	// priority queue, and in no useful order in a shuffle queue.
	Buffer []*Element
	Closed bool
	// The two lines of parked calls, first come first.
	Enqueuers, Dequeuers []Waiter

	config *queueConfig
	drawn  uint64
}

// A Waiter is a call in a line, with its progress.
type Waiter struct {
	ID   spec.ID
	Op   spec.Op
	ToGo []*Element // what an enqueue has yet to move in
	Held []*Element // what a dequeue has taken so far
	Need int        // how many more a dequeue needs
}

// Ended is a call that a step has ended.
type Ended struct {
	ID     spec.ID
	Result spec.Result
}

// Persistent returns q in the form whose steps do not copy it.
func (q Queue) Persistent() PersistentQueue {
	lineOf := func(waiters []Waiter) (l line) {
		for _, w := range waiters {
			l.join(&waiter{id: w.ID, op: w.Op, toGo: w.ToGo, held: listOf(w.Held), need: w.Need})
		}
		return l
	}
	return PersistentQueue{q.config, listOf(q.Buffer), q.Closed, lineOf(q.Enqueuers), lineOf(q.Dequeuers), q.drawn}
}

func listOf(elements []*Element) persistent.List[*Element] {
	var d persistent.Draft[*Element]
	for _, e := range elements {
		d.Append(e)
	}
	return d.List()
}

// Slices returns q laid out in slices.
func (q PersistentQueue) Slices() Queue {
	waiters := func(l line) (all []Waiter) {
		all = slices.Grow(all, l.Len())
		for i := range l.Len() {
			all = append(all, l.At(i).laidOut())
		}
		return all
	}
	return Queue{q.buffer.Slice(), q.closed, waiters(q.enqueuers), waiters(q.dequeuers), q.config, q.drawn}
}

func (w *waiter) laidOut() Waiter { return Waiter{w.id, w.op, w.toGo, w.held.Slice(), w.need} }

func laidOut(q PersistentQueue, endings []Ending) (Queue, []Ended) {
	return q.Slices(), results(endings)
}

func results(endings []Ending) (ended []Ended) {
	for _, e := range endings {
		ended = append(ended, Ended{e.ID, e.Result()})
	}
	return ended
}

// Arrive is [PersistentQueue.Arrive].
func (q Queue) Arrive(call spec.Call) (Queue, []Ended) {
	p := q.Persistent()
	return laidOut(p.Arrive(p.Admit(&call)))
}

// Cancel is [PersistentQueue.Cancel].
func (q Queue) Cancel(id spec.ID) (Queue, []Ended) { return laidOut(q.Persistent().Cancel(id)) }

// Flush is [PersistentQueue.Flush], in TensorFlow's own order.
func (q Queue) Flush() (Queue, []Ended) { return laidOut(q.Persistent().Flush(nil)) }

// A Chooser settles a take that TensorFlow would settle by its generator or its
// heap. It is given the call that takes, and the elements that the kind of queue
// allows: all those of a shuffle queue, or those of the smallest priority. It
// returns the index of one of them, and must not keep the slice.
type Chooser func(taker Waiter, allowed []*Element) int

// FlushChoosing is [Queue.Flush] with the order left to choose, if that is not
// nil. The buffer is then only a bag, so do not go back to Flush afterwards.
func (q Queue) FlushChoosing(choose Chooser) (Queue, []Ended) {
	if choose == nil {
		return q.Flush()
	}
	q.Buffer = slices.SortedStableFunc(slices.Values(q.Buffer), func(a, b *Element) int { return cmp.Compare(a.priority, b.priority) })
	return laidOut(q.Persistent().flush(func(w waiter, allowed Elements) int {
		return choose(w.laidOut(), allowed.list.Slice()[:allowed.n])
	}))
}

// Equal reports whether q and r are the same state of the same queue.
func (q Queue) Equal(r Queue) bool { return q.Persistent().Equal(r.Persistent()) }

// Hash returns a hash that equal states share, within one process.
func (q Queue) Hash() uint64 { return q.Persistent().Hash() }

// String describes q in a line, with long lists cut short:
//
//	open, buffer [7 8], parked: call 3 (QueueEnqueueMany, [9] to go)
func (q Queue) String() string {
	state := "open"
	if q.Closed {
		state = "closed"
	}
	state += ", buffer [" + listSome(q.Buffer, " ") + "]"
	if parked := slices.Concat(q.Enqueuers, q.Dequeuers); len(parked) > 0 {
		return state + ", parked: " + listSome(parked, ", ")
	}
	return state + ", nothing parked"
}

// String describes the call and its progress.
func (w Waiter) String() string {
	progress := ""
	switch {
	case len(w.ToGo) > 0:
		progress = fmt.Sprintf(", [%s] to go", listSome(w.ToGo, " "))
	case len(w.Held) > 0:
		progress = fmt.Sprintf(", holds [%s], needs %d", listSome(w.Held, " "), w.Need)
	case w.Need > 1:
		progress = fmt.Sprintf(", needs %d", w.Need)
	}
	return fmt.Sprintf("call %d (%s%s)", w.ID, w.Op, progress)
}

func listSome[T fmt.Stringer](items []T, separator string) string {
	const most = 12
	var texts []string
	for _, item := range items[:min(len(items), most)] {
		texts = append(texts, item.String())
	}
	if len(items) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(texts, separator)
}
