// Package tie holds the tests that tie the formal models to the Go code. Spin and
// Coq write tables of what their models do, and the tests replay those on the Go
// model, on impl/queue and through the checker. The package has no API.
//
// The tables in testdata are made by spec/verify, which fails if they differ
// from what the formal models give now. docs/verification.md has the whole story.
//
// # Notation
//
// The tables of datasets, saves, counters, optionals and padding are histories. That of
// the monitor is described and replayed in linearizability/internal/checking/monitor.
//
// A queue's table is lines of tokens. A token is a word, with an optional call id before
// it and optional numbers and elements after it. An element is a number, and 7p2
// is element 7 with priority 2.
//
//	2:upto(3)[0,1]
//
// A heading describes a queue. The number after shuffle is its floor. In an atomic
// table each action includes its flush; in a split one, flush is an action.
//
//	queue shuffle(1) seeds(7,11) capacity(2) tf2 atomic
//
// Coq writes runs. Each row holds an action, the calls that it ends, and the state
// afterwards:
//
//	4:many(2) | 1:OK 4:OK[3,4] | open[5] 2:enqueue[6]
//
// The actions are enqueue[elements], many(n), upto(n), close, evict (a close that
// cancels pending enqueues), size and isclosed, each perhaps followed by cancelled,
// and also cancel and flush. An ending has the status code and the elements that
// are delivered or handed back. OK(n) is the answer of size or isclosed, and
// OUT_OF_RANGE(requested,size) has the numbers of the message. A state is open or
// closed with the buffer, then each parked enqueuer with what it has yet to put
// in, then each parked dequeuer with how many it needs and what it holds.
//
// Spin writes every transition of its state space, so each row starts with the
// dialect and the state before:
//
//	tf2 open[0] | 0:enqueue[1] | 0:OK | open[0,1]
//
// Spin numbers calls and elements afresh in each row. It also leaves two things to
// chance: an element gets its priority when it enters the buffer, and draw(i,n)
// among the endings says that a shuffle took item i of n. The tests reach each row
// by a shortest path, and find priorities and seeds that make those choices.
package tie
