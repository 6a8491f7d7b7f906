package linearizability

import (
	"github.com/sluice/sluice/linearizability/internal/machine"
	"github.com/sluice/sluice/linearizability/internal/part"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// queueRule words the rule that decides how a valid call on a queue ends, in
// state s. The call returned got, and want is nil if the model parks it.
func queueRule(p *part.Part, call *part.Call, s *machine.State, got, want *spec.Result) string {
	switch call.Op {
	case spec.QueueSize:
		return "Size counts the buffer, which fills up to capacity; what a dequeue holds is outside it, and does not go back on a cancel"
	case spec.QueueIsClosed:
		return "a queue is closed once a Close has had its turn in the enqueue line, or at once with cancel_pending_enqueues"
	case spec.QueueClose:
		if call.Attrs.CancelPendingEnqueues {
			return "a Close with cancel_pending_enqueues succeeds at once, even a second time"
		}
		return "a plain Close waits behind parked enqueues, ignores cancellation there, and fails if the queue is closed by its turn"
	case spec.QueueEnqueue, spec.QueueEnqueueMany:
		if want == nil {
			return "an enqueue waits its turn, and moves elements in only while the buffer is below capacity"
		}
		return "an enqueue fails if and only if it is cancelled or the queue is closed before it finishes; a batch of 0 always succeeds"
	case spec.QueueDequeue, spec.QueueDequeueMany, spec.QueueDequeueUpTo:
		return dequeueRule(p.Calls[0].Op, s, got, want)
	}
	return "constructors with one container and shared name give one queue, and must agree about it"
}

func dequeueRule(kind spec.Op, s *machine.State, got, want *spec.Result) string {
	switch {
	case got.Code == status.Cancelled:
		return "a dequeue ends CANCELLED only if it was cancelled"
	case got.Code == status.OutOfRange || want != nil && want.Code == status.OutOfRange:
		return "a dequeue ends OUT_OF_RANGE when the queue is closed and has too few elements for it, and only then"
	case want == nil:
		return "a dequeue waits its turn, and takes only elements that are in the buffer, above min_after_dequeue while the queue is open"
	case kind == spec.RandomShuffleQueue && s.Free:
		return "a shuffle queue delivers elements that are in its buffer, each once"
	case kind == spec.RandomShuffleQueue:
		return "a seeded shuffle takes item r mod length, with one Philox sample r for each take, and the last item fills the gap"
	case kind == spec.PriorityQueue && s.Free:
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
	return "a constructor with valid arguments succeeds, with no outputs"
}
