package optional_test

import (
	"fmt"
	"log"

	"github.com/sluice/sluice/impl/optional"
	"github.com/sluice/sluice/spec/tensor"
)

func Example() {
	a, err := optional.FromValue(tensor.Vector[int64](1, 2))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(optional.AddN(a, a, a))
	fmt.Println(optional.ZerosLike(a))
	fmt.Println(optional.Add(a, optional.None()))
	// Output:
	// some([3 6]) <nil>
	// some([0 0]) <nil>
	// none Cannot add optionals because one has a value and the other doesn't.
}

func ExampleGetValue() {
	o := tensor.Some(tensor.Vector[int64](1, 2))
	types := []tensor.DType{tensor.Int64}
	fmt.Println(optional.GetValue(o, types, []tensor.PartialShape{tensor.Partial(-1)}))
	fmt.Println(optional.GetValue(o, types, []tensor.PartialShape{tensor.Partial(3)}))
	// Output:
	// [[1 2]] <nil>
	// [] The given optional does not match the expected shape for component 0. Expected: [3]. Actual: [2].
}

func ExampleDebugString() {
	fmt.Println(optional.DebugString(optional.None()))
	fmt.Println(optional.DebugString(tensor.Some(tensor.Scalar[int32](7), tensor.Scalar("a"))))
	// Output:
	// OptionalVariant<None>
	// OptionalVariant<values: (int32{7}, string{"a"})>
}

func ExampleMarshal() {
	data, err := optional.Marshal(tensor.Scalar(tensor.Some(tensor.Scalar[int32](7))))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(data), "bytes")
	fmt.Println(optional.Unmarshal(data))
	// Output:
	// 47 bytes
	// variant{some(int32{7})} <nil>
}
