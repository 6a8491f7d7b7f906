// Package conformance tests your implementation of a queue, or of any of
// TensorFlow's input-pipeline ops, from an ordinary Go test.
//
//	func TestMyQueue(t *testing.T) {
//		conformance.TestQueue(t, func(capacity int) conformance.Queue {
//			q := myqueue.New[int](capacity)
//			return conformance.Queue{Put: q.Put, Get: q.Get, Close: q.Close, Len: q.Len}
//		}, conformance.Promises{}, conformance.Options{})
//	}
//
// There are four ways in:
//
//   - [TestQueue] takes an ordinary blocking queue, and holds it to the
//     [Promises] of its owner.
//   - [TestObject] takes any blocking object, with a model of it.
//   - [TestBatchQueue] takes a queue of integers with TensorFlow's rules.
//   - [TestSubject] takes a [spec.Subject], with tensors, datasets, counters and
//     optionals. [FuzzSubject] feeds its stepped runs from go test -fuzz.
//
// Each is also a property that rapid draws and shrinks: see [SubjectProperty].
//
// Each runs scripts of calls, cancels and closes on a fresh subject, records
// what happens, and asks a sequential model to explain it. Stepped scripts take
// one step at a time. Racing scripts run several clients at once. Between steps
// the suite waits until nothing is running, and checks that every call that is
// still parked has reason to be, which catches lost wake-ups and lost cancels.
//
// A failure prints a shrunk history, the rule that it breaks, the file in which
// it is saved and the command that repeats it. Later runs try that first. A subject that panics or hangs
// is reported as that, with the history so far. A missing op is a skipped
// subtest, and a suite in which everything is skipped fails.
//
// The scripts are the same in every run unless the seed changes. The flags
// -sluice.seed, -sluice.runs and -sluice.time choose other scripts and more of them.
//
// # The bubble
//
// Each history runs in a [testing/synctest] bubble of its own, which knows
// exactly when nothing is running. A subject must make its channels, condition
// variables and goroutines anew for each history, and park its calls on those.
// Timers are fine: before a call is blamed for staying parked, the bubble's
// clock moves on by [Options.Patience]. For any other subject, set [Options.NoBubble].
//
// # What a pass shows
//
// A pass shows that every history that the suite ran is legal. It is no proof.
// Under go test, a racing run sees only the interleavings that Go's scheduler
// happens to choose. The command sluice test runs the same tests with a scheduler
// that finds narrow races, and repeats them. Run it with -race too, and now and
// then with more runs and other seeds.
package conformance
