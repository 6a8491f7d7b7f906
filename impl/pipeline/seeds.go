package pipeline

import (
	"crypto/md5"
	"encoding/binary"
	"math/big"
	"strconv"
)

const (
	seedModulus      = 1<<31 - 1
	defaultGraphSeed = 87654321
)

// Seeds derives the pairs that Python hands to the kernels from the global seed
// and an op's own. A seed is a Python integer of any size, and nil is None.
//
// Ops without a seed of their own use up numbers from one sequence, so derive
// the pairs in the order in which the Python program makes its ops. A Seeds is
// not safe for concurrent use. The zero value has no global seed.
type Seeds struct {
	global  *big.Int
	eager   *twister // nil in a graph
	counted int64    // ops that had no seed of their own
}

// NewSeeds returns the state of an eager program that has just called
// tf.random.set_seed(global).
func NewSeeds(global *big.Int) *Seeds {
	s := NewGraphSeeds(global)
	if global != nil {
		s.eager = newTwister(global)
	}
	return s
}

// NewGraphSeeds is like [NewSeeds], for ops that are made in a graph.
func NewGraphSeeds(global *big.Int) *Seeds {
	if global == nil {
		return new(Seeds)
	}
	return &Seeds{global: new(big.Int).Set(global)}
}

// Dataset returns the pair for the next Dataset.shuffle or Dataset.random with
// the given seed argument. It is (0, 0), which means random, only if there is
// neither that nor a global seed.
func (s *Seeds) Dataset(op *big.Int) (seed, seed2 int64) {
	switch {
	case s.global == nil && op == nil:
		return 0, 0
	case s.global == nil:
		return defaultGraphSeed, truncate(op)
	case op != nil:
		seed2 = truncate(op)
	case s.eager != nil:
		seed2 = s.eager.randint31() % seedModulus
		s.counted++
	default:
		seed2 = s.counted % seedModulus
		s.counted++
	}
	if seed = truncate(s.global); seed == 0 && seed2 == 0 {
		seed2 = seedModulus
	}
	return seed, seed2
}

// Queue returns the pair for the next RandomShuffleQueue. It is that of
// [Seeds.Dataset], except that a queue with a shared name and only a global
// seed takes seed2 from the name, so that all who share the queue agree on it.
func (s *Seeds) Queue(op *big.Int, sharedName string) (seed, seed2 int64) {
	seed, seed2 = s.Dataset(op)
	if s.global != nil && op == nil && sharedName != "" {
		sum := md5.Sum([]byte(strconv.FormatInt(seed, 10) + sharedName))
		seed2 = int64(binary.BigEndian.Uint32(sum[:]) &^ (1 << 31))
	}
	return seed, seed2
}

func truncate(seed *big.Int) int64 { return new(big.Int).Mod(seed, big.NewInt(seedModulus)).Int64() }
