package workload

import (
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// counters is the theme of ObtainNext. Lists are never empty and counters never
// below -1, on which TensorFlow crashes.
type counters struct {
	*generator
	all  []spec.ID
	list tensor.Tensor
}

func (t *counters) open() {
	for range pick(t, 1, 1, 1, 2) {
		start := pick[int64](t, 0, -1, 1, 7, 1<<40+1)
		t.all = append(t.all, t.do(spec.Call{Op: spec.Variable, Inputs: []tensor.Tensor{tensor.Scalar(start)}}))
	}
	t.newList()
	t.offer(spec.ObtainNext, move{often: 4}, func(c *spec.Call) {
		if c.On = pick(t, t.all...); t.oneIn(6) {
			t.newList() // shows whether the stored value is the reduced one
		}
		c.Inputs = []tensor.Tensor{t.list}
	})
	t.offer(spec.ReadVariable, move{}, func(c *spec.Call) { c.On = pick(t, t.all...) })
}

func (t *counters) newList() {
	shape := pick(t, tensor.Shape{3}, tensor.Shape{5}, tensor.Shape{2}, tensor.Shape{7}, tensor.Shape{2, 2}, tensor.Shape{1}, tensor.Shape{})
	t.list = t.counting(tensor.String, shape, 0)
}

func (t *counters) end() {
	for _, on := range t.all {
		t.do(spec.Call{Op: spec.ReadVariable, On: on})
	}
}
