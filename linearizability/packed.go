package linearizability

import (
	"context"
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

	parts  func() []*part.Part
	unpack func() *history.History
}

// ReadPacked is [history.Read] for histories that may be long.
func ReadPacked(r io.Reader, file string) iter.Seq2[*Packed, error] {
	pack := func(l *part.Log) *Packed {
		return &Packed{l.Header, len(l.Calls), sync.OnceValue(l.Split), sync.OnceValue(l.History)}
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

// Check is [Check] of p's History, which it builds only to explain a violation or
// for an ordinary queue.
func (p *Packed) Check(ctx context.Context, opts Options) (Report, error) {
	if p.Object != "" {
		return Check(ctx, p.History(), opts)
	}
	report, culprit := judgeParts(ctx, p.parts(), opts)
	if report.Verdict == Illegal {
		report.Violation = violation(ctx, p.History(), culprit, opts)
	}
	return report, nil
}
