package machine

import (
	"fmt"

	"github.com/sluice/sluice/model"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// These limits are sluice's own. An implementation that lacks one is not wrong,
// so a history that passes one is undecided.

// maxBranchBytes bounds the states that one flush may give.
const maxBranchBytes = 16 << 20

var (
	errBranches = fmt.Errorf("the outcomes of one flush in free order are past the limit of %d MiB; "+
		"no flag raises it, so use smaller batches", maxBranchBytes>>20)
	errPadding = fmt.Errorf("a batch is past the model's limit of %d items of padding; "+
		"no flag raises it, so use smaller batches", spec.MaxPadding)
)

// notePastPadding notes if seen could be the batch that the model would not
// build. A batch that is within the limit even as a whole is not that batch.
func (m *Machine) notePastPadding(seen spec.Result, modelled *model.Ended) {
	var weight int64
	for _, t := range seen.Outputs {
		weight += int64(t.Len()) * int64(spec.PaddingWeight(t.DType()))
	}
	if weight > spec.MaxPadding && endedAs(modelled, spec.Result{Code: status.ResourceExhausted}) {
		m.incomplete = errPadding
	}
}
