package pipeline

import (
	"math/big"

	"github.com/sluice/sluice/impl/internal/seeds"
)

// Seeds derives the pairs that Python hands to the kernels from the global seed
// and an op's own. A seed is a Python integer of any size, and nil is None.
//
// Ops without a seed of their own use up numbers from one sequence, so derive
// the pairs in the order in which the Python program makes its ops. A Seeds is
// not safe for concurrent use. The zero value has no global seed.
type Seeds seeds.Seeds

// NewSeeds returns the state of an eager program that has just called
// tf.random.set_seed(global).
func NewSeeds(global *big.Int) *Seeds { return (*Seeds)(seeds.NewSeeds(global)) }

// Dataset returns the pair for the next Dataset.shuffle or Dataset.random with
// the given seed argument. It is (0, 0), which means random, only if there is
// neither that nor a global seed.
func (s *Seeds) Dataset(op *big.Int) (seed, seed2 int64) { return (*seeds.Seeds)(s).Dataset(op) }

// Queue returns the pair for the next RandomShuffleQueue. It is that of
// [Seeds.Dataset], except that a queue with a shared name and only a global
// seed takes seed2 from the name, so that all who share the queue agree on it.
func (s *Seeds) Queue(op *big.Int, sharedName string) (seed, seed2 int64) {
	return (*seeds.Seeds)(s).Queue(op, sharedName)
}
