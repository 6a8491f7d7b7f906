// Package protocol is all that a rewritten program and the scheduler know of each other.
package protocol

// This file is compiled twice: into this package, and by the rewriter into package
// runtime. So it may import nothing but unsafe.

import "unsafe"

// An Op is a kind of operation that a goroutine tells the scheduler about.
type Op uint8

// The ops. Each acts on [Goroutine.Object], unless it says otherwise.
const (
	OpRead     Op = iota + 1 // an atomic load, or a look into a sync.Map
	OpWrite                  // any other change that cannot block
	OpWait                   // on a sync.Cond or a sync.WaitGroup
	OpOnce                   // sync.Once's Do
	OpLock                   // of a sync.Mutex, or of a sync.RWMutex if Duration is 1; so are the next five
	OpRLock                  //
	OpTryLock                //
	OpTryRLock               //
	OpUnlock                 //
	OpRUnlock                //
	OpSend                   // on a channel, as are the next three
	OpReceive                //
	OpClose                  //
	OpLen                    //
	OpSelect                 // on Channels
	OpContext                // a context's Err or Done
	OpDerive                 // a new context hooks itself to its parent
	OpCancel                 // of a context
	OpNow                    // reads the clock
	OpTimer                  // starts a timer or a sleep that ends after Duration, or with 0 stops one
	OpTicker                 // starts a ticker whose period is Duration
	OpGo                     // starts a goroutine
	OpYield                  // runtime.Gosched
	OpPoll                   // waits for a socket or a pipe
	OpIdle                   // synctest.Wait

	OpCount // is above all of these
)

// A CallStack is the return addresses of a goroutine's innermost calls, and then zeros.
type CallStack [8]uintptr

// A Goroutine is what the runtime keeps for one that a scheduler controls.
type Goroutine struct {
	*Controller

	// The runtime describes an operation here, and then calls Before.
	Op       Op
	Object   uintptr
	Duration int64
	Channels []uintptr
	Stack    CallStack

	// Before says which case a select is to try first.
	First int

	// Result is 1 if a TryLock has succeeded. After a select it is the case that was
	// ready, counting from 1. Otherwise it is 0.
	Result int

	// Muted keeps operations from being reported: the scheduler's own, and the parts
	// of one that has been reported as a whole.
	Muted bool

	// The runtime sets Disturbed when the goroutine blocks, or starts or wakes another.
	Disturbed bool

	// Outside says that it has last blocked on something that is not its bubble's. See [Controller].
	Outside bool

	// Unlocked is a mutex that it has unlocked at a moment when it could not be stopped.
	Unlocked uintptr

	// Unless it is 0, Random is the state from which the runtime draws its random numbers:
	// those of package math/rand, the order of a map, and that of timers that are due together.
	Random uint64

	Parked uintptr // is for Park and Ready alone
}

// A Controller is a scheduler, as the runtime sees it.
type Controller struct {
	Before func(*Goroutine) bool // reports whether After is to follow the operation
	After  func(*Goroutine)
	Wrap   func(g *Goroutine, f func()) func() // f is going to run on a new goroutine
	Fatal  func(g *Goroutine, message string)  // takes the place of a fatal error, and does not return

	// If set, Print takes what is written to the standard output and error.
	Print func([]byte)
	// If set, Test is the *testing.T that takes the calls to any other.
	Test unsafe.Pointer

	// If Watches is set, a goroutine that waits for I/O, or on a channel or WaitGroup from
	// outside its bubble, counts as durably blocked. Excursions counts such waits.
	Watches    bool
	Excursions uint32
}

// A Bridge has the functions that the runtime offers. They are nil in a build without points.
type Bridge struct {
	Self   func() *Goroutine     // returns nil if the caller is not controlled
	Attach func(*Goroutine)      // makes the caller controlled, or with nil no longer
	Park   func(self *Goroutine) // blocks durably, unless Ready has been called since it last returned
	Ready  func(*Goroutine)      // may be called from outside the bubble

	Run    func(func())              // makes a synctest bubble
	Wait   func()                    // is synctest.Wait
	Bubble func() unsafe.Pointer     // identifies the caller's bubble
	Nap    func(microseconds uint32) // sleeps in real time
	Due    func() int64              // returns the nanoseconds until its next timer, or -1 if it has none
}

// Link is one variable in both packages. Its name changes with the types above, so that
// a scheduler of another release finds no points.
//
//go:linkname Link sluice.link3
var Link Bridge
