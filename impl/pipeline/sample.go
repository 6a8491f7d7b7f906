package pipeline

import (
	"math"
	"slices"
	"sort"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/random"
	"github.com/sluice/sluice/spec/tensor"
)

// sample is sample_from_datasets. Each pair of a RandomDataset's samples seeds
// one stateless multinomial draw, which selects the input.
func (c *call) sample() *node {
	c.bind("datasets weights seed stop_on_empty_dataset rerandomize_each_iteration")
	inputs := c.datasets()
	inputs, logits := c.logits(inputs)
	if len(inputs) == 1 {
		return inputs[0]
	}

	// TensorFlow works in float64 from here on, relative to the largest logit.
	largest, total, margin := slices.Max(logits), 0.0, 0.0
	bounds := make([]float64, len(logits))
	for i, logit := range logits {
		weight := math.Exp(logit - largest)
		total += weight
		bounds[i] = total
		// Its own logarithm of a weight can be one float32 off.
		if logit != largest && weight > 0 {
			margin += weight * (math.Abs(logit) + math.Abs(largest)) / (1 << 22)
		}
	}
	tooClose := noteAt(c.at, "a draw of sample_from_datasets is so close to the border between two weights that TensorFlow's rounding may choose the other dataset")

	pairs := c.add(&node{
		layout: numberLayout.reshaped(func([]int) []int { return []int{-1} }),
		stage:  fixed(func() kernel.Stage { return &kernel.Batch{Size: 2} }),
	}, c.randomNumbers())
	selector := c.add(&node{layout: numberLayout, stage: func(in *compiler) (kernel.Stage, error) {
		return &kernel.Map{Columns: numberLayout.columns(), Cost: 16, Apply: func(e kernel.Element) (kernel.Element, error) {
			pair := e.Component(0)
			t, _ := random.Stateless(kernel.IntAt(pair, 0), kernel.IntAt(pair, 1)).Uniform(tensor.Float64, nil, 0, 1)
			u, _ := tensor.Item[float64](t)
			above := func(x float64) int { return sort.Search(len(bounds)-1, func(i int) bool { return bounds[i] > x }) }
			x := float64(u * total)
			if above(x-margin) != above(x+margin) {
				in.note(tooClose)
			}
			return kernel.Number(int64(above(x))), nil
		}}, nil
	}}, pairs)
	return c.directed(selector, inputs, c.bool("stop_on_empty_dataset", false))
}

// logits returns the inputs that Python keeps, and the logarithms of their weights.
func (c *call) logits(inputs []*node) (kept []*node, logits []float64) {
	if !c.given("weights") {
		return inputs, make([]float64, len(inputs))
	}
	at, given := c.named["weights"].at, c.get("weights")
	if _, ok := given.(*node); ok {
		giveUp(at, "sluice does not take the weights from a dataset")
	}
	t := c.convert(at, given, 0).constant
	weights, err := tensor.Items[float64](t)
	round := func(x float64) float64 { return x }
	if singles, notSingle := tensor.Items[float32](t); notSingle == nil {
		round, err = func(x float64) float64 { return float64(float32(x)) }, nil
		for _, w := range singles {
			weights = append(weights, float64(w))
		}
	}
	if err != nil || t.Rank() != 1 || len(weights) != len(inputs) {
		fail(at, "weights: want one float for each of the %d datasets", len(inputs))
	}
	e, isTensor := given.(*expr)
	for i, w := range weights {
		if !(w >= 0) || math.IsInf(w, 0) {
			giveUp(at, "sluice does not take the weight %v", w)
		}
		if w > 0 || isTensor && !e.numpy {
			kept, logits = append(kept, inputs[i]), append(logits, round(math.Log(w)))
		}
	}
	if !slices.ContainsFunc(weights, func(w float64) bool { return w > 0 }) {
		if len(kept) > 0 {
			fail(at, "weights: all are 0")
		}
		return []*node{c.taken(inputs[0], count{})}, nil
	}
	return kept, logits
}
