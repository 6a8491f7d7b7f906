// Package kernel is the engine behind the packages dataset and pipeline: the
// stages of TensorFlow's datasets, their iterators and their stored forms.
//
// Each stage is in one file, with its arguments, its checks and its cursor. The
// promises that users rely on are stated in package dataset.
package kernel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

const (
	// MaxStages is the most stages in a pipeline. A shared one counts each time
	// that it is used.
	MaxStages = 1000

	// MaxHeldBytes is the most memory that a pipeline's buffers may need.
	MaxHeldBytes = 2 << 30
)

var (
	// ErrEnd is how every stage reports its end. It is never wrapped.
	ErrEnd = status.Errorf(status.OutOfRange, "End of sequence")

	errHeld = status.Errorf(status.ResourceExhausted,
		"the pipeline's shuffle buffers, batches and caches would hold more than the limit of %d GiB", MaxHeldBytes>>30)
)

func invalid(format string, args ...any) error {
	return status.Errorf(status.InvalidArgument, format, args...)
}

// A Stage holds the arguments of one kind of dataset. [New] takes it over.
type Stage interface {
	// signature says what the stage is called, and points to its arguments.
	signature() signature
	// outline checks the arguments, and describes the stage's elements.
	outline(inputs []*Dataset) (outline, error)
	// open returns a cursor at the start of d. When a stage opens its input
	// shows in the seeds that are drawn, and so is exactly as in TensorFlow.
	open(c *call, d *Dataset) cursor
}

// A signature is what code that handles all stages alike needs to know of one.
type signature struct {
	op     spec.Op
	inputs int // how many it takes, or several

	// The arguments, in the order of the op's row, in which they are also stored.
	numbers []*int64
	flags   []*bool
	tensors *[]tensor.Tensor

	seeds     *Seeds // of its seed generator, if it has one
	caches    bool
	noop      bool   // see IsNoop
	function  bool   // it runs one, and so has no definition that could be stored
	structure string // what a checkpoint and its target must agree on; it is stored
	version   int64  // of the stored formats that brought the stage, if not the first
}

const several = -1

// name is the name that is stored in checkpoints and definitions.
func (s signature) name() string { return strings.TrimSuffix(string(s.op), "Dataset") }

// A Dataset is a stage and its inputs. Only its shared state ever changes.
type Dataset struct {
	stage  Stage
	inputs []*Dataset
	err    error
	outline

	shared    *Shared   // of this stage, if it has any
	reachable []*Shared // of the whole pipeline, in the order of their locks
	varies    bool      // some stage draws new seeds for each iterator
	stages    int

	ahead  *Ahead   // the thread that reads it, if any
	behind *Dataset // the same dataset without that thread
	strict bool     // a read fails if there is a doubt about its result
}

// New returns the dataset that applies s to the inputs. If that is a mistake,
// or one of the inputs is, the dataset carries the error.
func New(s Stage, inputs ...*Dataset) *Dataset { return NewSharing(nil, s, inputs...) }

// NewSharing is [New] for a stage that has its seed generator or its cache in
// common with others, as the rewritten forms of one Python dataset do. If shared
// is nil, the stage has its own.
func NewSharing(shared *Shared, s Stage, inputs ...*Dataset) *Dataset {
	d, sig := &Dataset{stage: s, inputs: slices.Clone(inputs), stages: 1}, s.signature()
	for _, in := range inputs {
		if err := in.Err(); err != nil {
			return &Dataset{err: err}
		}
		if d.stages += in.stages; d.stages > MaxStages {
			return &Dataset{err: invalid("the pipeline has more than the limit of %d stages", MaxStages)}
		}
		d.reachable, d.varies = append(d.reachable, in.reachable...), d.varies || in.varies
		d.strict = d.strict || in.strict
	}
	var err error
	if n := len(inputs); sig.inputs == several && n == 0 || sig.inputs != several && n != sig.inputs {
		err = invalid("a %s stage cannot have %d inputs", sig.name(), n)
	} else {
		d.outline, err = s.outline(inputs)
	}
	if err != nil {
		return &Dataset{err: err}
	}
	if sig.seeds != nil {
		sig.seeds.Resolve()
		d.varies = d.varies || sig.seeds.Fresh
	}
	if sig.seeds != nil || sig.caches {
		if d.shared = shared; shared == nil {
			d.shared = NewShared()
		}
		d.reachable = append(d.reachable, d.shared)
	}
	slices.SortFunc(d.reachable, func(a, b *Shared) int { return cmp.Compare(a.rank, b.rank) })
	d.reachable = slices.Compact(d.reachable)
	return d
}

