package kernel

import "github.com/sluice/sluice/spec"

// This file lets other packages handle a stage by its row in the table of ops.

// blankStages has, for each op that makes a dataset, a function that returns its stage
// with no argument set. Each stage's file registers its own.
var blankStages = map[spec.Op]func() Stage{}

func register(blank func() Stage) { blankStages[blank().signature().op] = blank }

// FromCall returns the dataset that a call makes of the inputs.
func FromCall(call spec.Call, inputs ...*Dataset) *Dataset {
	stage := blankStages[call.Op]()
	sig := stage.signature()
	for _, a := range call.Op.Def().Attrs {
		switch field := a.Field.(type) {
		case spec.FieldOf[int64]:
			*sig.numbers[0], sig.numbers = *field(&call.Attrs), sig.numbers[1:]
		case spec.FieldOf[bool]:
			*sig.flags[0], sig.flags = *field(&call.Attrs), sig.flags[1:]
		}
	}
	if sig.tensors != nil {
		*sig.tensors = call.Inputs
	}
	return New(stage, inputs...)
}

// Plain returns a plain stage, given its integers in the order of its row.
func Plain(op spec.Op, numbers []int64) Stage {
	stage := blankStages[op]()
	for i, n := range stage.signature().numbers {
		*n = numbers[i]
	}
	return stage
}

// Arguments returns the op of a stage, and its integers and its flags in the order of the op's row.
func Arguments(stage Stage) (op spec.Op, numbers []int64, flags []bool) {
	sig := stage.signature()
	for _, n := range sig.numbers {
		numbers = append(numbers, *n)
	}
	for _, flag := range sig.flags {
		flags = append(flags, *flag)
	}
	return sig.op, numbers, flags
}

// IsNoop reports whether TensorFlow's rewrites remove a plain stage, because it
// passes every element on. They go by its first integer alone.
func IsNoop(stage Stage) bool { return stage.signature().noop }

// Differs returns how TensorFlow's kernel for a stage goes wrong where sluice's does
// not, or "" if the two give the same elements. docs/differences.md lists these cases.
func Differs(stage Stage) string {
	if s, ok := stage.(interface{ differs() string }); ok {
		return s.differs()
	}
	return ""
}
