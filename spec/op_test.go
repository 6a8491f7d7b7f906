package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/spec"
)

// Subjects are asked for these ops by default, so one more would fail their tests.
func TestOpsAreThoseOfRelease1(t *testing.T) {
	const want = `[FIFOQueue PaddingFIFOQueue PriorityQueue RandomShuffleQueue QueueEnqueue QueueEnqueueMany
		QueueDequeue QueueDequeueMany QueueDequeueUpTo QueueClose QueueSize QueueIsClosed
		RandomDataset RangeDataset TensorSliceDataset ShuffleDataset RepeatDataset TakeDataset SkipDataset BatchDataset
		MakeIterator IteratorGetNext IteratorGetNextAsOptional SerializeIterator DeserializeIterator
		Variable ReadVariable ObtainNext OptionalNone OptionalFromValue OptionalHasValue OptionalGetValue ZerosLike AddN]`
	if got := fmt.Sprint(spec.Ops()); got != strings.Join(strings.Fields(want), " ") {
		t.Errorf("Ops() = %s, want %s", got, want)
	}
}
