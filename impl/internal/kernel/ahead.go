package kernel

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/spec/status"
)

// Ahead says that TensorFlow reads a dataset on a thread of its own, as prefetch
// and map do. sluice reads nothing early. It only notices when the timing of that
// thread could change TensorFlow's order, which it can only through a seed
// generator or a cache:
//
//   - if the thread is dropped before its end, and what it may have read by then
//     would have changed one that is used later;
//   - if it uses one while another thread does.
//
// [Iterator.Doubts] then has Abandoned or Racing.
type Ahead struct {
	Depth             int64 // the most elements that it may have read early
	Abandoned, Racing *problem.Doubt

	// Always makes Abandoned apply whenever the thread ends, even at the end of its input.
	Always bool
}

// ReadAhead returns d as such a thread reads it. That is no stage: it does not
// show in descriptions or stored data.
func (d *Dataset) ReadAhead(a *Ahead) *Dataset {
	watched := *d
	watched.ahead, watched.behind = a, d
	return &watched
}

// plain returns d without the threads that read it.
func (d *Dataset) plain() *Dataset {
	for d.behind != nil {
		d = d.behind
	}
	return d
}

// Strict returns d with reads that fail once [Iterator.Doubts] has any.
func (d *Dataset) Strict() *Dataset {
	strict := *d
	strict.strict = true
	return &strict
}

// A thread runs from its first read until its input ends or is dropped. Other
// iterators look at it, so it changes only under the locks of the shared state.
type thread struct {
	input
	dataset *Dataset
	reader  *thread // the one that reads it, or nil for the program's own
	started uint64  // by the clock, or 0
	ended   bool
}

func (t *thread) transfer(c *call, k *codec) { t.cursor.transfer(c, k) }

// clock orders the starts of threads and the uses of shared state.
var clock atomic.Uint64

// readAhead is what a call knows of threads.
type readAhead struct {
	thread *thread // that is running
	probe  *thread // whose early reads are being tried out
	settle bool    // those reads take effect
	doubts []*problem.Doubt
}

func (t *thread) next(c *call) (Element, error) {
	if c.lockShared(); t.started == 0 {
		t.started, t.reader = clock.Add(1), c.thread
	}
	c.thread = t
	e, err := t.readAndKeep(c)
	c.thread = t.reader
	if err == ErrEnd {
		t.end()
	}
	return e, err
}

func (t *thread) end() {
	if t.ended = true; t.dataset.ahead.Always {
		t.dataset.Doubt(t.dataset.ahead.Abandoned)
	}
}

func (t *thread) run(c *call, of *tuple, dst []int64) int {
	if t.started == 0 {
		return 0
	}
	return t.readRun(c, of, dst)
}

var errProbeTooLong = status.Errorf(status.Cancelled, "the trial of what is read ahead takes too long")

// release tries out the reads that TensorFlow's thread may have made.
func (t *thread) release(c *call) {
	c.lockShared()
	outermost, work := c.probe == nil, c.work
	if outermost {
		c.probe, c.work = t, 0
	}
	var err error
	for n := int64(0); n < t.dataset.ahead.Depth && t.started != 0 && !t.ended && err == nil; n++ {
		if err = c.poll(); err == nil {
			_, err = t.read(c)
		}
	}
	if err == errProbeTooLong {
		t.dataset.Doubt(c.probe.dataset.ahead.Abandoned)
	}
	if t.started != 0 {
		t.end()
	}
	t.input.release(c)
	if outermost {
		c.probe, c.work = nil, c.work+work
	}
}

// within reports whether t is other, or is read by it directly or indirectly.
func (t *thread) within(other *thread) bool {
	for ; t != nil && t != other; t = t.reader {
	}
	return t == other
}

// A watch follows the uses of one seed generator or cache.
type watch struct {
	doubt *problem.Doubt // why its state may not be TensorFlow's
	user  *thread        // the latest
	when  uint64
}

// look notes that the order depends on the state.
func (w *watch) look(c *call) {
	if c.probe != nil {
		return
	}
	for t := w.user; t != nil; t = t.reader {
		if !t.ended && !c.thread.within(t) { // it may come again first
			w.doubt = cmp.Or(w.doubt, t.dataset.ahead.Racing)
		}
	}
	for t := c.thread; t != nil; t = t.reader {
		if t.started < w.when && !w.user.within(t) { // it may have come before the latest
			w.doubt = cmp.Or(w.doubt, t.dataset.ahead.Racing)
		}
	}
	w.user, w.when = c.thread, clock.Add(1)
	c.doubt(w.doubt)
}

// doubt notes a reason why TensorFlow may give another order, unless it is nil.
func (c *call) doubt(why *problem.Doubt) {
	if why != nil && c.probe == nil && !slices.Contains(c.doubts, why) {
		c.doubts = append(c.doubts, why)
	}
}

// change notes that a read changes the state, and reports whether it really does.
func (w *watch) change(c *call) bool {
	if w.look(c); c.probe == nil {
		return true
	}
	w.doubt = cmp.Or(w.doubt, c.probe.dataset.ahead.Abandoned)
	return c.settle
}

// Doubt says that the seed generators and caches of d may no longer be as in
// TensorFlow. No other iterator of d may be in use meanwhile.
func (d *Dataset) Doubt(why *problem.Doubt) {
	for _, s := range d.reachable {
		s.watch.doubt = cmp.Or(s.watch.doubt, why)
	}
}

// Doubts returns why the seed generators and caches of d may no longer be as in
// TensorFlow. No iterator of d may be in use meanwhile.
func (d *Dataset) Doubts() (doubts []*problem.Doubt) {
	for _, s := range d.all() {
		if s.varies && s.shared != nil && s.shared.watch.doubt != nil {
			doubts = append(doubts, s.shared.watch.doubt)
		}
	}
	return doubts
}

// SharesStateWith reports whether reading d can change the order of other.
func (d *Dataset) SharesStateWith(other *Dataset) bool {
	return slices.ContainsFunc(d.all(), func(s *Dataset) bool { return s.varies && slices.Contains(other.reachable, s.shared) })
}

// Doubts returns the reasons, so far, why TensorFlow may give another order.
func (it *Iterator) Doubts() []*problem.Doubt {
	it.mu.Lock()
	defer it.mu.Unlock()
	return it.call.doubts
}

// Abandon drops the iterator, which has no more elements afterwards. If settle is
// set, its threads are taken to have had the time for their early reads.
func (it *Iterator) Abandon(settle bool) {
	c := it.begin(context.Background())
	defer it.end()
	c.settle = settle
	it.root.release(c)
	it.root.cursor = empty{}
}
