package linearizability

import (
	"context"
	"errors"
	"io"
	"iter"
	"sync"

	"github.com/sluice/sluice/linearizability/internal/checking/part"
	"github.com/sluice/sluice/spec/history"
)

// A Packed is a history as the checker keeps it, which takes well under half the
// memory of a [history.History]. Only [ReadPacked] makes one.
type Packed struct {
	history.Header
	Calls int // how many it has

	file   string
	log    *part.Log
	parts  func() []*part.Part
	unpack func() *history.History
}

// pack returns a well-formed history as the checker keeps it.
func pack(h *history.History) *Packed {
	l := part.LogOf(h.Header, h.Events)
	return &Packed{log: l, parts: l.Split, unpack: func() *history.History { return h }}
}

// ReadPacked is [history.Read] for histories that may be long.
func ReadPacked(r io.Reader, file string) iter.Seq2[*Packed, error] {
	pack := func(l *part.Log) *Packed {
		return &Packed{l.Header, len(l.Calls), file, l, sync.OnceValue(l.Split), sync.OnceValue(l.History)}
	}
	return func(yield func(*Packed, error) bool) {
		var l *part.Log
		for e, err := range history.Scan(r, file) {
			switch {
			case err != nil:
				yield(nil, err)
				return
			case e.Kind != history.Begin:
				l.Add(e)
			case l != nil && !yield(pack(l), nil):
				return
			default:
				l = part.NewLog(*e.Header)
			}
		}
		yield(pack(l), nil)
	}
}

// History returns what [history.Read] would have. It is built at the first call.
func (p *Packed) History() *history.History { return p.unpack() }

// Check is [Check] of p's History, which it builds only to explain a violation.
func (p *Packed) Check(ctx context.Context, opts Options) (Report, error) {
	report, c, err := p.judge(ctx, opts)
	if malformed, ok := errors.AsType[*history.Error](err); ok {
		malformed.File = p.file
	}
	if report.Verdict != Illegal {
		return report, err
	}
	h := p.History()
	explaining, cancel := opts.withTimeout(ctx)
	defer cancel()
	if h.Object != "" {
		return Report{Verdict: Illegal, Violation: explainObject(explaining, p.log, opts)}, nil
	}
	return confirmed(ctx, h, c, explain(explaining, h, c, opts), opts), nil
}
