package problem

// Limits on the work of building one pipeline.
const (
	MaxSteps  = 1 << 23 // expressions, statements, nodes and items of lists
	MaxMemory = 1 << 29 // bytes of lists, strings and tensors, counted as they are made
	MaxDepth  = 5000    // expressions, calls and nodes inside each other

	// BytesPerValue is what a small value counts for.
	BytesPerValue = 64
)

// A Budget counts that work, and calls [Fail] at a limit. The zero value is unspent.
type Budget struct {
	steps, memory int64
	depth         int
}

// Step counts n steps.
func (b *Budget) Step(at Place, n int64) {
	if b.steps += min(n, MaxSteps+1); b.steps > MaxSteps {
		Fail(at, "building the pipeline takes more than the limit of %d steps", MaxSteps)
	}
}

// Allocate counts memory before it is spent.
func (b *Budget) Allocate(at Place, items, bytesEach int64) {
	if b.memory += min(items, MaxMemory+1) * bytesEach; b.memory > MaxMemory {
		Fail(at, "the values that are computed take more than the limit of %d MiB", MaxMemory>>20)
	}
}

// AllocateTensor is [Budget.Allocate] for a tensor with these sizes.
func (b *Budget) AllocateTensor(at Place, dims []int) {
	items := int64(1)
	for _, n := range dims {
		items = min(items*min(int64(max(n, 0)), MaxMemory), MaxMemory)
	}
	b.Allocate(at, items, 8)
}

// Descend counts a step, and one level until the function that it returns is called.
func (b *Budget) Descend(at Place) (ascend func()) {
	if b.Step(at, 1); b.depth == MaxDepth {
		Fail(at, "expressions and calls are nested deeper than the limit of %d", MaxDepth)
	}
	b.depth++
	return b.ascend
}

func (b *Budget) ascend() { b.depth-- }

// Attempt is like [Try], for code that may never run. So it also catches a [Fail],
// unless the limit on steps or on memory has been passed.
func (b *Budget) Attempt(f func()) *Reason {
	stopped := attempt(f)
	if stopped == nil {
		return nil
	} else if b.steps > MaxSteps || b.memory > MaxMemory {
		panic(stopped)
	}
	return &stopped.Reason
}
