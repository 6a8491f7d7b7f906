package machine

import (
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// pastPadding reports whether seen could be the batch that the model would not
// build. The padding limit is sluice's own, and an implementation without it is
// not wrong. A batch that is within the limit even as a whole is not that batch.
func pastPadding(seen, modelled spec.Result) bool {
	if modelled.Code != status.ResourceExhausted {
		return false
	}
	var weight int64
	for _, t := range seen.Outputs {
		weight += int64(t.Len()) * int64(spec.PaddingWeight(t.DType()))
	}
	return weight > spec.MaxPadding
}
