package plan

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/problem"
)

// A Reading says how the roots of a plan are read. pipeline.Reading explains the fields.
type Reading struct {
	Fit           bool
	StepsPerEpoch int64
	Skip          func(loop int) int64
	Loops         int
	Timeout       time.Duration
}

// Some doubts show only in reading. So that they stop the answer before its first
// element, that much is read first. The smaller size is for a dataset with no end.
const (
	heldBytes, heldBytesOfEndless = 32 << 20, 1 << 20
	heldTime                      = time.Second
)

// loops reads the roots in turn, one loop of each.
type loops struct {
	Reading
	readers []*reader
	loop    int  // that is being read
	begun   bool // that loop has

	// What has been read early: the elements of each loop, of which all but the
	// last have ended, and the error after those.
	held   [][]kernel.Element
	failed error
}

// Loops returns the loops over the roots, without end, and the elements of each as JSON.
func (p *Plan) Loops(ctx context.Context, setting Setting, r Reading) (_ iter.Seq[iter.Seq2[[]byte, error]], err error) {
	defer problem.Catch(&err)
	s := p.start(setting, true)
	if err := s.Weigh(s.doubts...); err != nil {
		// The refusal may say that the order is certain, which only reading can show.
		if setting.Accepts == problem.Exact {
			setting.Policy = &Policy{Accepts: problem.Positions}
			if _, graver := p.Loops(ctx, setting, r); errors.Is(graver, problem.ErrUnsure) {
				return nil, graver
			}
		}
		return nil, err
	}
	l := &loops{Reading: r, held: make([][]kernel.Element, 1)}
	for _, n := range p.Roots {
		l.readers = append(l.readers, &reader{session: s, node: n, fit: r.Fit, ctx: &timedContext{Context: ctx, timeout: r.Timeout}})
	}
	l.readers[0].steps = r.StepsPerEpoch
	if setting.Accepts < problem.Assumed {
		limit := int64(heldBytes)
		if s.compile(p.Roots[0]).Cardinality() == kernel.Infinite && r.StepsPerEpoch == 0 {
			limit = heldBytesOfEndless
		}
		if l.hold(limit); errors.Is(l.failed, problem.ErrUnsure) {
			return nil, l.failed
		}
	}
	return l.all, nil
}

// read returns the next element, or kernel.ErrEnd at the end of each loop.
func (l *loops) read() (kernel.Element, error) {
	turn := l.loop % len(l.readers)
	r := l.readers[turn]
	if !l.begun {
		if l.begun = true; l.Skip != nil {
			r.skip = l.Skip(l.loop)
		}
		if l.Fit && (l.loop == 0 || turn == 1) {
			r.restart()
		}
		if err := r.begin(); err != nil {
			return kernel.Element{}, err
		}
	}
	e, err := r.next()
	if err == kernel.ErrEnd {
		l.loop, l.begun = l.loop+1, false
	}
	return e, err
}

// hold reads early, up to a number of bytes.
func (l *loops) hold(limit int64) {
	var first time.Time
	for l.failed == nil && l.loop < max(l.Loops, 1) && limit > 0 && (first.IsZero() || time.Since(first) < heldTime) {
		e, err := l.read()
		switch limit -= e.Footprint(); err {
		case nil:
			if l.held[l.loop] = append(l.held[l.loop], e); first.IsZero() {
				first = time.Now()
			}
		case kernel.ErrEnd:
			l.held = append(l.held, nil)
		default:
			l.failed = err
		}
	}
}

// next is read, but starts with what is held.
func (l *loops) next() (e kernel.Element, err error) {
	switch {
	case len(l.held[0]) > 0:
		e, l.held[0] = l.held[0][0], l.held[0][1:]
		return e, nil
	case len(l.held) > 1:
		l.held[0], l.held = nil, l.held[1:]
		return e, kernel.ErrEnd
	case l.failed != nil:
		return e, l.failed
	}
	l.held[0] = nil // to free its memory
	return l.read()
}

func (l *loops) all(yield func(iter.Seq2[[]byte, error]) bool) {
	var line []byte
	for loop, finished := 0, true; finished; loop++ {
		layout := l.readers[loop%len(l.readers)].node.Layout
		finished = false
		if !yield(func(yield func([]byte, error) bool) {
			for !finished {
				e, err := l.next()
				if finished = err == kernel.ErrEnd; finished {
					return
				}
				if err != nil {
					yield(nil, err)
					return
				}
				if line = layout.appendJSON(line[:0], e, new(int)); !yield(line, nil) {
					return
				}
			}
		}) {
			return
		}
	}
}
