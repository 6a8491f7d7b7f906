package model

import (
	"github.com/sluice/sluice/philox"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/persistent"
	"github.com/sluice/sluice/spec/tensor"
)

// A stage is the arguments and the rules of one kind of dataset. Each kind is
// defined in a file stage_*.go, which reads beside docs/datasets.md.
type stage interface {
	// outline checks the arguments, and says what is known of the elements
	// before any is read.
	outline(inputs []outline) (outline, error)
	// open starts a new iterator. The moment at which a stage opens an input
	// shows, since opening draws from seed generators that others share.
	open(s *dataStep, it *iterator)
	// read returns the next element, errEndOfSequence, or another error, after
	// which the iterator can still be read.
	read(s *dataStep, it *iterator) (element, error)
	// restore carries a restore on to the inputs. The iterator is newly opened,
	// and has been given the progress of the stored one.
	restore(s *dataStep, it, stored *iterator) error
	// structure spells out the arguments on which a checkpoint and its target
	// must agree.
	structure() string
	// describe says where the iterator is, for people.
	describe(it *iterator) string
}

// stageOf has, for each op that makes a dataset, the function that takes the
// stage's arguments from a call. Each stage's file adds its own.
var stageOf = map[spec.Op]func(spec.Call) stage{}

// A dataset is a stage and its inputs. It never changes.
type dataset struct {
	id     spec.ID
	op     spec.Op
	stage  stage
	inputs []*dataset
	outline

	stages      int  // in the pipeline, a shared one as often as it is used
	anySamples  bool // the seed generator is unknown, and the seeds only select a stand-in
	deep        bool // some element nests too deep to be put in an optional
	fingerprint persistent.Fingerprint
}

const maxStages = 1000

func (s *dataStep) makeDataset(call spec.Call) error {
	ds := &dataset{
		id: call.ID, op: call.Op, stage: stageOf[call.Op](call),
		stages: 1, anySamples: s.anySamples, deep: nesting(call.Inputs) >= tensor.MaxNesting,
	}
	ids := call.Attrs.OtherDatasets
	if _, several := ds.stage.(severalInputs); !several && len(ids) > 0 {
		return badArgument("%s takes no other datasets", call.Op)
	}
	if call.Op.On() == spec.Dataset {
		ids = append([]spec.ID{call.On}, ids...)
	}
	var outlines []outline
	for _, id := range ids {
		r, err := s.find(id, spec.Dataset)
		if err != nil {
			return err
		}
		ds.inputs, outlines = append(ds.inputs, r.dataset), append(outlines, r.dataset.outline)
		ds.stages, ds.deep = min(ds.stages+r.dataset.stages, maxStages+1), ds.deep || r.dataset.deep
	}
	if ds.stages > maxStages {
		return badArgument("a pipeline may have at most %d stages", maxStages)
	}
	var err error
	if ds.outline, err = ds.stage.outline(outlines); err != nil {
		return err
	}
	ds.fingerprint = fingerprintOfDataset(ds, call)
	s.resources = s.resources.Set(call.ID, dataResource{kind: spec.Dataset, dataset: ds}, ds.fingerprint)
	s.share(ds, shared{})
	return nil
}

// severalInputs marks the stages that take other datasets.
type severalInputs interface{ takesOthers() }

// shared is the state of a dataset that all its iterators have in common.
type shared struct {
	g        uint64 // the count of its seed generator
	cache    list
	complete bool // the cache is
}

func (s *dataStep) sharedBy(ds *dataset) shared {
	state, _ := s.shared.Get(ds.id)
	return state
}

func (s *dataStep) share(ds *dataset, state shared) {
	s.shared = s.shared.Set(ds.id, state, state.fingerprint())
}

// seeds are the arguments of a dataset's seed generator.
type seeds struct {
	seed, seed2 int64
	fresh       bool // rerandomize_each_iteration, reshuffle_each_iteration
}

// drawSeeds draws a pair of seeds from the generator of ds, and returns their stream.
func (s *dataStep) drawSeeds(ds *dataset, own seeds) sampler {
	stream := philox.NewStream(uint64(own.seed), uint64(own.seed2))
	if !own.fresh {
		return newSampler(stream, ds, 0)
	}
	g := s.sharedBy(ds).g
	s.share(ds, shared{g: g + 2})
	stream.Skip(g)
	seed, seed2 := stream.Uint32(), stream.Uint32()
	return newSampler(philox.NewStream(uint64(seed), uint64(seed2)), ds, g)
}
