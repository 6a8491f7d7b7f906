package testrun

import (
	"errors"
	"flag"
	"math/rand/v2"
	"strconv"
	"time"
)

// Flags are the -sluice flags. A zero leaves the choice to the test.
type Flags struct {
	Seed       uint64
	Runs       int
	Time       time.Duration
	Schedule   string
	Exhaustive int
}

// Register defines the flags, with f's values as their defaults.
func (f *Flags) Register(set *flag.FlagSet) {
	set.Func("sluice.seed", "sluice: seed of the scripts and schedules, a `number` or random (default: as the test says, or 1)", func(text string) (err error) {
		if text == "random" {
			f.Seed = 1 + rand.Uint64N(1e9)
		} else if f.Seed, err = strconv.ParseUint(text, 0, 64); err != nil {
			return errors.New(`it is neither a number nor "random"`)
		}
		return nil
	})
	set.IntVar(&f.Runs, "sluice.runs", f.Runs, "sluice: histories in each generated subtest (default: as the test says, or 500)")
	set.DurationVar(&f.Time, "sluice.time", f.Time, "sluice: go on with each suite for this long, in place of a number of runs")
	set.StringVar(&f.Schedule, "sluice.schedule", f.Schedule, "sluice: run only the schedule that a failure has saved in this `file`")
	set.IntVar(&f.Exhaustive, "sluice.exhaustive", f.Exhaustive, "sluice: also run every `n`th small script under every schedule (1: all of them)")
}

// Validate refuses values that mean nothing.
func (f *Flags) Validate() error {
	if f.Runs < 0 || f.Time < 0 || f.Exhaustive < 0 {
		return errors.New("-sluice.runs, -sluice.time and -sluice.exhaustive must not be negative")
	}
	return nil
}
