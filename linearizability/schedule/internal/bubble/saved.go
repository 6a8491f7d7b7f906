package bubble

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/sluice/sluice/linearizability/schedule"
	"github.com/sluice/sluice/linearizability/schedule/testrun"
)

// A saved is the schedule of a failure, as docs/bubbles.md defines its file.
type saved struct {
	Format   int               `json:"bubble_schedule"`
	Test     string            `json:"test"`
	Bubble   int               `json:"bubble"`
	Seed     uint64            `json:"seed"`
	Switches []schedule.Switch `json:"switches"`

	file string
}

const (
	savedFormat = 1
	// mostSaved is the size of the largest file that is read.
	mostSaved = 64 << 20
)

// save writes a failure's schedule to a file whose name is a hash of it.
func (b *bubble) save(o *outcome) (file string, err error) {
	s := saved{Format: savedFormat, Test: b.t.Name(), Bubble: b.ordinal, Seed: o.seed, Switches: o.switches}
	data, err := json.Marshal(s)
	if err != nil {
		return "", err
	}
	file, err = testrun.Save(testrun.Folder("", s.Test), data, map[string][]byte{testrun.BubbleExtension: append(data, '\n')})
	return file + testrun.BubbleExtension, err
}

// loadSaved returns the bubble's failures of earlier runs, with the one that
// -sluice.schedule names first. A file that cannot be read fails the test.
func (b *bubble) loadSaved() (all []saved) {
	files := testrun.Saved(testrun.Folder("", b.t.Name()), testrun.BubbleExtension)
	if filepath.Ext(b.Schedule) == testrun.BubbleExtension {
		files = slices.Insert(files, 0, b.Schedule)
	}
	for _, file := range files {
		s, err := load(testrun.InPackage(file))
		if err != nil {
			b.t.Fatal(err)
		}
		if s.file = file; s.Test == b.t.Name() && s.Bubble == b.ordinal {
			all, b.summary.Replayed = append(all, s), b.summary.Replayed || file == b.Schedule
		}
	}
	return all
}

func load(file string) (s saved, err error) {
	if info, err := os.Stat(file); err == nil && info.Size() > mostSaved {
		return s, fmt.Errorf("%s is larger than %d MiB", file, mostSaved>>20)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return s, err
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	err = json.Unmarshal(data, &s)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return s, fmt.Errorf("%s, line %d: %w", file, 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	switch {
	case s.Format > savedFormat:
		err = fmt.Errorf("the schedule has format %d, and this version of sluice reads up to %d", s.Format, savedFormat)
	case err != nil:
	case s.Format < 1:
		err = errors.New(`this is no schedule of a bubble, which has the field "bubble_schedule"`)
	case slices.ContainsFunc(s.Switches, func(w schedule.Switch) bool { return w.Task < 0 || w.At < 0 || w.To < 1 }):
		err = errors.New(`a switch needs "goroutine" and "at" from 0, and "to" from 1`)
	}
	if err != nil {
		return s, fmt.Errorf("%s: %w", file, err)
	}
	return s, nil
}
