package testrun

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// BubbleExtension ends the name of a file that has a schedule of a bubble.
const BubbleExtension = ".switches"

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
	return fmt.Sprintf("  again:  %s %s\n", command, ShellWords(append([]string{"-C", packageFolder, "-run", pattern}, flags...)...))
}

var plainWord = regexp.MustCompile(`^[\pL\d_@%+=:,./-]+$`)

// ShellWords quotes words for a POSIX shell. This package has only the standard library.
func ShellWords(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if escaped := strconv.Quote(word); strings.ContainsFunc(word, func(r rune) bool { return !strconv.IsPrint(r) }) {
			word = "$'" + strings.ReplaceAll(escaped[1:len(escaped)-1], "'", `\'`) + "'"
		} else if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		quoted[i] = word
	}
	return strings.Join(quoted, " ")
}
