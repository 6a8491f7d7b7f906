package kernel

// An input is the cursor that a stage reads from. It is nil while it is not open.
type input struct{ cursor cursor }

func (in *input) isOpen() bool { return in.cursor != nil }

func (in *input) open(c *call, d *Dataset) { in.cursor = d.open(c) }

// opened returns the input i of d, open.
func opened(c *call, d *Dataset, i int) input { return input{d.inputs[i].open(c)} }

// release drops the input. A cursor that embeds its input gets this method from it.
func (in *input) release(c *call) {
	if in.isOpen() {
		in.cursor.release(c)
		in.cursor = nil
	}
}

// read drops the input if it has ended. One that is not open has ended.
func (in *input) read(c *call) (Element, error) {
	if !in.isOpen() {
		return Element{}, ErrEnd
	}
	c.work++
	e, err := in.cursor.next(c)
	if err == ErrEnd {
		in.release(c)
	}
	return e, err
}

// readAndKeep reads an open input, and leaves it open at its end.
func (in *input) readAndKeep(c *call) (Element, error) {
	c.work++
	return in.cursor.next(c)
}

// A runner is a cursor that can give a run of elements at once. That lets the
// processor overlap the cache misses of a large shuffle.
type runner interface {
	// run has the effect of k reads, for the k that it returns, which may be 0.
	// Their elements have the tuple t, and their numbers go into dst. It leaves
	// to next any read that would fail, or open or drop anything.
	run(c *call, t *tuple, dst []int64) (k int)
}

// maxRun is the most elements that may be asked for in one run.
const maxRun = 256

func (in *input) readRun(c *call, t *tuple, dst []int64) (k int) {
	if r, ok := in.cursor.(runner); ok {
		k = r.run(c, t, dst)
		c.work += int64(k)
	}
	return k
}

// A seeker is a cursor that can pass over elements in constant time.
type seeker interface {
	// seek has the effect of n reads, of which any may find the end.
	seek(n int64)
}

// pass discards elements until passed reaches n, and then sets it to 0. After a
// cancellation the next call carries on. After any other error it starts again.
func (in *input) pass(c *call, n int64, passed *int64) error {
	if source, ok := in.cursor.(seeker); ok {
		source.seek(max(n-*passed, 0))
		*passed = n
	}
	for ; *passed < n; *passed++ {
		if err := c.poll(); err != nil {
			return err
		}
		if _, err := in.read(c); err != nil {
			if !isCancellation(err) {
				*passed = 0
			}
			return err
		}
	}
	*passed = 0
	return nil
}

// transferInput carries a transfer on towards the source, or stops it here if the
// stored input is not open. A stage that opens its input anew before it is restored,
// as some do in TensorFlow, passes the dataset, and the others nil.
func (in *input) transferInput(c *call, k *codec, reopen *Dataset) {
	if !k.bool(in.isOpen()) {
		in.release(c)
		return
	}
	if k.reading && reopen != nil {
		in.open(c, reopen)
	}
	in.cursor.transfer(c, k)
}

// inputs are those of a stage that has several.
type inputs []input

// openAll opens the inputs of d, first to last.
func openAll(c *call, d *Dataset) inputs {
	all := make(inputs, len(d.inputs))
	for i := range all {
		all[i] = opened(c, d, i)
	}
	return all
}

func (all inputs) release(c *call) {
	for i := range all {
		all[i].release(c)
	}
}

func (all inputs) transferInputs(c *call, k *codec) {
	for i := range all {
		all[i].transferInput(c, k, nil)
	}
}

// noInput is embedded in the cursors of sources.
type noInput struct{}

func (noInput) release(*call) {}

// empty is the cursor of Take(0), Repeat(0) and Skip of a negative count.
type empty struct{ noInput }

func (empty) next(*call) (Element, error) { return Element{}, ErrEnd }
func (empty) transfer(*call, *codec)      {}

// emptyIf spells the structure of a stage that may be [empty].
func emptyIf(isEmpty bool) string {
	if isEmpty {
		return "empty"
	}
	return ""
}
