package chance_test

import (
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability/internal/checking/chance"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
	"github.com/sluice/sluice/spec/tensor"
	"github.com/sluice/sluice/vectors"
)

var dataWalks = flag.Int("data.walks", 500, "how many random dataset histories to match as if unseeded")

type dataVerdict string

const (
	matched dataVerdict = "matched"
	refuted dataVerdict = "refuted"
	givenUp dataVerdict = "given up"
)

func judgeData(log []exchange, anyOrder bool) dataVerdict {
	var state chance.State
	for _, x := range log {
		switch next, fits, err := state.Match(x.call, &x.result, anyOrder); {
		case fits:
			state = next
		case err == nil:
			return refuted
		default:
			return givenUp
		}
	}
	return matched
}

// unseeded returns log with every seed relabelled 0.
func unseeded(log []exchange) []exchange {
	log = slices.Clone(log)
	for i := range log {
		log[i].call.Attrs.Seed, log[i].call.Attrs.Seed2 = 0, 0
	}
	return log
}

func withRandomSeeds(r *rand.Rand, pipeline []spec.Call) []spec.Call {
	pipeline = slices.Clone(pipeline)
	for i := range pipeline {
		pipeline[i].Attrs.Seed = r.Int64()
	}
	return pipeline
}

// randomWalk makes pipelines that share stages, and reads, saves and restores
// their iterators at random.
func randomWalk(r *rand.Rand) []exchange {
	size, flip := func() int64 { return 1 + r.Int64N(5) }, func() bool { return r.IntN(2) == 0 }
	pipeline := stages(stages(upTo(2*size()), randomStage(flip()), sliceStage(tensor.Vector("a", "b", "a", "c", "b")))[r.IntN(3)])
	for range size() {
		pipeline = append(pipeline, stages(shuffleStage(size(), flip()), shuffleStage(size(), flip()), batchStage(size(), flip()),
			repeatStage(size()), repeatStage(-1), takeStage(2*size()), skipStage(size()-1),
			shuffleRepeatStage(size(), size()), spec.Call{Op: spec.CacheDataset}, joinStage(spec.ZipDataset, 1), joinStage(spec.ConcatenateDataset, 1))[r.IntN(11)])
	}
	var s session
	var datasets, iterators, checkpoints []spec.ID
	for range 2 { // twins that differ in their seeds
		var id spec.ID
		for _, stage := range withRandomSeeds(r, pipeline) {
			id = s.chain(id, stage)
			datasets = append(datasets, id)
		}
		iterators = append(iterators, s.on(id, spec.MakeIterator))
	}
	oneOf := func(ids []spec.ID) spec.ID { return ids[r.IntN(len(ids))] }
	for range 50 {
		switch choice := r.IntN(20); {
		case choice == 0:
			iterators = append(iterators, s.on(oneOf(datasets), spec.MakeIterator))
		case choice == 1:
			checkpoints = append(checkpoints, s.on(oneOf(iterators), spec.SerializeIterator))
		case choice < 4 && checkpoints != nil:
			s.restore(oneOf(iterators), oneOf(checkpoints))
		case choice < 6:
			s.on(oneOf(iterators), spec.IteratorGetNextAsOptional)
		default:
			s.on(oneOf(iterators), spec.IteratorGetNext)
		}
	}
	return s.log
}

func TestMatchAcceptsTensorFlow(t *testing.T) {
	// In these, samples decide the course of a read, so Match cannot do without them.
	leftToChance := []string{
		"DirectedInterleaveDataset/an-endless-selector", "ShuffleAndRepeatDataset/generated-14", "ShuffleAndRepeatDataset/empty-epochs-use-seeds",
	}
	stepped := 0
	for _, file := range []string{"random-dataset", "shuffle-dataset", "dataset-stages", "optional", "obtain-next"} {
		histories, err := vectors.Load("recorded/" + file + ".jsonl.gz")
		if err != nil {
			t.Fatal(err)
		}
		for _, h := range slices.DeleteFunc(histories, func(h *history.History) bool { return !h.Stepped() }) {
			var log []exchange
			for _, e := range h.Events {
				if e.Kind == history.Call {
					log = append(log, exchange{call: *e.Call})
				} else if e.Kind == history.Return {
					log[len(log)-1].result = e.Result
				}
			}
			for _, anyOrder := range []bool{false, true} {
				want := matched
				if anyOrder && slices.Contains(leftToChance, h.Name) {
					want = givenUp
				}
				if got := judgeData(log, anyOrder); got != want {
					t.Errorf("%s is %s, with anyOrder %t; want %s", h.Name, got, anyOrder, want)
				}
			}
			stepped++
		}
	}
	if stepped != 952 {
		t.Errorf("there are %d stepped recordings, want 952", stepped)
	}
}

