package tensor_test

import (
	"fmt"
	"log"

	"github.com/sluice/sluice/spec/tensor"
)

func ExampleNew() {
	t, err := tensor.New(tensor.Shape{2, 2}, []float32{1, 2, 3, 4})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t)
	fmt.Println(tensor.Items[float32](t.Row(1)))
	// Output:
	// float32[2,2]{1 2 3 4}
	// [3 4] <nil>
}

func ExampleFromBytes() {
	fmt.Println(tensor.FromBytes(tensor.Int16, tensor.Shape{2}, "\x01\x00\xff\xff"))
	// Output: int16[2]{1 -1} <nil>
}

func ExampleStack() {
	fmt.Println(tensor.Stack([]tensor.Tensor{tensor.Vector("a", "b"), tensor.Vector("c", "d")}))
	// Output: string[2,2]{"a" "b" "c" "d"} <nil>
}

func ExampleSome() {
	optional := tensor.Some(tensor.Scalar[int64](7), tensor.Scalar(tensor.Optional{}))
	fmt.Println(optional.HasValue(), optional)
	// Output: true some(7, variant{none})
}

func ExamplePartial() {
	p := tensor.Partial(-1, 3)
	fmt.Println(p, p.Matches(tensor.Shape{8, 3}), p.Matches(tensor.Shape{3}))
	// Output: [?,3] true false
}

func ExampleNewF16() {
	fmt.Println(tensor.NewF16(0.1).Float64(), tensor.NewBF16(0.1).Float64())
	// Output: 0.0999755859375 0.10009765625
}
