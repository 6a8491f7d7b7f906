package script

import (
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
	WantEvent int // likewise of want
	Call      spec.Call
	Got, Want *spec.Result // nil if the call is still parked
}

// Compare returns the first difference between two runs of one stepped script,
// or nil. Returns that stand between the same two steps may come in any order.
//
// With messages, it also compares the texts of CANCELLED, ABORTED and
// OUT_OF_RANGE, where want has one. Those are the texts that programs match on.
func Compare(got, want *history.History, messages bool) *Difference {
	calls := map[spec.ID]history.Event{}
	for _, e := range slices.Concat(got.Events, want.Events) {
		if e.Kind == history.Call {
			calls[e.ID] = e
		}
	}
	gotSteps, wantSteps := split(got), split(want)
	for i := range min(len(gotSteps), len(wantSteps)) {
		g, w := gotSteps[i], wantSteps[i]
		// A recording may stop before the returns that its last step brings.
		cutShort := i == len(wantSteps)-1 && want.Events[w.last].Kind != history.Idle
		for _, gi := range g.returns {
			e := &got.Events[gi]
			d := &Difference{Event: gi, WantEvent: w.last, Call: *calls[e.ID].Call, Got: &e.Result}
			if wi := w.find(e.ID); wi >= 0 {
				d.WantEvent, d.Want = wi, &want.Events[wi].Result
				if !d.Got.Equal(*d.Want) || messages && !sameText(*d.Got, *d.Want, want.Dialect, calls[e.ID].Cancelled) {
					return d
				}
			} else if !cutShort {
				return d
			}
		}
		for _, wi := range w.returns {
			if e := &want.Events[wi]; g.find(e.ID) < 0 {
				return &Difference{Event: g.last, WantEvent: wi, Call: *calls[e.ID].Call, Want: &e.Result}
			}
		}
	}
	return nil
}

// An aftermath is what follows a call or a cancel, up to the next one or an idle.
type aftermath struct {
	first, last int             // the indexes of the step's own event and of the last one
	returns     []int           // those of the returns
	returnOf    map[spec.ID]int // and of each call's return in the whole history
}

func split(h *history.History) []aftermath {
	all := make([]aftermath, 0, len(h.Events)/2)
	returnOf := map[spec.ID]int{}
	for i, e := range h.Events {
		if e.Kind == history.Call || e.Kind == history.Cancel {
			all = append(all, aftermath{first: i, returnOf: returnOf})
		}
		if len(all) == 0 {
			continue
		}
		a := &all[len(all)-1]
		if h.Events[a.last].Kind == history.Idle && a.last > a.first {
			continue // a return that comes after the idle is too late to count
		}
		a.last = i
		if e.Kind == history.Return {
			a.returns, returnOf[e.ID] = append(a.returns, i), i
		}
	}
	return all
}

// find returns the index of the return of call id, or -1 if a lacks it.
func (a aftermath) find(id spec.ID) int {
	if i := a.returnOf[id]; a.first < i && i <= a.last {
		return i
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
	wantSteps := split(want)
	for i, g := range split(got) {
		if i == len(wantSteps) {
			return
		}
		w := wantSteps[i]
		for j := g.first; j <= g.last; j++ {
			e, match := &got.Events[j], w.last
			if j == g.first {
				match = w.first
			} else if k := w.find(e.ID); k >= 0 {
				match = k
			}
			e.Line = want.Line(match)
		}
	}
}