func TestMatchNeverRefutesARealGenerator(t *testing.T) {
	undecided := 0
	for seed := range *dataWalks {
		log := randomWalk(rand.New(rand.NewPCG(1, uint64(seed))))
		switch judgeData(unseeded(log), false) {
		case refuted:
			t.Fatalf("walk %d is refuted", seed)
		case givenUp:
			undecided++
		}
	}
	t.Logf("%d of %d undecided", undecided, *dataWalks)
	if undecided > *dataWalks/50 {
		t.Errorf("want at most 2%% undecided")
	}
}

// For a small pipeline, enough seeds give every outcome there is. Match must
// accept those and no others, so it is tried with every element after every
// prefix of an outcome.
func TestMatchAcceptsExactlyWhatSomeSeedGives(t *testing.T) {
	for name, pipeline := range map[string][]spec.Call{
		"shuffle":                            {upTo(5), shuffleStage(3, true)},
		"reshuffled epochs":                  {upTo(3), shuffleStage(2, true), repeatStage(2)},
		"fixed epochs":                       {upTo(4), shuffleStage(3, false), repeatStage(2)},
		"equal elements":                     {upTo(2), repeatStage(3), shuffleStage(2, true)},
		"unseen picks":                       {upTo(6), shuffleStage(2, true), skipStage(3)},
		"batches of picks":                   {upTo(5), shuffleStage(2, true), batchStage(2, false)},
		"picks of ragged batches":            {upTo(5), batchStage(2, false), shuffleStage(2, true)},
		"picks of batches of picks":          {upTo(4), shuffleStage(2, true), batchStage(2, false), shuffleStage(2, true)},
		"shuffle of a shuffle":               {upTo(4), shuffleStage(2, true), shuffleStage(2, true)},
		"unseen picks between them":          {upTo(4), shuffleStage(2, true), skipStage(1), shuffleStage(2, true)},
		"fused epochs":                       {upTo(3), shuffleRepeatStage(2, 2)},
		"fused epochs that share the buffer": {upTo(2), shuffleRepeatStage(5, 3)},
		"rows of picks":                      {upTo(6), batchStage(2, true), shuffleStage(2, true), {Op: spec.UnbatchDataset}},
		"cached picks":                       {upTo(3), shuffleStage(3, true), {Op: spec.CacheDataset}, repeatStage(2)},
		"a shard of picks":                   {upTo(6), shuffleStage(2, true), {Op: spec.ShardDataset, Attrs: spec.Attrs{NumShards: 2, Index: 1}}},
		"zipped picks":                       {upTo(3), shuffleStage(2, true), joinStage(spec.ZipDataset, 2)},
		"picks zipped with themselves":       {upTo(3), shuffleStage(3, false), joinStage(spec.ZipDataset, 2), batchStage(3, true), {Op: spec.UnbatchDataset}},
		"a guess that must be undone":        {upTo(3), shuffleStage(2, false), shuffleStage(2, true), repeatStage(2)},
	} {
		t.Run(name, func(t *testing.T) {
			const reads = 8
			r := rand.New(rand.NewPCG(2, 2))
			possible := make(map[string]bool) // sequences of results
			results := make(map[string]spec.Result)
			var s session
			for range 800 {
				s = session{}
				s.read(s.iterate(withRandomSeeds(r, pipeline)...), reads)
				prefix := ""
				for _, x := range s.log[len(pipeline)+1:] {
					prefix += " " + x.result.String()
					possible[prefix], results[x.result.String()] = true, x.result
				}
			}
			var state chance.State
			for _, x := range s.log[:len(pipeline)+1] {
				state, _, _ = state.Match(x.call, nil, true)
			}
			var explore func(state chance.State, prefix string, depth int)
			explore = func(state chance.State, prefix string, depth int) {
				for _, text := range slices.Sorted(maps.Keys(results)) {
					result, sequence := results[text], prefix+" "+text
					next, fits, err := state.Match(s.log[len(s.log)-1].call, &result, true)
					if err != nil || fits != possible[sequence] {
						t.Fatalf("%s: fits %t, error %v, but possible is %t", sequence, fits, err, possible[sequence])
					}
					if fits && depth < reads {
						explore(next, sequence, depth+1)
					}
				}
			}
			explore(state, "", 1)
		})
	}
}

