// Package workload makes up scripts that are likely to find bugs.
//
//	s := workload.Config{Family: workload.FIFO}.Generate(chooser, workload.Style{Racing: true})
//
// All randomness comes from a [Chooser], so a seeded generator, rapid and a
// fuzzer's bytes feed the same code. Whatever the choices, a script is finite
// and small enough for its history to be decided at once.
//
// There is one generator, the swarm, which draws a script step by step. A blocking
// object, or a family of TensorFlow's ops, only gives it the moves to choose from.
//
// Scripts never have the inputs on which TensorFlow crashes or from which sluice
// differs on purpose, nor overlapping calls on different iterators that share a
// seed generator.
package workload

import (
	"github.com/sluice/sluice/linearizability/internal/driving/script"
)

// A Chooser makes a generator's decisions. It returns a number in [0, n), for n > 0. Zero
// is always the simplest choice, so a chooser that shrinks towards it shrinks the script.
type Chooser func(n int) int

// Intn calls c, also for a struct that embeds it.
func (c Chooser) Intn(n int) int { return c(n) }

// FromBytes returns the chooser for a fuzzer's input. A choice takes one byte, or more if
// it has over 256 options, so that a small mutation changes one choice. Past the end, all are 0.
func FromBytes(input []byte) Chooser {
	return func(n int) (choice int) {
		for options := n - 1; options > 0 && len(input) > 0; options >>= 8 {
			choice, input = choice<<8|int(input[0]), input[1:]
		}
		return choice % n
	}
}

// A Style says which kind of script to make. The zero value is a short script that
// takes one step at a time.
type Style struct {
	Racing bool // clients race in bursts
	Wide   bool // the script may have a large object, a crowd of waiters or a long backlog
}

// A Generator makes the scripts of one contract.
type Generator interface {
	// Generate returns a whole script.
	Generate(Chooser, Style) script.Script
	// Build opens a script that its caller then extends step by step.
	Build(Chooser) Builder
}

// pick returns one of the options, of which the first is the simplest.
func pick[T any](c interface{ Intn(int) int }, options ...T) T {
	return options[c.Intn(len(options))]
}
