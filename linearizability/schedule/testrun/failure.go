package testrun

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// These end the name of a file that has a schedule of a suite, and of a bubble.
const SuiteExtension, BubbleExtension = ".schedule", ".switches"

// packageFolder is read before a test can change it.
var packageFolder, _ = os.Getwd()

// Folder returns where a test's failures are kept: under root, or by default under
// testdata/sluice in its package.
func Folder(root, test string) string {
	path := cmp.Or(root, filepath.Join("testdata", "sluice"))
	for part := range strings.SplitSeq(test, "/") {
		if part = url.QueryEscape(part); strings.Trim(part, ".") == "" {
			part = "_" + part
		}
		path = filepath.Join(path, part)
	}
	return path
}

// Save writes the files of a failure, which go by extension, to a folder. If that is "" or cannot be
// written to, it makes a temporary one. The files' name, which it returns without an
// extension, is a hash of the key, so one failure has one name.
func Save(folder string, key []byte, files map[string][]byte) (name string, err error) {
	write := func(folder string) error {
		name = filepath.Join(folder, fmt.Sprintf("%.6x", sha256.Sum256(key)))
		err := os.MkdirAll(InPackage(folder), 0o777)
		for extension, data := range files {
			err = errors.Join(err, os.WriteFile(InPackage(name+extension), data, 0o666))
		}
		return err
	}
	if folder != "" && write(folder) == nil {
		return name, nil
	}
	if folder, err = os.MkdirTemp("", "sluice-"); err == nil {
		err = write(folder)
	}
	return name, err
}

// Saved returns the files in a folder that have the extension.
func Saved(folder, extension string) (files []string) {
	entries, _ := os.ReadDir(InPackage(folder))
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == extension {
			files = append(files, filepath.Join(folder, entry.Name()))
		}
	}
	return files
}

// InPackage returns the full name of a file that is named from the package's folder.
func InPackage(file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(packageFolder, file)
}

// Again returns the line of a report with the command that runs one test again.
func Again(controlled bool, test string, flags ...string) string {
	command := "go test"
	if settings := Current(); controlled && settings != nil {
		command = settings.Command
	} else if controlled {
		command = "sluice test"
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
	return Field("again", command+" "+ShellWords(append([]string{"-C", packageFolder, "-run", pattern}, flags...)...))
}
