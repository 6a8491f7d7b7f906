// Package impl is sluice's concurrent implementation as a whole: it holds named
// resources, and offers every op as a [spec.Subject].
//
//	r := impl.New(impl.Config{})
//	q, err := r.Queue("", tensorqueue.Config{Name: "examples", Types: types})
//	result := r.Do(ctx, call)
//
// A program that needs neither sharing by name nor a Subject can use the typed
// packages in this folder by themselves, such as queue, tensorqueue and dataset.
package impl

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sluice/sluice/impl/tensorqueue"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
)

// A Config describes a set of resources.
type Config struct {
	// Dialect chooses the rules of every queue. The default is TensorFlow 2.
	Dialect spec.Dialect
}

// Resources holds queues by container and name, as TensorFlow's resource
// manager does, and whatever has been made through [Resources.Do]. Any number
// of goroutines may use it at once.
type Resources struct {
	dialect spec.Dialect

	mu     sync.Mutex
	shared map[queueName]sharedQueue

	made   sync.Map // from the spec.ID of a call to the resource that it made
	queues sync.Map // has each *tensorqueue.Queue among those as a key
}

type queueName struct{ container, name string }

// A sharedQueue is a named queue, with the config that first made it.
type sharedQueue struct {
	queue  *tensorqueue.Queue
	config tensorqueue.Config
}

// New returns an empty set of resources.
func New(config Config) *Resources {
	return &Resources{dialect: config.Dialect}
}

var containerName = regexp.MustCompile(`^[A-Za-z0-9._/-]*$`)

// Queue returns the queue called config.Name in the given container, and makes
// it if there is none. If there is one, config must agree with it on kind,
// capacity, MinAfterDequeue, types, shapes and, unless both are 0, seeds. The
// shapes of a padding queue need only be compatible, and the first ones stay in
// force. A call that fails has no effect.
//
// Without a name, the queue is private: each call makes a new one, and r does
// not keep it.
//
// A container's name is made of ASCII letters, digits and "._-/", and may be
// empty. A queue's name may not start with "_". The queue has r's dialect, so
// config.Dialect may be left unset.
func (r *Resources) Queue(container string, config tensorqueue.Config) (*tensorqueue.Queue, error) {
	switch {
	case !containerName.MatchString(container):
		return nil, invalid("container %q has a character other than letters, digits and ._-/", container)
	case strings.HasPrefix(config.Name, "_"):
		return nil, invalid("shared name %q starts with _", config.Name)
	case config.Dialect != spec.TF2 && config.Dialect != r.dialect:
		return nil, invalid("cannot make a queue of dialect %v among resources of dialect %v", config.Dialect, r.dialect)
	}
	config.Dialect = r.dialect
	// An empty queue is cheap, and making one is how a config is checked.
	q, err := tensorqueue.New(config)
	if err != nil || config.Name == "" {
		return q, err
	}
	config.Capacity = q.Capacity() // one spelling for each capacity
	config.Types, config.Shapes = slices.Clone(config.Types), slices.Clone(config.Shapes)

	r.mu.Lock()
	defer r.mu.Unlock()
	if shared, ok := r.shared[queueName{container, config.Name}]; ok {
		if err := checkAgreement(shared.config, config); err != nil {
			return nil, err
		}
		return shared.queue, nil
	}
	if r.shared == nil {
		r.shared = make(map[queueName]sharedQueue)
	}
	r.shared[queueName{container, config.Name}] = sharedQueue{q, config}
	return q, nil
}

func checkAgreement(first, later tensorqueue.Config) error {
	mismatch := func(what string, has, asked any) error {
		return invalid("shared queue %q has %s %v, but the request is for %v", first.Name, what, has, asked)
	}
	firstSeeds, laterSeeds := [2]int64{first.Seed, first.Seed2}, [2]int64{later.Seed, later.Seed2}
	switch {
	case later.Kind != first.Kind:
		return mismatch("kind", first.Kind, later.Kind)
	case later.Capacity != first.Capacity:
		return mismatch("capacity", first.Capacity, later.Capacity)
	case later.MinAfterDequeue != first.MinAfterDequeue:
		return mismatch("min_after_dequeue", first.MinAfterDequeue, later.MinAfterDequeue)
	case laterSeeds != [2]int64{} && laterSeeds != firstSeeds:
		return mismatch("seeds", firstSeeds, laterSeeds)
	case !slices.Equal(later.Types, first.Types):
		return mismatch("component types", first.Types, later.Types)
	case !slices.EqualFunc(later.Shapes, first.Shapes, tensor.PartialShape.Compatible):
		// Full shapes, which all but padding queues have, are compatible only if equal.
		return mismatch("component shapes", first.Shapes, later.Shapes)
	}
	return nil
}

// Delete frees a queue's name, so that the next request for it makes a new
// queue. It does not close the old one: whoever has it, and any parked calls,
// carry on. It fails with [status.NotFound] if there is no such queue.
func (r *Resources) Delete(container, name string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, ok := r.shared[queueName{container, name}]; !ok {
		return status.Errorf(status.NotFound, "container %q has no queue named %q", container, name)
	}
	delete(r.shared, queueName{container, name})
	return nil
}

// Reset frees every name in a container, as [Resources.Delete] does one.
func (r *Resources) Reset(container string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.shared, func(n queueName, _ sharedQueue) bool { return n.container == container })
}

func invalid(format string, args ...any) error {
	return status.Errorf(status.InvalidArgument, format, args...)
}