func TestMatchOfUnseededReads(t *testing.T) {
	twoShuffles := stages(upTo(100), shuffleStage(20, true), shuffleStage(20, true))
	for _, c := range []struct {
		name     string
		pipeline []spec.Call
		script   string // results of reads, and "unseen", "save", "restore" or "reopen"
		want     dataVerdict
	}{
		{"the bounds of a sample", stages(randomStage(false)), "0 4294967295 0", matched},
		{"a sample too large", stages(randomStage(false)), "4294967296", refuted},
		{"a negative sample", stages(randomStage(false), skipStage(5)), "-1", refuted},
		{"a stream that ends", stages(randomStage(false)), "1 end", refuted},
		{"a restore continues", stages(randomStage(true)), "1 save 2 3 restore 2 3 4", matched},
		{"a restore strays", stages(randomStage(true)), "1 save 2 3 restore 3", refuted},
		{"an unseen sample is free", stages(randomStage(true)), "save unseen 2 restore 9 2", matched},
		{"a fixed stream changes", stages(randomStage(false)), "1 2 reopen 1 3", refuted},
		{"a rerandomized stream changes", stages(randomStage(true)), "1 2 reopen 1 3", matched},
		{"a restore rewinds the generator", stages(randomStage(true), takeStage(1), repeatStage(3)), "save 1 2 restore 1 3", refuted},
		{"a shuffle of samples", stages(randomStage(false), shuffleStage(4, true)), "7 7 9 reopen 9 7 1 2 7", matched},
		{"more samples than the list has room for", stages(randomStage(false), shuffleStage(2, true)), "7 reopen 8 reopen 9", refuted},
		{"a lost element", stages(upTo(3), shuffleStage(3, true)), "2 0 end", refuted},
		{"a shuffle strays after a restore", stages(upTo(9), shuffleStage(3, true)), "1 save 3 restore 0", refuted},
		{"a seeded shuffle beside an unseeded source", stages(randomStage(false), withSeed(shuffleStage(2, false), 1)), "5 6 reopen 6", refuted},
		{"a duplicate through two shuffles", twoShuffles, "30 2 17 5 33 8 21 40 11 3 17", refuted},
		{"the reach of two shuffles", twoShuffles, "38 39", matched},
		{"beyond the reach of two shuffles", twoShuffles, "38 40", refuted},
		{"a third copy", stages(upTo(9), repeatStage(2), shuffleStage(-2, true)), "4 0 1 2 3 4 5 6 7 8 4", refuted},
		{"a selector that chance sets", stages(upTo(2), shuffleStage(2, true), joinStage(spec.DirectedInterleaveDataset, 1, 1)), "unseen", givenUp},
		{"rows that chance counts", stages(upTo(3), batchStage(2, false), shuffleStage(2, true), spec.Call{Op: spec.UnbatchDataset}), "unseen", givenUp},
		{"a batch that chance may spoil", stages(upTo(5), batchStage(2, false), shuffleStage(3, true), batchStage(2, false)), "unseen", givenUp},
	} {
		t.Run(c.name, func(t *testing.T) {
			var s session
			dataset := s.chain(0, c.pipeline...)
			it, checkpoint := s.on(dataset, spec.MakeIterator), spec.ID(0)
			unseen := make(map[spec.ID]bool)
			for word := range strings.FieldsSeq(c.script) {
				switch word {
				case "save":
					checkpoint = s.on(it, spec.SerializeIterator)
				case "restore":
					s.restore(it, checkpoint)
				case "reopen":
					it = s.on(dataset, spec.MakeIterator)
				default:
					unseen[s.on(it, spec.IteratorGetNext)] = word == "unseen"
					s.log[len(s.log)-1].result = spec.Result{Code: status.OutOfRange}
					if n, err := strconv.ParseInt(word, 10, 64); err == nil {
						s.log[len(s.log)-1].result = spec.Result{Outputs: []tensor.Tensor{tensor.Scalar(n)}}
					}
				}
			}
			var state chance.State
			for i, x := range s.log {
				seen := &x.result
				if unseen[x.call.ID] {
					seen = nil
				}
				next, fits, err := state.Match(x.call, seen, false)
				last := i == len(s.log)-1
				if fits != (!last || c.want == matched) || (err == nil) != (!last || c.want != givenUp) {
					t.Fatalf("call %d of %d: fits %t, error %v; want the history %s at its last call", i+1, len(s.log), fits, err, c.want)
				}
				if !last {
					state = next
				}
			}
		})
	}
}

