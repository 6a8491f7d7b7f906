package queuesearch

import (
	"math"
	"slices"
	"sort"

	"github.com/sluice/sluice/linearizability/internal/checking/budget"
	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/status"
)

// A Proof shows that no order of steps explains a history.
type Proof struct {
	From  int // the time from which it takes every event into account; of earlier ones it uses only counts
	Stuck int // the time of the return or idle that no order gets past

	checks []check // those from From to Stuck
	sizes  []span  // the sizes that the buffer can have at each
}

// Sizes returns bounds on the size of the buffer while c is open, up to Stuck.
func (p *Proof) Sizes(c *part.Call) (least, most int, ok bool) {
	all := nothing
	for i, check := range p.checks {
		if c.Called < check.time && check.time <= c.Returned {
			all = all.join(p.sizes[i])
		}
	}
	return int(all.least), int(all.most), all != nothing && p.From <= c.Called
}

// A span is the whole numbers from least to most.
type span struct{ least, most int64 }

var nothing = span{math.MaxInt64, math.MinInt64}

func exactly(n int) span { return span{int64(n), int64(n)} }

func (s span) join(t span) span { return span{min(s.least, t.least), max(s.most, t.most)} }

func (s span) plus(t span) span { return span{s.least + t.least, s.most + t.most} }

// A window searches from one check onwards. It starts from every state that the
// counts allow there, so if no order goes on from any of them, the history is illegal.
// The window at check 0 starts from the one true state, and so can find an order.
type window struct {
	*depthFirst
	first  int32 // the check at which it starts
	goal   int32 // a check that it need not get past
	sizes  []span
	passed bool // some order has got past the goal
}

func newWindow(p *problem, first, goal int32, moves *budget.Budget) *window {
	from := 0
	if first > 0 {
		from = p.checks[first].time
	}
	return &window{depthFirst: newDepthFirst(newState(p, from), moves), first: first, goal: goal}
}

// run searches the window. It is stopped if it gets past its goal.
func (w *window) run() outcome {
	if w.first == 0 {
		return w.explore()
	}
	w.at = w.first
	var open []*call
	var moved [2]span
	for i := 0; i < len(w.calls) && w.calls[i].Called < w.from; i++ {
		if c := &w.calls[i]; c.Returned < w.from || c.role == observer {
			w.end(c)
			moved[c.side()] = moved[c.side()].plus(w.total(c))
		} else {
			open = append(open, c)
		}
	}
	return w.guess(open, moved)
}

// total returns how many elements c has put in or taken out for good, once it has ended.
func (w *window) total(c *call) span {
	switch {
	case c.role != enqueuer && c.role != dequeuer:
		return span{}
	case c.code == status.OK:
		return exactly(len(c.items))
	case c.role == dequeuer && c.code == status.Cancelled:
		return span{0, int64(c.need) - 1}
	case c.role == dequeuer:
		return span{0, int64(c.need)}
	}
	puts := span{0, int64(len(c.items) - number(c.code != anyCode))}
	for i, item := range c.items {
		if !w.Items[item].Spare() {
			puts.least = int64(i) + 1
		}
	}
	return puts
}

// guess tries each thing that the open calls can have done: nothing, all, or a part.
func (w *window) guess(open []*call, moved [2]span) outcome {
	if len(open) == 0 {
		return w.guessBuffer(moved)
	}
	c, side, before := open[0], open[0].side(), w.mark()
	try := func(by span) outcome {
		defer w.undo(&before)
		moved := moved
		moved[side] = moved[side].plus(by)
		return w.guess(open[1:], moved)
	}
	outcome := try(span{})
	if outcome == exhausted && w.mayEndFrom(c) < w.from {
		w.end(c)
		outcome = try(w.total(c))
	}
	parts := len(c.items)
	if c.role == dequeuer {
		parts = min(c.need, w.largest+1)
		if w.Maker.Op == spec.PriorityQueue {
			parts = 1
		}
	}
	// Under the split condition a head that has moved nothing can be chosen later.
	for n := number(!w.atomic); n < parts && outcome == exhausted && w.head[side] == none; n++ {
		if c.role == dequeuer && n > 0 && w.fateOf(c) == delivered && w.firstOffer[c.items[n-1]] > w.from {
			break
		}
		w.head[side], w.moved[side] = int32(c.Index), int32(n)
		outcome = try(exactly(n))
	}
	return outcome
}

