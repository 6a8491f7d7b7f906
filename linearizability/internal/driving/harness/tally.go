package harness

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/linearizability"
)

// ErrUndecided is the third outcome: nothing was found to be wrong, but too little was
// tested for a pass. Whatever runs a harness must never report success beside it.
var ErrUndecided = errors.New("undecided")

// A Tally counts the trials that have not failed, and says whether they make a pass.
type Tally struct {
	Legal, Undecided int

	Schedules int      // how many ran under the scheduler
	Lost      int      // how often that lost control and got it back
	Needed    bool     // without it, some would have hung
	Left      []string // packages that synchronised in them, but have no points
}

// Count adds a trial.
func (c *Tally) Count(t Trial) {
	switch {
	case t.Failed():
	case t.Verdict == linearizability.Legal:
		c.Legal++
	default:
		c.Undecided++
	}
	if t.Lost {
		c.Lost++
	}
	if t.Schedule != nil {
		c.Schedules, c.Needed = c.Schedules+1, c.Needed || t.Schedule.Needed
		c.Left = slices.Compact(slices.Sorted(slices.Values(append(c.Left, t.Schedule.Left...))))
	}
}

const (
	// A pass needs this many legal histories for each that is undecided.
	legalPerUndecided = 20
	// A run that can go on does so after this many that are undecided, or lost, whatever its size.
	fewDoubts = 3
)

// Doubt returns nil if the trials make a pass, and otherwise wraps [ErrUndecided].
func (c *Tally) Doubt() error {
	switch {
	case c.Lost > fewDoubts:
		return fmt.Errorf("%w: the scheduler lost control %d times", ErrUndecided, c.Lost)
	case c.Undecided*legalPerUndecided > c.Legal:
		return fmt.Errorf("%w: the checker gave up on %d of %d histories, which is too many for a pass", ErrUndecided, c.Undecided, c.Legal+c.Undecided)
	case c.Legal == 0:
		return fmt.Errorf("%w: no history was judged", ErrUndecided)
	}
	return nil
}

// Hopeless is Doubt for a run that is going to go on to the planned number of legal
// histories, or further. It is nil as long as that may make a pass.
func (c *Tally) Hopeless(planned int) error {
	if c.Lost > fewDoubts || c.Undecided > max(planned/legalPerUndecided, fewDoubts) {
		return c.Doubt()
	}
	return nil
}

// KeepsUp reports whether the checker decides enough of the wide histories counted for the
// next to race. If not, that one is to be stepped: where a wrong guess at the order
// of a race shows only a backlog later, each undecided history costs a whole search.
func (c *Tally) KeepsUp() bool { return c.Undecided < 2+c.Legal/100 }
