package frompython

import (
	"math"

	"github.com/sluice/sluice/impl/internal/plan"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// logitSlack is how far TensorFlow's own logarithm of a weight can be off: one float32.
const logitSlack = 0x1p-22

// sample is sample_from_datasets.
func (c *call) sample() *plan.Node {
	c.bind("datasets weights seed stop_on_empty_dataset rerandomize_each_iteration")
	inputs, logits := c.logits(c.datasets())
	if len(inputs) == 1 {
		return inputs[0]
	}
	return c.seeded(c.bool("rerandomize_each_iteration", false), func(seeds plan.Seeds) *plan.Node {
		return c.site().Sample(inputs, logits, logitSlack, seeds, c.bool("stop_on_empty_dataset", false))
	})
}

// logits returns the inputs that Python keeps, and the logarithms of their weights.
func (c *call) logits(inputs []*plan.Node) (kept []*plan.Node, logits []float64) {
	if !c.given("weights") {
		return inputs, make([]float64, len(inputs))
	}
	at, given := c.named["weights"].at, c.get("weights")
	if is[dataset](given) {
		problem.GiveUp(at, "sluice does not take the weights from a dataset")
	}
	t := c.convert(at, given, 0).Constant
	if !t.DType().Valid() {
		problem.GiveUp(at, "sluice does not take weights that are computed from an element")
	}
	if t.DType() != tensor.Float32 && t.DType() != tensor.Float64 || t.Rank() != 1 || t.Len() != len(inputs) {
		problem.Fail(at, "weights: want one float for each of the %d datasets", len(inputs))
	}
	e, isTensor := given.(*expr)
	total := 0.0
	for i, in := range inputs {
		w := t.FloatAt(i)
		if total += w; !(w >= 0) || math.IsInf(w, 0) {
			problem.GiveUp(at, "sluice does not take the weight %v", w)
		}
		logit := math.Log(w)
		if t.DType() == tensor.Float32 {
			logit = float64(float32(logit))
		}
		if w > 0 || isTensor && !e.numpy {
			kept, logits = append(kept, in), append(logits, logit)
		}
	}
	if len(kept) == 0 {
		return []*plan.Node{c.site().Plain(spec.TakeDataset, inputs[0], plan.Count{})}, nil
	} else if total == 0 {
		problem.Fail(at, "weights: all are 0")
	}
	return kept, logits
}
