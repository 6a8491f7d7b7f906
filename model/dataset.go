package model

import (
	"github.com/sluice/sluice/philox"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/tensor"
)

// A stage is the arguments and the rules of one kind of dataset. Each kind is
// defined in a file stage_*.go, which reads beside docs/datasets.md.
type stage interface {
	// rule says what the stage does, in words that follow the name of its op.
	rule() string
	// outline checks the arguments, and says what is known of the elements
	// before any is read.
	outline(inputs []outline) (outline, error)
	// open starts a new iterator. The moment at which a stage opens an input
	// shows, since opening draws from seed generators that others share.
	open(s *dataStep, it *Iterator)
	// read returns the next element, errEndOfSequence, or another error, after
	// which the iterator can still be read.
	read(s *dataStep, it *Iterator) (Value, error)
	// restore carries a restore on to the inputs. The iterator is newly opened,
	// and has been given the progress of the stored one.
	restore(s *dataStep, it, stored *Iterator) error
	// structure spells out the arguments on which a checkpoint and its target
	// must agree.
	structure() string
	// describe says where the iterator is, for people.
	describe(it *Iterator) string
}

// plain has the methods that most stages share: it opens and restores all the
// inputs, first to last, and takes a checkpoint whatever its arguments were.
type plain struct{}

func (plain) open(s *dataStep, it *Iterator)                  { s.openInputs(it) }
func (plain) restore(s *dataStep, it, stored *Iterator) error { return s.restoreInputs(it, stored) }
func (plain) structure() string                               { return "" }

// stageOf has, for each op that makes a dataset, the function that takes the
// stage's arguments from a call. Each stage's file adds its own.
var stageOf = map[spec.Op]func(spec.Call) stage{}

// A Dataset is a stage and its inputs. It never changes.
type Dataset struct {
	ID     spec.ID
	Op     spec.Op
	Inputs []*Dataset

	stage stage
	outline
	stages int  // in the pipeline, a shared one as often as it is used
	deep   bool // some element nests too deep to be put in an optional
}

// Rule says in words what the dataset's own stage does.
func (ds *Dataset) Rule() string { return string(ds.Op) + " " + ds.stage.rule() }

func (s *dataStep) makeDataset(call spec.Call) error {
	ds := &Dataset{ID: call.ID, Op: call.Op, stage: stageOf[call.Op](call), stages: 1, deep: nesting(call.Inputs) >= tensor.MaxNesting}
	ids := call.Attrs.OtherDatasets
	if len(ids) > 0 && !call.Op.TakesOtherDatasets() {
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
		ds.Inputs, outlines = append(ds.Inputs, r.Dataset), append(outlines, r.Dataset.outline)
		ds.stages, ds.deep = min(ds.stages+r.Dataset.stages, maxStages+1), ds.deep || r.Dataset.deep
	}
	if ds.stages > maxStages {
		return ErrTooManyStages
	}
	var err error
	if ds.outline, err = ds.stage.outline(outlines); err != nil {
		return err
	}
	s.Resources = s.Resources.Set(call.ID, Resource{Kind: spec.Dataset, Dataset: ds})
	s.share(ds, Shared{})
	return nil
}

// Shared is the state of a dataset that all its iterators have in common.
type Shared struct {
	GeneratorCount uint64 // how many samples its seed generator has given
	Cache          List
	CacheComplete  bool
}

func (s *dataStep) sharedBy(ds *Dataset) Shared {
	state, _ := s.Shared.Get(ds.ID)
	return state
}

func (s *dataStep) share(ds *Dataset, state Shared) {
	s.Shared = s.Shared.Set(ds.ID, state)
}

// seeds are the arguments of a dataset's seed generator.
type seeds struct {
	seed, seed2 int64
	fresh       bool // rerandomize_each_iteration, reshuffle_each_iteration
}

// A Sampler reads the stream of one pair of seeds.
type Sampler struct {
	Dataset        spec.ID // whose seed generator gave the seeds
	GeneratorCount uint64  // just before it did
	Unseeded       bool    // the generator's own seeds are (0, 0)
	Seeds          [2]int64
	Drawn          int64 // how many samples it has given

	stream philox.Stream
}

func (r *Sampler) next() int64 {
	r.Drawn++
	return int64(r.stream.Uint32())
}

// drawSeeds draws a pair of seeds from the generator of ds, and returns their stream.
func (s *dataStep) drawSeeds(ds *Dataset, own seeds) Sampler {
	r := Sampler{Dataset: ds.ID, Unseeded: own.seed == 0 && own.seed2 == 0, Seeds: [2]int64{own.seed, own.seed2}}
	if own.fresh {
		r.GeneratorCount = s.sharedBy(ds).GeneratorCount
		s.share(ds, Shared{GeneratorCount: r.GeneratorCount + 2})
		generator := philox.NewStream(uint64(own.seed), uint64(own.seed2))
		generator.Skip(r.GeneratorCount)
		r.Seeds = [2]int64{int64(generator.Uint32()), int64(generator.Uint32())}
	}
	r.stream = philox.NewStream(uint64(r.Seeds[0]), uint64(r.Seeds[1]))
	return r
}