// mayEndFrom returns a time before which c cannot have ended.
func (p *problem) mayEndFrom(c *call) int {
	time := c.Called
	if c.ArrivesBy < c.Returned { // it is parked at every idle before its return
		idles := p.Part.Idles
		time = idles[sort.Search(len(idles), func(i int) bool { return idles[i].At > c.Returned })-1].At
	}
	switch {
	case c.role == dequeuer && c.code == status.OK:
		for _, item := range c.items {
			time = max(time, p.firstOffer[item])
		}
	case c.inLine() && c.code != status.OK && c.code != anyCode && c.code != status.ResourceExhausted:
		time = max(time, min(c.Cancelled, p.firstClose))
	}
	return time
}

// guessBuffer tries each size that the counts allow, open and closed, and for a
// seeded shuffle each number of samples drawn.
func (w *window) guessBuffer(moved [2]span) outcome {
	before, puts, takes := w.mark(), moved[in], moved[out]
	for _, closed := range []bool{false, true}[:1+number(w.firstClose < w.from)] {
		putBack := int64(number(closed) * w.largest)
		for size := max(0, puts.least-takes.most); size <= min(puts.most-takes.least, w.Capacity+putBack); size++ {
			var draws span
			if w.seeded() {
				draws = span{max(takes.least, puts.least-size), min(takes.most, puts.most-size) + putBack}
			}
			for n := draws.least; n <= draws.most; n++ {
				w.closed, w.size, w.draws = closed, int32(size), int32(n)
				if w.free {
					w.wild = w.size + w.moved[out]
				} else if w.FIFO() {
					w.front = int32(w.largest) // which leaves room for a put-back
				}
				if outcome := w.explore(); outcome != exhausted {
					return outcome
				}
				w.undo(&before)
			}
		}
	}
	if w.budget.Spend() {
		return stopped
	}
	return exhausted
}

// explore searches from the present state.
func (w *window) explore() outcome {
	if w.budget.Spend() {
		return stopped
	}
	passed := w.at
	w.advance()
	return w.search(func() bool {
		if len(w.stack) > 0 {
			passed = w.stack[len(w.stack)-1].at
		}
		for int(w.at-w.first) >= len(w.sizes) {
			w.sizes = append(w.sizes, nothing)
		}
		for at := passed; at <= w.at && w.phase == between; at++ {
			w.sizes[at-w.first] = w.sizes[at-w.first].join(exactly(int(w.size)))
		}
		w.passed = w.at > w.goal
		return !w.passed && !w.full()
	})
}

func (w *window) full() bool { return int64(len(w.dead))*deadBytes > w.budget.Memory }

// proof returns what an exhausted window has shown.
func (w *window) proof() *Proof {
	if len(w.sizes) == 0 { // the counts allow no state at all
		w.sizes = []span{nothing}
	}
	checks := w.checks[w.first:][:len(w.sizes)]
	return &Proof{From: w.from, Stuck: checks[len(checks)-1].time, checks: slices.Clone(checks), sizes: w.sizes}
}

// doubts returns, for each check, how many open calls may or may not have ended by then.
func (p *problem) doubts() []int32 {
	counts := make([]int32, len(p.checks)+1)
	firstAfter := func(time int) int {
		return sort.Search(len(p.checks), func(i int) bool { return p.checks[i].time > time })
	}
	for i := range p.calls {
		if c := &p.calls[i]; c.role != observer && p.mayEndFrom(c) < c.Returned {
			counts[firstAfter(p.mayEndFrom(c))]++
			counts[firstAfter(c.Returned)]--
		}
	}
	for i := range p.checks {
		counts[i+1] += counts[i]
	}
	return counts
}
