package kernel

import "github.com/sluice/sluice/spec"

// This file lets other packages handle a stage by its row in the table of ops.

// Plain returns a plain stage, given its integers in the order of its row.
func Plain(op spec.Op, numbers []int64) Stage {
	var call spec.Call
	for i, a := range op.Def().Attrs {
		a.SetNumber(&call.Attrs, numbers[i])
	}
	return stageOf[op](call)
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
