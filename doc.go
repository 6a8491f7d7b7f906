// Package sluice is the root of a reference implementation of TensorFlow's
// input-pipeline ops, and of the oracle that judges other implementations. The
// ops are the four queues, datasets, ObtainNext and optionals. This package has
// no API; start from the one that fits the job.
//
// # Using the ops
//
//   - [github.com/sluice/sluice/impl/queue] has blocking FIFO, shuffle and
//     priority queues of any element type.
//   - [github.com/sluice/sluice/impl/dataset] gives the elements of a
//     tf.data pipeline in TensorFlow's exact order, with checkpoints.
//   - [github.com/sluice/sluice/philox] has the random number generators
//     behind both.
//
// # Testing an implementation
//
//   - [github.com/sluice/sluice/linearizability/conformance] tests a Go
//     implementation, or an ordinary blocking queue, from go test.
//   - [github.com/sluice/sluice/cmd/sluice] tests one in any language,
//     through standard input and output.
//   - [github.com/sluice/sluice/linearizability] judges a history that you
//     have recorded yourself.
//
// # Reading the definition
//
//   - [github.com/sluice/sluice/spec] is the contract: ops, calls, results.
//   - [github.com/sluice/sluice/model] says what each op does, as a pure
//     state machine.
//   - [github.com/sluice/sluice/vectors] holds what real TensorFlow did.
//
// docs/architecture.md shows how these fit together, and docs/verification.md
// says what is proved, what is model checked and what is only tested.
package sluice
