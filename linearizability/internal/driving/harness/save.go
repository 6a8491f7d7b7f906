package harness

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sluice/sluice/spec/history"
)

// ScheduleExtension ends the name of a saved schedule.
const ScheduleExtension = ".schedule"

// Save writes the trial's history to a file in dir, and its script with any switches to
// one beside it. Their name is a hash of that script, so one failure has one pair of files.
func (t Trial) Save(dir, source string) (historyFile, scheduleFile string, err error) {
	saved := *t.History
	saved.Source = source
	var events, steps bytes.Buffer
	if err := errors.Join(history.Write(&events, &saved), t.Script.Write(&steps), os.MkdirAll(dir, 0o777)); err != nil {
		return "", "", err
	}
	_, unnamed, _ := bytes.Cut(steps.Bytes(), []byte("\n"))
	name := filepath.Join(dir, fmt.Sprintf("%.6x", sha256.Sum256(unnamed)))
	historyFile, scheduleFile = name+".jsonl", name+ScheduleExtension
	return historyFile, scheduleFile, errors.Join(os.WriteFile(historyFile, events.Bytes(), 0o666), os.WriteFile(scheduleFile, steps.Bytes(), 0o666))
}
