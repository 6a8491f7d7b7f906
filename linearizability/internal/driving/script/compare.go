package script

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
)

// A Difference is the first point at which two runs of a stepped script part.
type Difference struct {
	Event     int // the index of the event of got that shows it
	Call      spec.ID
	Got, Want *spec.Result // nil if the call is still parked
}

// Compare returns the first difference between two runs of one stepped script,
// or nil. Returns that stand between the same two steps may come in any order.
//
// With messages, it also compares the texts of CANCELLED, ABORTED and
// OUT_OF_RANGE, where want has one. Those are the texts that programs match on.
func Compare(got, want *history.History, messages bool) *Difference {
	early := map[spec.ID]bool{} // the calls that start cancelled
	var g, w stepEvents
	for g.next(got) && w.next(want) {
		if e := &want.Events[w.first]; e.Cancelled {
			early[e.ID] = true
		}
		// A recording may stop before the returns that its last step brings.
		cutShort := w.end == len(want.Events) && want.Events[w.last].Kind != history.Idle
		for i := g.first; i <= g.last; i++ {
			e := &got.Events[i]
			switch k := w.find(e); {
			case e.Kind != history.Return:
			case k >= 0:
				if r := &want.Events[k].Result; !e.Result.Equal(*r) || messages && !sameText(e.Result, *r, want.Dialect, early[e.ID]) {
					return &Difference{i, e.ID, &e.Result, r}
				}
			case !cutShort:
				return &Difference{i, e.ID, &e.Result, nil}
			}
		}
		for i := w.first; i <= w.last; i++ {
			if e := &want.Events[i]; e.Kind == history.Return && g.find(e) < 0 {
				return &Difference{g.last, e.ID, nil, &e.Result}
			}
		}
	}
	return nil
}

// A stepEvents is what follows a call or a cancel, up to the next one or an idle.
// A return that comes after the idle is too late to count.
type stepEvents struct {
	first, last int // the indexes of the step's own event and of the last that counts
	end         int // that of the next step's event
	returns     []ending
}

type ending struct {
	id    spec.ID
	event int
}

// next moves on to the next step of h, and reports whether there is one.
func (a *stepEvents) next(h *history.History) bool {
	seek := func(i int) int {
		for i < len(h.Events) && h.Events[i].Kind != history.Call && h.Events[i].Kind != history.Cancel {
			i++
		}
		return i
	}
	a.first = seek(a.end)
	a.last, a.end, a.returns = a.first, seek(a.first+1), a.returns[:0]
	for a.last+1 < a.end && h.Events[a.last].Kind != history.Idle {
		if a.last++; h.Events[a.last].Kind == history.Return {
			a.returns = append(a.returns, ending{h.Events[a.last].ID, a.last})
		}
	}
	slices.SortFunc(a.returns, byID)
	return a.first < len(h.Events)
}

func byID(a, b ending) int { return cmp.Compare(a.id, b.id) }

// find returns the index of the return of e's call, or -1 if a lacks it.
func (a *stepEvents) find(e *history.Event) int {
	if i, found := slices.BinarySearchFunc(a.returns, ending{id: e.ID}, byID); found {
		return a.returns[i].event
	}
	return -1
}

// earlyTexts are what TensorFlow says of a call that is cancelled before it
// arrives, depending on how far it got.
var earlyTexts = []string{"", "Enqueue operation was cancelled", "Dequeue operation was cancelled"}

// laterSpelling turns the texts of dialect tf0 into those of tf2. Either will do in tf0.
var laterSpelling = regexp.MustCompile(`^(?:FIFO|Priority|RandomShuffle)(Queue '.*' is already closed\.)$`)

func sameText(got, want spec.Result, dialect spec.Dialect, cancelledEarly bool) bool {
	if dialect == spec.TF0 {
		for _, text := range []*string{&got.Message, &want.Message} {
			*text = strings.Replace(laterSpelling.ReplaceAllString(*text, "$1"), "RandomSuffleQueue", "RandomShuffleQueue", 1)
		}
	}
	switch {
	case want.Code != status.Cancelled && want.Code != status.Aborted && want.Code != status.OutOfRange:
		return true
	case cancelledEarly:
		return slices.Contains(earlyTexts, got.Message) || got.Message == want.Message
	}
	// A private queue has no name, and TensorFlow makes one up.
	if before, after, private := strings.Cut(want.Message, " '' "); private {
		return strings.HasPrefix(got.Message, before+" '") && strings.HasSuffix(got.Message, "' "+after)
	}
	return want.Message == "" || got.Message == want.Message
}

// Align gives each event of got the line of the matching event in want, or else
// the last line of the matching step, so that a report on got points into the
// file that was replayed.
func Align(got, want *history.History) {
	var g, w stepEvents
	for g.next(got) && w.next(want) {
		for j := g.first; j <= g.last; j++ {
			e, match := &got.Events[j], w.last
			if j == g.first {
				match = w.first
			} else if k := w.find(e); k >= 0 {
				match = k
			}
			e.Line = want.Line(match)
		}
	}
}
