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
	set.Var((*seed)(&f.Seed), "sluice.seed", "sluice: seed of the scripts and schedules, a `number` or random (default: as the test says, or 1)")
	set.IntVar(&f.Runs, "sluice.runs", f.Runs, "sluice: histories in each generated subtest (default: as the test says, or 500), and schedules of each bubble (default 1000)")
	set.DurationVar(&f.Time, "sluice.time", f.Time, "sluice: go on with each suite or bubble for this long, in place of a number of runs")
	set.StringVar(&f.Schedule, "sluice.schedule", f.Schedule, "sluice: repeat the failure that is saved in this `file`")
	set.IntVar(&f.Exhaustive, "sluice.exhaustive", f.Exhaustive, "sluice: run each bubble, and every `n`th small script of a suite, under every schedule")
}

type seed uint64

func (s *seed) String() string { return strconv.FormatUint(uint64(*s), 10) }

func (s *seed) Set(text string) error {
	n, err := strconv.ParseUint(text, 0, 64)
	if text == "random" {
		n = 1 + rand.Uint64N(1e9)
	} else if err != nil {
		return errors.New(`it is neither a number nor "random"`)
	}
	*s = seed(n)
	return nil
}

// Validate refuses values that mean nothing.
func (f *Flags) Validate() error {
	if f.Runs < 0 || f.Time < 0 || f.Exhaustive < 0 {
		return errors.New("-sluice.runs, -sluice.time and -sluice.exhaustive must not be negative")
	}
	return nil
}
