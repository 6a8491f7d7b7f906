package random_test

import (
	"fmt"
	"log"
	"slices"
	"testing"

	"github.com/sluice/sluice/impl/random"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// The tests of package pipeline compare every op with TensorFlow's recordings.

func Example() {
	g := random.New(26681, 606) // tf.random.set_seed(26681), and seed=606
	for range 2 {
		t, err := g.Uniform(tensor.Float32, tensor.Shape{6}, 0, 1)
		if err != nil {
			log.Fatal(err)
		}
		items, _ := tensor.Items[float32](t)
		fmt.Println(items[:3])
	}
	// Output:
	// [0.6521425 0.8568119 0.27137697]
	// [0.73449504 0.48358917 0.41782665]
}

func TestARefusedCallHasNoEffect(t *testing.T) {
	g, one := random.New(1, 2), tensor.Shape{1}
	code := func(_ tensor.Tensor, err error) status.Code { return status.CodeOf(err) }
	got := []status.Code{
		code(g.Uniform(tensor.Int32, one, 0, 1)),
		code(g.Normal(tensor.String, one, 0, 1)),
		code(g.Normal(tensor.Float32, tensor.Shape{-1}, 0, 1)),
		code(g.UniformInt(tensor.Float32, one, 0, 1)),
		code(g.UniformInt(tensor.Int32, one, 0, 1<<31)),
		code(g.UniformInt(tensor.Int64, one, 3, 3)),
		code(g.Bits(tensor.Int8, one)),
		code(g.Bits(tensor.Int64, tensor.Shape{random.MaxItems + 1})),
	}
	want := append(slices.Repeat([]status.Code{status.InvalidArgument}, 7), status.ResourceExhausted)
	if !slices.Equal(got, want) || *g != *random.New(1, 2) {
		t.Errorf("got %v, want %v and an unmoved generator", got, want)
	}
}
