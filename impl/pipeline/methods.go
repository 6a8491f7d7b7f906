package pipeline

import (
	"math/big"

	"github.com/sluice/sluice/impl/dataset"
)

// A method is one of those of tf.data.Dataset.
type method struct {
	name   string
	params []string // in positional order
	build  func(*builder, *arguments) *dataset.Dataset
}

var sources = []method{
	{"range", []string{"start", "stop", "step", "name"}, (*builder).rangeOf},
	{"random", []string{"seed", "rerandomize_each_iteration", "name"}, (*builder).random},
	{"from_tensor_slices", []string{"tensors", "name"}, (*builder).slices},
}

var transforms = []method{
	{"shuffle", []string{"buffer_size", "seed", "reshuffle_each_iteration", "name"}, (*builder).shuffle},
	{"repeat", []string{"count", "name"}, (*builder).repeat},
	{"batch", []string{"batch_size", "drop_remainder", "num_parallel_calls", "deterministic", "name"}, (*builder).batch},
	{"take", []string{"count", "name"}, (*builder).take},
	{"skip", []string{"count", "name"}, (*builder).skip},
}

// A builder applies one call after another. It rewrites as it goes: repeat(1),
// skip(0) and a negative take are left out, and a repeat that then comes
// directly after a shuffle is fused with it.
type builder struct {
	Pipeline
	seeds   *Seeds
	rewrite bool

	// The latest shuffle, in case it has to be made again in fused form.
	shuffled, unshuffled *dataset.Dataset
	shuffleConfig        dataset.ShuffleConfig
}

func (b *builder) apply(c call) error {
	args := bind(c)
	args.checkName()
	b.Dataset = c.build(b, args)
	if args.err != nil {
		return args.err
	}
	if err := b.Dataset.Err(); err != nil {
		return c.at.errorf("%s: %w", c.name, err)
	}
	return nil
}

func (b *builder) rangeOf(a *arguments) *dataset.Dataset {
	if a.byPosition == 1 && !a.given("stop") {
		return dataset.Range(0, a.int("start"), a.intOr("step", 1))
	}
	return dataset.Range(a.intOr("start", 0), a.int("stop"), a.intOr("step", 1))
}

func (b *builder) random(a *arguments) *dataset.Dataset {
	c := dataset.RandomConfig{RerandomizeEachIteration: a.boolOr("rerandomize_each_iteration", false)}
	c.Seed, c.Seed2 = b.derive(a.bigInt("seed"))
	return dataset.Random(c)
}

func (b *builder) slices(a *arguments) *dataset.Dataset {
	return dataset.Slices(a.tensors("tensors")...)
}

func (b *builder) shuffle(a *arguments) *dataset.Dataset {
	c := dataset.ShuffleConfig{
		BufferSize:        a.int("buffer_size"),
		SameEachIteration: !a.boolOr("reshuffle_each_iteration", true),
	}
	c.Seed, c.Seed2 = b.derive(a.bigInt("seed"))
	b.shuffled, b.unshuffled, b.shuffleConfig = b.Dataset.Shuffle(c), b.Dataset, c
	return b.shuffled
}

func (b *builder) derive(op *big.Int) (seed, seed2 int64) {
	seed, seed2 = b.seeds.Dataset(op)
	b.Unseeded = b.Unseeded || seed == 0 && seed2 == 0
	return seed, seed2
}

func (b *builder) repeat(a *arguments) *dataset.Dataset {
	count := a.intOr("count", -1)
	switch {
	case b.rewrite && count == 1:
		return b.Dataset
	case b.rewrite && b.Dataset == b.shuffled:
		return b.unshuffled.ShuffleAndRepeat(b.shuffleConfig, count)
	}
	return b.Dataset.Repeat(count)
}

func (b *builder) batch(a *arguments) *dataset.Dataset {
	a.refuse("num_parallel_calls")
	a.boolOr("deterministic", true) // it matters only to parallel calls
	return b.Dataset.Batch(dataset.BatchConfig{Size: a.int("batch_size"), DropRemainder: a.boolOr("drop_remainder", false)})
}

func (b *builder) take(a *arguments) *dataset.Dataset {
	if count := a.int("count"); count >= 0 || !b.rewrite {
		return b.Dataset.Take(count)
	}
	return b.Dataset
}

func (b *builder) skip(a *arguments) *dataset.Dataset {
	if count := a.int("count"); count != 0 || !b.rewrite {
		return b.Dataset.Skip(count)
	}
	return b.Dataset
}
