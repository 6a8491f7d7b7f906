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
	report, c, err := judgeLog(ctx, p.log, p.parts, opts)
	if malformed, ok := errors.AsType[*history.Error](err); ok {
		malformed.File = p.file
	}
	if report.Verdict == Illegal {
		report = explained(ctx, p.History(), c, opts)
	}
	return report, err
}
