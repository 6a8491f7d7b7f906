package script

import (
	"cmp"
	"iter"
	"reflect"
	"slices"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// Shrink returns a script that is no larger than s and still fails. It leaves
// out steps and stages of pipelines, lowers sizes and counts, and takes bursts
// apart, until none of that helps or over reports true. It brings in no op that s lacks.
//
// The last script for which fails returned true is the one returned.
func Shrink(s Script, fails func(Script) bool, over func() bool) Script {
	try := func(candidates iter.Seq[Script]) bool {
		for c := range candidates {
			if over() {
				return false
			} else if c = c.pruned(); len(c.Bursts) > 0 && c.safe() && fails(c) {
				s = c
				return true
			}
		}
		return false
	}
	run := len(s.Steps()) / 2
	// Cheap and drastic first. The last four get out of local minima: an enqueue can often go
	// only with its dequeue, with a place in the queue, with all the steps around it, or with other seeds.
	for try(s.cuts(&run)) || try(s.edits()) || try(s.then(s.singleCuts)) || try(s.then(s.edits())) || try(s.everyCut) || try(s.then(s.reseeded)) {
	}
	if r := s.renumbered(); !reflect.DeepEqual(r, s) && fails(r) {
		return r
	}
	return s
}

// cuts yields s without a run of its steps: long runs first, and from the end. It
// starts near the length that it last tried, as longer runs seldom go after that.
func (s Script) cuts(run *int) iter.Seq[Script] {
	return func(yield func(Script) bool) {
		n := len(s.Steps())
		for *run = min(n/2, max(2**run, 8)); *run > 0; *run /= 2 {
			for end := n; end > 0; end -= *run {
				if !yield(s.without(end-*run, end)) {
					return
				}
			}
		}
	}
}

// short is the most steps for which it pays to try every pair of changes.
const short = 20

// everyCut yields a short script without each run of three steps or more, the longest first.
func (s Script) everyCut(yield func(Script) bool) {
	n := len(s.Steps())
	for run := n - 1; run >= 3 && n <= short; run-- {
		for end := n; end >= run; end-- {
			if !yield(s.without(end-run, end)) {
				return
			}
		}
	}
}

func (s Script) singleCuts(yield func(Script) bool) {
	for i := len(s.Steps()) - 1; i >= 0 && yield(s.without(i, i+1)); i-- {
	}
}

// then yields each change of s with one more step left out. There are many such
// pairs, so it yields none for a long script.
func (s Script) then(changes iter.Seq[Script]) iter.Seq[Script] {
	return func(yield func(Script) bool) {
		if len(s.Steps()) > short {
			return
		}
		for changed := range changes {
			for c := range changed.singleCuts {
				if !yield(c) {
					return
				}
			}
		}
	}
}

// reseeded yields s with some other seeds, if it has any: whole, and without each
// Enqueue in turn, so that the dequeue of that element can go too.
func (s Script) reseeded(yield func(Script) bool) {
	seeded := func(step Step) bool { return step.Call.Attrs.Seed != 0 || step.Call.Attrs.Seed2 != 0 }
	for seed := int64(1); seed <= 8 && slices.ContainsFunc(s.Steps(), seeded); seed++ {
		other := s.mapped(func(step *Step) bool {
			if seeded(*step) {
				step.Call.Attrs.Seed, step.Call.Attrs.Seed2 = 1, seed
			}
			return true
		})
		if !yield(other) {
			return
		}
		for i, step := range other.Steps() {
			if step.Call.Op == spec.QueueEnqueue && !yield(other.without(i, i+1)) {
				return
			}
		}
	}
}

// edits yields s with one thing made simpler.
func (s Script) edits() iter.Seq[Script] {
	var all []Script
	for i, burst := range s.Bursts {
		with := func(bursts ...Burst) Script {
			c := s
			c.Bursts = slices.Concat(s.Bursts[:i], bursts, s.Bursts[i+1:])
			return c
		}
		for j, step := range burst {
			if len(burst) > 1 {
				rest := slices.Concat(burst[:j], burst[j+1:])
				all = append(all, with(Burst{step}, rest), with(rest, Burst{step}))
			}
			for _, simpler := range step.simpler() {
				if step.Call.Op != object.New || s.fits(object.Integers(simpler.Call.Inputs)[0]) {
					all = append(all, with(slices.Concat(burst[:j], Burst{simpler}, burst[j+1:])))
				}
			}
			if step.Timeout > 0 && (s.Object == nil || s.Object.Op(step.Call.Op).GivesUp != blocking.AtDeadline) { // a plain cancel is simpler
				plain, cancel := step, Step{Client: len(burst) + step.Client + 1, Cancel: step.Call.ID}
				plain.Timeout = 0
				all = append(all, with(slices.Concat(burst[:j], Burst{plain}, burst[j+1:], Burst{cancel})))
			}
			if older := s.standIn(step.Call); older != 0 {
				all = append(all, s.bypassing(step.Call.ID, older))
			}
		}
	}
	return slices.Values(all)
}

// simpler returns the step with one argument lowered, in each possible way.
func (s Step) simpler() []Step {
	var all []Step
	c := s
	keep := func() {
		if inRange(c.Call) || !inRange(s.Call) {
			all = append(all, c)
		}
		c = s
	}
	for _, a := range s.Call.Op.Def().Attrs {
		for _, value := range lower(a, a.Number(&s.Call.Attrs)) {
			a.SetNumber(&c.Call.Attrs, value)
			keep()
		}
	}
	if s.Cancelled {
		c.Cancelled = false
		keep()
	}
	if s.After > 0 {
		c.After = 0
		keep()
	}
	if s.Timeout > 0 {
		c.Timeout = 0
		keep()
	}
	if s.Cancel < -1 {
		c.Cancel = -1
		keep()
	}
	switch inputs := s.Call.Inputs; s.Call.Op {
	case object.New:
		size := object.Integers(inputs)[0]
		for _, smaller := range append(object.DefaultSizes(), size/2, size-1) {
			if c.Call.Inputs = object.Scalars(smaller); 0 <= smaller && smaller < size {
				keep()
			}
		}
	case spec.QueueEnqueueMany, spec.TensorSliceDataset, spec.ObtainNext:
		for _, first := range []bool{false, true} {
			if c.Call.Inputs = withoutRow(inputs, first); c.Call.Inputs != nil {
				keep()
			}
		}
	case spec.AddN, spec.OptionalFromValue:
		for i := 0; i < len(inputs) && len(inputs) > 1; i++ {
			c.Call.Inputs = slices.Concat(inputs[:i], inputs[i+1:])
			keep()
		}
	}
	return all
}

// lower returns the simpler values to try for an attribute. A size goes down to 1,
// or to 0 if its range starts there.
func lower(a spec.Attr, value int64) []int64 {
	switch {
	case a.Size && value > 2:
		return []int64{1, value - 1}
	case a.Size && value == 2, value == 1 && (a.IsFlag() || a.Below != ""):
		return []int64{value - 1}
	}
	return nil
}

// inRange reports whether each attribute of c is below the one that bounds it.
func inRange(c spec.Call) bool {
	def := c.Op.Def()
	return !slices.ContainsFunc(def.Attrs, func(a spec.Attr) bool {
		return a.Below != "" && a.Number(&c.Attrs) >= def.Attr(a.Below).Number(&c.Attrs)
	})
}

// withoutRow returns a batch without its first or last row, or nil if that would
// leave none.
func withoutRow(batch []tensor.Tensor, first bool) []tensor.Tensor {
	var shorter []tensor.Tensor
	for _, t := range batch {
		if t.Rank() == 0 || t.Dim(0) < 2 {
			return nil
		}
		rows := make([]tensor.Tensor, t.Dim(0)-1)
		for i := range rows {
			if rows[i] = t.Row(i); first {
				rows[i] = t.Row(i + 1)
			}
		}
		stacked, err := tensor.Stack(rows)
		if err != nil {
			return nil
		}
		shorter = append(shorter, stacked)
	}
	return shorter
}

// standIn returns an earlier call whose resource might serve in place of c's: a
// stage's input, or the first resource of the same kind. It is 0 if there is none.
func (s Script) standIn(c spec.Call) spec.ID {
	switch kind := c.Op.Makes(); kind {
	case "":
		return 0
	case spec.Dataset:
		return c.On
	default:
		steps := s.Steps()
		first := steps[slices.IndexFunc(steps, func(step Step) bool { return step.Call.Op.Makes() == kind })]
		if first.Call.ID == c.ID {
			return 0
		}
		return first.Call.ID
	}
}

// bypassing returns s without call id, whose users get the resource of another.
func (s Script) bypassing(id, other spec.ID) Script {
	return s.mapped(func(step *Step) bool {
		Rename(&step.Call, func(use spec.ID) spec.ID {
			if use == id {
				return other
			}
			return use
		})
		return step.Call.ID != id
	})
}

// without returns s without the steps from index start up to end.
func (s Script) without(start, end int) Script {
	i := -1
	return s.mapped(func(*Step) bool { i++; return i < start || i >= end })
}

// pruned returns s without the steps that name a call which it no longer has.
func (s Script) pruned() Script {
	has := map[spec.ID]bool{0: true}
	s = s.mapped(func(step *Step) bool {
		has[step.Call.ID] = !slices.ContainsFunc(Needs(step.Call), func(id spec.ID) bool { return !has[id] })
		return has[step.Call.ID]
	})
	return s.mapped(func(step *Step) bool { return step.Cancel < 0 || has[step.Cancel] })
}

// renumbered returns s with its calls, and the clients of each burst, numbered from 1.
func (s Script) renumbered() Script {
	ids := map[spec.ID]spec.ID{}
	var clients []int // for each step
	for _, burst := range s.Bursts {
		numbers := map[int]int{}
		for _, step := range burst {
			if step.Cancel == 0 {
				ids[step.Call.ID] = spec.ID(len(ids) + 1)
			}
			numbers[step.Client] = cmp.Or(numbers[step.Client], len(numbers)+1)
			clients = append(clients, numbers[step.Client])
		}
	}
	return s.mapped(func(step *Step) bool {
		step.Client, clients = clients[0], clients[1:]
		step.Call.ID = ids[step.Call.ID]
		if step.Cancel > 0 {
			step.Cancel = ids[step.Cancel]
		}
		Rename(&step.Call, func(id spec.ID) spec.ID { return ids[id] })
		return true
	})
}

// mapped returns a copy of s with the steps that edit keeps, as it leaves them.
func (s Script) mapped(edit func(*Step) (keep bool)) Script {
	bursts := s.Bursts
	s.Bursts = nil
	for _, burst := range bursts {
		var kept Burst
		for _, step := range burst {
			if edit(&step) {
				kept = append(kept, step)
			}
		}
		if kept != nil {
			s.Bursts = append(s.Bursts, kept)
		}
	}
	return s
}

// safe reports whether s avoids the traps that editing a pipeline can set: a
// shuffle of all of an endless input, an endless selector, an unbatch of what
// is no batch, and a restore into another pipeline. TensorFlow hangs or crashes
// on the first three, and does not always refuse the last.
func (s Script) safe() bool {
	type pipeline struct {
		stage  spec.Call // without its IDs and seeds
		inputs []*pipeline
	}
	behind := map[spec.ID]*pipeline{} // each dataset, iterator and checkpoint
	datasets := map[spec.ID]Dataset{}
	for _, step := range s.Steps() {
		c, a := step.Call, step.Call.Attrs
		shufflesAll := (c.Op == spec.ShuffleDataset || c.Op == spec.ShuffleAndRepeatDataset) && a.BufferSize == -2
		switch input := datasets[c.On]; {
		case input.Endless && (shufflesAll || c.Op == spec.DirectedInterleaveDataset):
			return false
		case c.Op == spec.UnbatchDataset && input.LeastRank < 1:
			return false
		case c.Op == spec.DeserializeIterator && !reflect.DeepEqual(behind[c.On], behind[a.Checkpoint]):
			return false
		}
		behind[c.ID] = behind[c.On]
		if c.Op.Makes() == spec.Dataset {
			a.Seed, a.Seed2, a.OtherDatasets = 0, 0, nil
			p := &pipeline{stage: spec.Call{Op: c.Op, Attrs: a, Inputs: c.Inputs}}
			for _, id := range Needs(c) {
				p.inputs = append(p.inputs, behind[id])
			}
			behind[c.ID], datasets[c.ID] = p, DatasetOf(c, datasets)
		}
	}
	return true
}
