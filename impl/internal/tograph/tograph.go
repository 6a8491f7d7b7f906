// Package tograph writes kernels as the GraphDef that TensorFlow's DatasetFromGraph reads.
package tograph

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/wire"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// Marshal returns the graph of d, as it is before it has been read.
func Marshal(d *kernel.Dataset) ([]byte, error) {
	if err := d.Err(); err != nil {
		return nil, err
	}
	defer d.Lock()()
	w := &writer{written: make(map[*kernel.Dataset]string), named: make(map[string]string), owners: make(map[*kernel.Shared]string)}
	// The stages are kernels already, so TensorFlow must not fuse or remove any.
	last := w.stage(d, "OptionsDataset", attrs{"serialized_options": {Kind: wire.StringAttr, Bytes: wire.OptionsWithoutRewrites()}}, w.dataset(d))
	w.nodes = append(w.nodes, &wire.Node{Name: "dataset", Op: "_Retval", Inputs: []string{last}, Attrs: attrs{
		"T": {Kind: wire.TypeAttr, Int: wire.VariantType}, "index": integer(0),
	}})
	if w.err != nil {
		return nil, status.Errorf(status.InvalidArgument, "cannot write the graph: %w", w.err)
	}
	graph := wire.MarshalNodes(w.nodes)
	if len(graph) > wire.MaxGraphBytes {
		return nil, status.Errorf(status.ResourceExhausted, "the graph is larger than the limit of %d GiB", wire.MaxGraphBytes>>30)
	}
	return graph, nil
}

type attrs = map[string]wire.Attr

// A writer gives each stage one node, however often it is used. That is how the uses
// share a seed generator or a cache in TensorFlow.
type writer struct {
	nodes   []*wire.Node
	written map[*kernel.Dataset]string
	named   map[string]string         // nodes, by all that they consist of
	owners  map[*kernel.Shared]string // the node of each seed generator and cache
	err     error
}

// node returns the name of the node with the given parts, which is new if no earlier one has them.
func (w *writer) node(op string, a attrs, inputs ...string) string {
	n := &wire.Node{Op: op, Inputs: inputs, Attrs: a}
	key := string(wire.MarshalNodes([]*wire.Node{n}))
	if w.named[key] == "" {
		w.named[key] = w.add(n)
	}
	return w.named[key]
}

func (w *writer) add(n *wire.Node) string {
	n.Name = fmt.Sprintf("%s/_%d", n.Op, len(w.nodes))
	w.nodes = append(w.nodes, n)
	return n.Name
}

func (w *writer) constant(t tensor.Tensor) string {
	value, err := wire.Marshal(t)
	w.err = cmp.Or(w.err, err)
	return w.node("Const", attrs{"dtype": {Kind: wire.TypeAttr, Int: int64(t.DType())}, "value": {Kind: wire.TensorAttr, Bytes: value}})
}

func integer(n int) wire.Attr { return wire.Attr{Kind: wire.IntAttr, Int: int64(n)} }

func flag(on bool) wire.Attr { return wire.Attr{Kind: wire.BoolAttr, Int: kernel.Bit(on)} }

// stage returns the node of an op that gives the elements of d.
func (w *writer) stage(d *kernel.Dataset, op string, a attrs, inputs ...string) string {
	types, shapes := wire.Attr{Kind: wire.ListAttr}, wire.Attr{Kind: wire.ListAttr}
	for _, c := range d.Columns() {
		types.Types, shapes.Shapes = append(types.Types, int64(c.DType)), append(shapes.Shapes, c.Shape)
	}
	if a["output_shapes"] = shapes; op == "TensorSliceDataset" {
		a["Toutput_types"] = types
	} else {
		a["output_types"] = types
	}
	return w.node(op, a, inputs...)
}

// sharing is stage for an op whose last input is the handle of a seed generator or a
// cache. The handle is a dummy, so the op makes its own.
func (w *writer) sharing(d *kernel.Dataset, op string, a attrs, inputs ...string) string {
	_, _, shared := d.Parts()
	owner, known := w.owners[shared]
	handle, _, _ := strings.Cut(owner, " ")
	if dummy := "DummySeedGenerator"; !known {
		if op == "CacheDatasetV2" {
			dummy = "DummyMemoryCache"
		}
		handle = w.add(&wire.Node{Op: dummy})
	}
	name := w.stage(d, op, a, append(inputs, handle)...)
	if w.owners[shared] = handle + " " + name; known && w.owners[shared] != owner && d.Varies() {
		w.err = cmp.Or(w.err, errors.New("two stages that differ share a seed generator or a cache, which a graph cannot say"))
	}
	return name
}

func (w *writer) dataset(d *kernel.Dataset) string {
	if w.written[d] == "" {
		w.written[d] = w.write(d)
	}
	return w.written[d]
}

func (w *writer) write(d *kernel.Dataset) string {
	stage, inputs, shared := d.Parts()
	var in []string
	for _, input := range inputs {
		in = append(in, w.dataset(input))
	}
	if how := kernel.Differs(stage); how != "" {
		w.err = cmp.Or(w.err, errors.New(how))
	}
	op, numbers, flags := kernel.Arguments(stage)
	def, a := op.Def(), attrs{}
	if def.Op == "" {
		w.err = cmp.Or(w.err, errors.New("the pipeline runs a function, which sluice cannot write as a graph"))
		return "function"
	}
	for _, n := range numbers {
		in = append(in, w.constant(tensor.Scalar(n)))
	}
	for _, attr := range def.Attrs {
		switch {
		case !attr.IsFlag():
			continue
		case attr.GraphInput:
			in = append(in, w.constant(tensor.Scalar(flags[0])))
		default:
			a[attr.Name] = flag(flags[0])
		}
		flags = flags[1:]
	}
	switch s := stage.(type) {
	case *kernel.Slices:
		for _, t := range s.Components {
			in = append(in, w.constant(t))
		}
	case kernel.Cache:
		in = append(in, w.constant(tensor.Scalar(""))) // the name of its file
	case kernel.Zip:
		a["N"] = integer(len(in))
	case *kernel.DirectedInterleave:
		a["N"] = integer(len(in) - 1)
	}
	if shared != nil {
		return w.sharing(d, def.GraphName(), a, in...)
	}
	return w.stage(d, def.GraphName(), a, in...)
}