// Failed returns a dataset that carries err.
func Failed(err error) *Dataset { return &Dataset{err: err} }

// Err returns the first mistake that was made in building d, if any.
func (d *Dataset) Err() error {
	if d == nil {
		return invalid("the dataset has no source")
	}
	return d.err
}

// Varies reports whether one iteration of d can differ from the next.
func (d *Dataset) Varies() bool { return d.varies }

// Parts returns the arguments of d's last stage, its inputs, and its seed
// generator or cache if it has one. Hold [Dataset.Lock] to look at the seeds.
func (d *Dataset) Parts() (Stage, []*Dataset, *Shared) { return d.stage, d.plainInputs(), d.shared }

func (d *Dataset) plainInputs() []*Dataset {
	inputs := make([]*Dataset, len(d.inputs))
	for i, in := range d.inputs {
		inputs[i] = in.plain()
	}
	return inputs
}

// Lock keeps restores from changing the seeds of d, until unlock is called.
func (d *Dataset) Lock() (unlock func()) {
	c := &call{shared: d.reachable}
	c.lockShared()
	return c.unlockShared
}

// all returns the datasets that make up d, each once and after its inputs.
func (d *Dataset) all() []*Dataset { return InputsFirst(d.plain(), (*Dataset).plainInputs) }

// InputsFirst returns root and all that it is made of, each once and after its inputs.
func InputsFirst[T comparable](root T, inputs func(T) []T) (all []T) {
	seen := make(map[T]bool)
	var visit func(T)
	visit = func(part T) {
		if !seen[part] {
			seen[part] = true
			for _, in := range inputs(part) {
				visit(in)
			}
			all = append(all, part)
		}
	}
	visit(root)
	return all
}

// spell writes the stages source first, with the inputs of one that has several
// in brackets before it.
func (d *Dataset) spell(separator string, stage func(signature) string) string {
	var inputs []string
	for _, in := range d.inputs {
		inputs = append(inputs, in.spell(separator, stage))
	}
	own := stage(d.stage.signature())
	switch len(inputs) {
	case 0:
		return own
	case 1:
		return inputs[0] + separator + own
	}
	return "[" + strings.Join(inputs, "; ") + "]" + separator + own
}

// String describes d in the manner of TensorFlow's debug strings.
func (d *Dataset) String() string {
	if err := d.Err(); err != nil {
		return "invalid dataset: " + err.Error()
	}
	defer d.Lock()()
	return d.spell(" | ", func(s signature) string {
		var args []string
		for _, n := range s.numbers {
			args = append(args, fmt.Sprint(*n))
		}
		return fmt.Sprintf("%sDatasetOp(%s)::Dataset", s.name(), strings.Join(args, ", "))
	})
}

// A Handle is the underlying type of the public Dataset. It lets the packages of
// impl convert between the two without exporting a way to.
type Handle struct{ dataset *Dataset }

// Handle returns a handle on d.
func (d *Dataset) Handle() *Handle { return &Handle{d} }

// Dataset returns the dataset, which is nil for a nil or zero handle.
func (h *Handle) Dataset() *Dataset {
	if h == nil {
		return nil
	}
	return h.dataset
}
