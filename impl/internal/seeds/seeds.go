// Package seeds derives the seeds that Python hands to TensorFlow's kernels.
package seeds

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

// Seeds is Python's state for that. pipeline.Seeds explains it and its methods.
type Seeds struct {
	global  *big.Int
	eager   *twister // nil in a graph
	counted int64    // ops of a graph that had no seed of their own
}

// NewSeeds returns the state after tf.random.set_seed(global) in eager mode.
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

// Dataset returns the pair for the next op, whose own seed may be nil.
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
	default:
		seed2 = s.counted % seedModulus
		s.counted++
	}
	if seed = truncate(s.global); seed == 0 && seed2 == 0 {
		seed2 = seedModulus
	}
	return seed, seed2
}

// Queue is [Seeds.Dataset] for a RandomShuffleQueue.
func (s *Seeds) Queue(op *big.Int, sharedName string) (seed, seed2 int64) {
	seed, seed2 = s.Dataset(op)
	if s.global != nil && op == nil && sharedName != "" {
		sum := md5.Sum([]byte(strconv.FormatInt(seed, 10) + sharedName))
		seed2 = int64(binary.BigEndian.Uint32(sum[:]) &^ (1 << 31))
	}
	return seed, seed2
}

func truncate(seed *big.Int) int64 { return new(big.Int).Mod(seed, big.NewInt(seedModulus)).Int64() }

// HasGlobal reports whether there is a global seed.
func (s *Seeds) HasGlobal() bool { return s.global != nil }

// ForFunction returns the seeds of a function that is traced now.
func (s *Seeds) ForFunction() *Seeds { return NewGraphSeeds(s.global) }

// EnterGraph makes an eager program's ops from now on those of a new graph.
func (s *Seeds) EnterGraph() { s.eager = nil }

// Set is tf.random.set_seed. A graph keeps its count of ops.
func (s *Seeds) Set(global *big.Int, inGraph bool) {
	if counted := s.counted; inGraph {
		*s = *NewGraphSeeds(global)
		s.counted = counted
	} else {
		*s = *NewSeeds(global)
	}
}
