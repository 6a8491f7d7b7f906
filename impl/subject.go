package impl

import (
	"context"

	"github.com/sluice/sluice/impl/counter"
	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/tensorqueue"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

var _ spec.Subject = (*Resources)(nil)

// A resource is what one call made. It has the one field set that its kind names.
type resource struct {
	kind       spec.Resource
	queue      *tensorqueue.Queue
	dataset    *kernel.Dataset
	iterator   *kernel.Iterator
	checkpoint []byte
	counter    *counter.Counter
}

// Do runs one call of any op, and makes r a [spec.Subject]. What a call makes
// goes by that call's ID for as long as r lives.
//
// Do reports what TensorFlow would, so a failed call has no outputs. The
// typed packages also hand back partial batches and counts.
func (r *Resources) Do(ctx context.Context, call spec.Call) spec.Result {
	if ctx.Err() != nil {
		return spec.Result{Code: status.Cancelled}
	}
	return spec.ResultOf(r.run(ctx, call))
}

func (r *Resources) run(ctx context.Context, call spec.Call) (outputs []tensor.Tensor, err error) {
	var on, saved resource
	if kind := call.Op.On(); kind != "" {
		on, err = r.find(call.Op, kind, call.On)
	}
	if err == nil && call.Op == spec.DeserializeIterator {
		saved, err = r.find(call.Op, spec.Checkpoint, call.Attrs.Checkpoint)
	}
	switch {
	case err != nil:
		return nil, err
	case call.Op == spec.QueueDequeueUpTo && r.dialect == spec.TF0:
		return on.queue.DequeueUpTo(ctx, 0) // UNIMPLEMENTED, ahead of any check of its arguments
	case len(call.Inputs) > 0 && !call.Op.TakesInputs():
		return nil, invalid("%s takes no inputs, but has %d", call.Op, len(call.Inputs))
	case call.Op.Makes() != "":
		return nil, r.make(call, on)
	case on.kind == spec.Queue:
		return useQueue(ctx, call, on.queue)
	}
	return useData(ctx, call, on, saved)
}

// find returns what call id made, which op needs to be of the given kind.
func (r *Resources) find(op spec.Op, kind spec.Resource, id spec.ID) (resource, error) {
	made, _ := r.made.Load(id)
	found, ok := made.(resource)
	switch {
	case !ok:
		return found, status.Errorf(status.NotFound, "%s needs a %s, but call %d made nothing", op, kind, id)
	case found.kind != kind:
		return found, invalid("%s needs a %s, but call %d made a %s", op, kind, id, found.kind)
	}
	return found, nil
}

// make runs a call that makes a resource, and keeps that.
func (r *Resources) make(call spec.Call, on resource) (err error) {
	made := resource{kind: call.Op.Makes()}
	switch made.kind {
	case spec.Queue:
		if made.queue, err = r.makeQueue(call); err == nil {
			r.queues.Store(made.queue, nil)
		}
	case spec.Dataset:
		made.dataset, err = r.makeDataset(call, on.dataset)
	case spec.Iterator:
		made.iterator, err = on.dataset.Iterator()
	case spec.Checkpoint:
		made.checkpoint, err = on.iterator.SaveAsTensorFlow()
	case spec.Counter:
		made.counter, err = makeCounter(call)
	}
	if err == nil {
		r.made.Store(call.ID, made)
	}
	return err
}

// Parked returns the number of calls that wait on the queues made through [Resources.Do].
func (r *Resources) Parked() (calls int) {
	for q := range r.queues.Range {
		calls += q.(*tensorqueue.Queue).Parked()
	}
	return calls
}
