// Package testrun is what the command sluice test and the test binaries that it runs
// tell each other. It may change in any release.
//
// They share a folder. The command leaves its [Settings] there, and each binary a
// [Summary] of what it has controlled.
package testrun

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

const (
	FolderVariable = "SLUICE_TEST_FOLDER" // of the environment, which names the folder
	settingsFile   = "settings.json"
	summaryFiles   = "summary-*.json"
)

// Settings say how to run the tests.
type Settings struct {
	Flags
	Command  string   // repeats a failure: sluice test, with the flags that shape the build
	Packages []string // the only ones with points, if -deps has narrowed them
}

// Offer writes the settings into the folder that [FolderVariable] is going to name.
func (s Settings) Offer(folder string) error {
	data, err := json.Marshal(s)
	return errors.Join(err, os.WriteFile(filepath.Join(folder, settingsFile), data, 0o666))
}

// Current returns the settings of the command that runs this process, or nil if none does.
var Current = sync.OnceValue(func() *Settings {
	folder := os.Getenv(FolderVariable)
	if folder == "" {
		return nil
	}
	var s Settings
	data, err := os.ReadFile(filepath.Join(folder, settingsFile))
	if err != nil || json.Unmarshal(data, &s) != nil {
		return nil // the command has ended
	}
	return &s
})

var own struct {
	sync.Mutex
	Summary
	file *os.File
}

// Record adds to the summary of this process, and passes that on at once, since
// the process may not end in good order.
func Record(more Summary) error {
	// go test notes that a test has read the variable, and so never gives a cached
	// result for it, which would have no summary.
	folder := os.Getenv(FolderVariable)
	if Current() == nil || folder == "" {
		return nil
	}
	own.Lock()
	defer own.Unlock()
	for i, test := range more.Controlled {
		more.Controlled[i] = packageFolder + " " + test
	}
	own.Add(more)
	data, err := json.Marshal(own.Summary)
	if own.file == nil && err == nil {
		own.file, err = os.CreateTemp(folder, summaryFiles)
	}
	if err == nil {
		_, err = own.file.WriteAt(data, 0)
		err = errors.Join(err, own.file.Truncate(int64(len(data))))
	}
	return err
}

// Collect adds up the summaries in a folder.
func Collect(folder string) (all Summary, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if is, _ := filepath.Match(summaryFiles, entry.Name()); is {
			var s Summary
			if data, readErr := os.ReadFile(filepath.Join(folder, entry.Name())); readErr != nil || json.Unmarshal(data, &s) != nil {
				err = fmt.Errorf("a test binary has left a damaged summary: %w", errors.Join(readErr, errors.New(entry.Name())))
			}
			all.Add(s)
		}
	}
	return all, err
}