func TestMatchRefutesOutputsOfTheWrongForm(t *testing.T) {
	one, row := tensor.Scalar[int64](1), tensor.Vector[int64](1, 2)
	some := func(components ...tensor.Tensor) tensor.Tensor { return tensor.Scalar(tensor.Some(components...)) }
	for _, pipeline := range [][]spec.Call{{randomStage(true)}, {randomStage(true), batchStage(3, false)}, {upTo(3), shuffleStage(3, true)}} {
		for _, op := range []spec.Op{spec.IteratorGetNext, spec.IteratorGetNextAsOptional} {
			for _, outputs := range [][]tensor.Tensor{
				nil, {one, one}, {row}, {tensor.Scalar[int32](1)}, {{}},
				{tensor.Scalar(tensor.Optional{})}, {some(row)}, {some(one, one)}, {some(one), some(one)},
			} {
				var s session
				s.on(s.iterate(pipeline...), op)
				s.log[len(s.log)-1].result = spec.Result{Outputs: outputs}
				if got := judgeData(s.log, false); got != refuted {
					t.Errorf("%s of %d stages giving %v is %s", op, len(pipeline), outputs, got)
				}
			}
		}
	}
}

func TestMatchOfLongUnseededRuns(t *testing.T) {
	for _, c := range []struct {
		name     string
		pipeline []spec.Call
		spoilt   dataVerdict // with the last element replaced by an earlier one
	}{
		{"batches", stages(upTo(2000), shuffleStage(200, true), batchStage(4, false)), refuted},
		{"equal elements", stages(upTo(250), repeatStage(2), shuffleStage(100, true)), refuted},
		{"two shuffles", stages(upTo(500), shuffleStage(20, true), shuffleStage(20, true)), givenUp},
	} {
		t.Run(c.name, func(t *testing.T) {
			var s session
			s.read(s.iterate(withRandomSeeds(rand.New(rand.NewPCG(3, 3)), c.pipeline)...), 500)
			log := unseeded(s.log)
			if got := judgeData(log, false); got != matched {
				t.Errorf("the run is %s", got)
			}
			log[len(log)-1].result = log[len(log)-300].result
			if got := judgeData(log, false); got != c.spoilt {
				t.Errorf("with a duplicate, the run is %s, want %s", got, c.spoilt)
			}
		})
	}
}

func TestMatchGivesUpRatherThanGuess(t *testing.T) {
	t.Run("a call is too much work", func(t *testing.T) {
		var s session
		s.read(s.iterate(upTo(0), repeatStage(1<<62)), 1)
		if got := judgeData(s.log, false); got != givenUp {
			t.Errorf("the run is %s", got)
		}
	})
	t.Run("one stream shuffles inputs of two lengths", func(t *testing.T) {
		var s session
		long, short := s.iterate(upTo(5), shuffleStage(5, true)), s.iterate(upTo(3), shuffleStage(5, true))
		s.restore(short, s.on(long, spec.SerializeIterator))
		s.read(long, 1)
		s.read(short, 1)
		if got := judgeData(s.log, false); got != givenUp {
			t.Errorf("the run is %s", got)
		}
	})
	t.Run("only one element fits in an optional", func(t *testing.T) {
		var deepest tensor.Optional
		for range tensor.MaxNesting - 1 {
			deepest = tensor.Some(tensor.Scalar(deepest))
		}
		var s session
		s.on(s.iterate(sliceStage(tensor.Vector(tensor.Optional{}, deepest)), shuffleStage(2, true)), spec.IteratorGetNextAsOptional)
		if got := judgeData(s.log, false); got != givenUp {
			t.Errorf("the run is %s", got)
		}
	})
}
