package kernel

import (
	"slices"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// Zip gives the components of one element of each input, side by side.
type Zip struct{}

func init() { register(func() Stage { return Zip{} }) }

func (Zip) signature() signature { return signature{op: spec.ZipDataset, inputs: several, version: 2} }

// maxZipped is the most components that a zip may have.
const maxZipped = 1 << 16

func (Zip) outline(inputs []*Dataset) (outline, error) {
	o := outline{cardinality: Infinite, elements: endless, kept: elementBytes + tensorBytes}
	anyUnknown := false
	for _, in := range inputs {
		if len(o.columns)+len(in.columns) > maxZipped {
			return o, invalid("a zip has more than the limit of %d components", maxZipped)
		}
		o.columns = append(o.columns, in.columns...)
		o.elements, o.items, o.kept, o.held = min(o.elements, in.elements), o.items+in.items, o.kept+in.kept, o.held+in.held
		anyUnknown = anyUnknown || in.cardinality == Unknown
		if in.isCounted() && (o.cardinality == Infinite || in.cardinality < o.cardinality) {
			o.cardinality = in.cardinality
		}
	}
	if anyUnknown {
		o.cardinality = Unknown
	}
	return o, nil
}

func (Zip) open(c *call, d *Dataset) cursor { return &zipper{inputs: openAll(c, d), dataset: d} }

type zipper struct {
	inputs
	dataset *Dataset
	latest  Element

	// The present read, which only a cancellation interrupts.
	visited int       // inputs
	parts   []Element // what they gave, up to the first that did not
	failure error     // of that one
}

// next reads every input even after one has ended or failed, as TensorFlow does
// to keep them in step and to complete their caches.
func (s *zipper) next(c *call) (Element, error) {
	for ; s.visited < len(s.inputs); s.visited++ {
		switch e, err := s.inputs[s.visited].read(c); {
		case err != nil && isCancellation(err):
			return Element{}, err
		case s.failure != nil:
		case err != nil:
			s.failure = err
		default:
			s.parts = append(s.parts, e)
		}
	}
	parts, failure := s.parts, s.failure
	s.visited, s.parts, s.failure = 0, parts[:0], nil
	if failure == nil {
		var ok bool
		if s.latest, ok = s.latest.rejoin(parts); !ok {
			s.latest = Join(slices.Clone(parts))
		}
		return s.latest, nil
	}
	if slices.ContainsFunc(s.inputs, func(in input) bool { return !in.isOpen() }) {
		s.release(c)
	}
	return Element{}, failure
}

func (s *zipper) transfer(c *call, k *codec) {
	s.visited = int(k.count(int64(s.visited), int64(len(s.inputs))))
	s.parts = list(k, s.parts, int64(s.visited), func(i int, e Element) Element { return k.element(s.dataset.inputs[i], e) })
	if s.failure != nil {
		k.bytes([]byte(status.CodeOf(s.failure).String()))
		k.bytes([]byte(s.failure.Error()))
	} else if len(s.parts) < s.visited { // only in what is being read
		code, _ := status.ParseCode(string(k.bytes(nil)))
		switch message := string(k.bytes(nil)); code {
		case status.OutOfRange:
			s.failure = ErrEnd
		case status.InvalidArgument, status.ResourceExhausted:
			s.failure = &status.Error{Code: code, Message: spec.Printable(message)}
		default:
			k.fail("a zip holds an error that no read gives")
		}
	}
	s.transferInputs(c, k)
}
