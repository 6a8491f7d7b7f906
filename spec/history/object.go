package history

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// The lines of a blocking object's history have plain integers for tensors.
type (
	objectBeginLine struct {
		Event    string `json:"event"`
		Format   int    `json:"format"`
		Name     string `json:"name,omitempty"`
		Object   string `json:"object"`
		Promises string `json:"promises,omitempty"`
		Source   string `json:"source,omitempty"`
	}
	objectCallLine struct {
		Event     string  `json:"event"`
		ID        spec.ID `json:"id"`
		Op        spec.Op `json:"op"`
		Inputs    []int64 `json:"inputs"`
		Cancelled bool    `json:"cancelled,omitzero"`
		Client    int     `json:"client,omitzero"`
	}
)

func decodeObjectBegin(line []byte, h *Header) error {
	var l objectBeginLine
	err := unmarshal(line, &l)
	if h.Object, h.Promises = l.Object, l.Promises; err == nil && l.Object == "" && l.Promises != "" {
		err = errors.New(`"promises" need an "object", such as "queue"`)
	}
	return err
}

// decodeObjectLine reads a call or a return that is not one of TensorFlow's, and
// reports whether it is an object's.
func decodeObjectLine(line []byte, e *Event) bool {
	var call objectCallLine
	var result returnLine[int64]
	switch {
	case e.Kind == Call && unmarshal(line, &call) == nil && call.Inputs != nil && !isTensorFlows(call.Op):
		c := &spec.Call{ID: call.ID, Op: call.Op, Inputs: scalars(call.Inputs)}
		*e = Event{Kind: Call, OfObject: true, ID: c.ID, Call: c, Cancelled: call.Cancelled, Client: call.Client}
	case e.Kind == Return && unmarshal(line, &result) == nil && len(result.Outputs) > 0 && (result.Code == "" || result.Code == "OK"):
		*e = Event{Kind: Return, OfObject: true, ID: result.ID, Result: spec.Result{Outputs: scalars(result.Outputs), Message: result.Message}}
	default:
		return false
	}
	return true
}

func isTensorFlows(op spec.Op) bool {
	_, err := spec.ParseOp(string(op))
	return err == nil
}

// explainObjectLine adds to an error in h, if that is an object's, what its lines must be.
func explainObjectLine(err error, calls *ledger) error {
	if e, ok := errors.AsType[*Error](err); ok && calls != nil && calls.object {
		e.Err = fmt.Errorf(`%w (in an object's history, each call needs "inputs", and they and "outputs" are arrays of integers)`, e.Err)
	}
	return err
}

func validateObjectCall(c *spec.Call) error {
	if c.Op == "" || isTensorFlows(c.Op) || c.On != 0 {
		return fmt.Errorf(`an object's call takes no "on", and needs an "op" that is not one of TensorFlow's, unlike %.60q`, c.Op)
	}
	if len(c.Attrs.OtherDatasets) > 0 {
		return errors.New(`an object's call takes no "other_datasets"`)
	}
	_, err := integers(c.Inputs)
	return err
}

// belongs checks that e is spelled for its kind of history.
func (e *Event) belongs(inObject bool) error {
	switch {
	case e.Kind == Return && inObject:
		if _, err := integers(e.Result.Outputs); err != nil {
			return err
		}
	case e.Kind == Call && inObject && !e.OfObject:
		return fmt.Errorf("%s is one of TensorFlow's ops, but this is the history of an object", e.Call.Op)
	case e.Kind == Call && e.OfObject && !inObject:
		return fmt.Errorf(`unknown op %.60q: the history of an ordinary queue begins with "format":2 and "object":"queue"`, e.Call.Op)
	case e.Kind == Return && e.OfObject:
		return errors.New(`each of "outputs" must be a JSON object, with "dtype" and "data"`)
	}
	return nil
}

func integers(tensors []tensor.Tensor) ([]int64, error) {
	all := make([]int64, len(tensors))
	for i, t := range tensors {
		var err error
		if all[i], err = tensor.Item[int64](t); err != nil {
			return nil, errors.New("an object's inputs and outputs must be integers")
		}
	}
	return all, nil
}

func scalars(integers []int64) (all []tensor.Tensor) {
	all = slices.Grow(all, len(integers))
	for _, n := range integers {
		all = append(all, tensor.Scalar(n))
	}
	return all
}
