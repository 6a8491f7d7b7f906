// Package model defines every op as a sequential state machine. It is written
// to be read beside docs/queues.md and docs/datasets.md, and is what the checker
// and the formal models are held against.
//
// There are three kinds of step. Each gives the next state and the calls that
// end in it:
//
//	s := model.New(spec.TF2)
//	s, ended := s.Arrive(call, false) // the call ends at once, or joins a line
//	s, ended = s.Cancel(call.ID)      // a parked call leaves its line
//	s, ended = s.Flush()              // the lines are served until nothing moves
//
// States are values. A step never changes the state it starts from, so states
// may be kept, compared and shared between goroutines. There is no goroutine,
// lock, clock or context here, and no randomness: seeds (0, 0) simply read the
// Philox stream (0, 0), which is one of the things that an unseeded op may do.
// Unknown orders of events belong to the checker.
//
// [State] covers all ops. It is made of one [Queue] for each queue, and [Data]
// for everything else. A checker that has to allow any generator or heap follows
// the choices of a queue with a [Chooser], and those of a dataset with a [Tracer].
package model
