package traced

import (
	"math"
	"slices"
	"sort"

	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/random"
	"github.com/sluice/sluice/spec/tensor"
)

// Multinomial is one stateless draw of a class, as an int64, with a seed of two
// integers. It is how sample_from_datasets chooses. Each logit may be off from
// TensorFlow's by the relative error slack.
func (o Ops) Multinomial(logits []float64, slack float64, seed *Tensor) *Tensor {
	if len(logits) == 0 || math.IsInf(slices.Max(logits), 0) || math.IsNaN(slices.Max(logits)) || !IsIntegral(seed.DType) {
		problem.GiveUp(o.At, "sluice draws only by finite weights, and with a seed of integers")
	}
	// TensorFlow works in float64 from here on, relative to the largest logit.
	largest, total, margin := slices.Max(logits), 0.0, 0.0
	bounds := make([]float64, len(logits))
	for i, logit := range logits {
		weight := math.Exp(logit - largest)
		total += weight
		bounds[i] = total
		if logit != largest && weight > 0 { // its exp, too, can round otherwise
			margin += weight * ((math.Abs(logit)+math.Abs(largest))*slack + 0x1p-48)
		}
	}
	above := func(x float64) int { return sort.Search(len(bounds)-1, func(i int) bool { return bounds[i] > x }) }
	tooClose := problem.Assumption(o.At, "it rounds as sluice does",
		"a draw of sample_from_datasets is so close to the border between two weights that TensorFlow's rounding may choose the other dataset")

	return o.derive(&Tensor{Column: scalarOf(tensor.Int64), Int: func(in Frame) int64 {
		pair := seed.Value(in)
		if pair.Rank() != 1 || pair.Len() != 2 {
			problem.Fail(o.At, "seed must have shape [2], not %v", pair.Shape())
		}
		const itemsToDraw = 64 // that take as long
		in.Effort.Items += itemsToDraw
		t, _ := random.Stateless(pair.IntAt(0), pair.IntAt(1)).Uniform(tensor.Float64, nil, 0, 1)
		u, _ := tensor.Item[float64](t)
		x := float64(u * total)
		if above(x-margin) != above(x+margin) {
			in.Effort.Doubt = tooClose
		}
		return int64(above(x))
	}}, seed)
}
