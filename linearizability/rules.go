package linearizability

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/linearizability/internal/checking/machine"
	"github.com/sluice/sluice/linearizability/internal/checking/monitor"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// rule picks the words for the rule that call broke at time now, from how it
// ended and how the model ends it in state s.
func rule(p *part.Part, call *part.Call, now int, s *machine.State, got, want *spec.Result) string {
	is := func(r *spec.Result, code status.Code) bool { return r != nil && r.Code == code }
	cancelled := call.Cancelled < now && call.Op != spec.QueueClose
	switch {
	case call.PreCancelled:
		return "a call that is already cancelled ends CANCELLED with no effect, whatever its op"
	case got == nil && cancelled:
		return monitor.LostCancel
	case got == nil && p.IsQueue():
		return monitor.LostWakeUp
	case got == nil:
		return "only a call on a queue can park"
	case is(got, status.InvalidArgument) || is(want, status.InvalidArgument):
		return "a call ends INVALID_ARGUMENT when its arguments are wrong or disagree with a shared queue, and only then"
	case is(got, status.Unimplemented) || is(want, status.Unimplemented):
		return "DequeueUpTo ends UNIMPLEMENTED in dialect tf0, and nothing else does"
	case is(got, status.Cancelled) && call.Cancelled > now && !failsOnceClosed(call.Op):
		return "this op ends CANCELLED only if it was cancelled"
	case call.Op == spec.IteratorGetNext || call.Op == spec.IteratorGetNextAsOptional:
		return cmp.Or(strings.Join(s.Data.Rules(call.On), "; "), dataRule(call.Op))
	case !p.IsQueue():
		return dataRule(call.Op)
	case is(got, status.Aborted) || is(want, status.Aborted) && is(got, status.Cancelled):
		return "an enqueue or a graceful Close that finds the queue closed ends CANCELLED, or ABORTED in dialect tf0"
	case !is(got, status.OK) && !is(got, status.Cancelled) && !is(got, status.OutOfRange):
		return "no rule ends this call with " + got.Code.String()
	case cancelled && is(want, status.Cancelled):
		return "a cancelled call that cannot finish ends CANCELLED"
	case cancelled && is(got, status.Cancelled) && is(want, status.OK):
		return "a call that has finished keeps its result, even if it is cancelled at that moment"
	}
	return queueRule(p, call, s, got, want)
}

// bareRule picks the words for the rule that a return or an idle broke, when the
// model's state is not known. The call is nil at an idle.
func bareRule(p *part.Part, call *part.Call) string {
	switch {
	case call == nil:
		return monitor.LostWakeUp
	case !p.IsQueue():
		return dataRule(call.Op)
	}
	return rule(p, call, call.Returned, new(machine.State), call.Seen, new(spec.Result))
}

// failsOnceClosed reports whether a closed queue makes op fail with CANCELLED.
func failsOnceClosed(op spec.Op) bool {
	return op == spec.QueueEnqueue || op == spec.QueueEnqueueMany || op == spec.QueueClose
}

// queueRule words the rule that decides how a valid call on a queue ends, in
// state s. The call returned got, and want is nil if the model parks it.
func queueRule(p *part.Part, call *part.Call, s *machine.State, got, want *spec.Result) string {
	switch call.Op {
	case spec.QueueSize:
		return monitor.SizeRule
	case spec.QueueIsClosed:
		return "a queue is closed once a Close has had its turn in the enqueue line, or at once with cancel_pending_enqueues"
	case spec.QueueClose:
		if call.Attrs.CancelPendingEnqueues {
			return "a Close with cancel_pending_enqueues succeeds at once, even a second time"
		}
		return "a graceful Close waits behind parked enqueues, ignores cancellation there, and fails if the queue is closed by its turn"
	case spec.QueueEnqueue, spec.QueueEnqueueMany:
		if want == nil {
			return "an enqueue waits its turn, and moves elements in only while the buffer is below capacity"
		}
		return "an enqueue fails if and only if it is cancelled or the queue is closed before it finishes; a batch of 0 always succeeds"
	case spec.QueueDequeue, spec.QueueDequeueMany, spec.QueueDequeueUpTo:
		maker := slices.IndexFunc(p.Calls, func(c *part.Call) bool { return c.ID == call.On })
		return dequeueRule(p.Calls[maker].Op, s, got, want)
	}
	return constructorRule
}

func dequeueRule(kind spec.Op, s *machine.State, got, want *spec.Result) string {
	switch {
	case got.Code == status.OutOfRange || want != nil && want.Code == status.OutOfRange:
		return "a dequeue ends OUT_OF_RANGE when the queue is closed and has too few elements for it, and only then"
	case want == nil:
		return "a dequeue waits its turn, and takes only elements that are in the buffer, above min_after_dequeue while the queue is open"
	case kind == spec.RandomShuffleQueue && s.Free():
		return "a shuffle queue delivers elements that are in its buffer, each once"
	case kind == spec.RandomShuffleQueue:
		return "a seeded shuffle takes item r mod length, with one Philox sample r for each take, and the last item fills the gap"
	case kind == spec.PriorityQueue && s.Free():
		return "a priority queue delivers the smallest priority first"
	case kind == spec.PriorityQueue:
		return "a priority queue delivers the smallest priority first, and equal ones in the order of TensorFlow's binary heap"
	case kind == spec.PaddingFIFOQueue:
		return "a padding queue delivers the oldest element first, and pads a batch with zeros to its own largest sizes"
	}
	return "a FIFO queue delivers the oldest element first, each once, and a put-back goes to the front"
}

// dataRule words the rule for an op that is not on a queue.
func dataRule(op spec.Op) string {
	switch op {
	case spec.IteratorGetNext, spec.IteratorGetNextAsOptional:
		return "a read is one step that gives the pipeline's next element, counting from the last restore"
	case spec.SerializeIterator, spec.DeserializeIterator:
		return "a checkpoint restores any number of times, into a pipeline of the same structure"
	case spec.ObtainNext, spec.ReadVariable:
		return "in one step, ObtainNext sets the counter to (counter+1) rem n and gives the string at that position"
	case spec.OptionalNone, spec.OptionalFromValue, spec.OptionalHasValue, spec.OptionalGetValue:
		return "an optional holds exactly what it was made from"
	case spec.ZerosLike:
		return "ZerosLike keeps none as none, and otherwise gives +0 or false in the same types and shapes"
	case spec.AddN:
		return "AddN sums in pairs with an odd last item added to the first sum, rounding each time and flushing subnormals"
	}
	return constructorRule
}

const constructorRule = "a constructor with valid arguments succeeds, with no outputs"
