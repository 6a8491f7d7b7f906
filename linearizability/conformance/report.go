package conformance

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability/internal/driving/runner"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// report fails t with a finding, and saves its history.
func (s *suite) report(t *testing.T, f *finding, again string) {
	text := s.describe(f)
	if file, err := s.save(f.history); err != nil {
		text += fmt.Sprintf("  saved:  nowhere: %v\n", err)
	} else {
		text += fmt.Sprintf("  saved:  %s\n", quote(file))
	}
	if again != "" {
		text += fmt.Sprintf("  again:  %s\n", again)
	}
	if !f.script.Stepped() {
		text += "          (this takes a race, so it may not show every time)\n"
	}
	if f.fault == nil && s.NoBubble && !s.Opaque {
		text += "          (if calls wait on real timers, the idles here may be premature: set Options.Opaque)\n"
	}
	io.WriteString(t.Output(), text)
	t.Fail()
}

// describe says what went wrong, and shows the history.
func (s *suite) describe(f *finding) string {
	if f.fault == nil {
		return s.judge.explain(f.history)
	}
	return s.judge.soFar(f.fault, f.history) + "\n" + stackOf(f.fault)
}

// stackOf returns the stack of the goroutine at fault, if that is known.
func stackOf(fault error) string {
	var stack string
	if p, ok := errors.AsType[*runner.PanicError](fault); ok {
		stack = p.Stack
	} else if h, ok := errors.AsType[*hangError](fault); ok {
		stack = h.stack
	}
	if stack == "" {
		return ""
	}
	return strings.TrimSpace(ownFrame.ReplaceAllString(stack, "")) + "\n\n"
}

// ownFrame matches the two lines of a stack frame that is the suite's and not
// the subject's.
var ownFrame = regexp.MustCompile(`(?m)^(runtime/debug\.|panic\(|.*/sluice/linearizability/(conformance|internal/driving/runner)\.).*\n\t.*\n?`)

// save writes h to a new file that outlives the test, and returns its name.
func (s *suite) save(h *history.History) (string, error) {
	if s.Dir != "" {
		if err := os.MkdirAll(s.Dir, 0o777); err != nil {
			return "", err
		}
	}
	file, err := os.CreateTemp(s.Dir, "sluice-*.jsonl")
	if err != nil {
		return "", err
	}
	saved := *h
	saved.Source = s.judge.source()
	return file.Name(), errors.Join(history.Write(file, &saved), file.Close())
}

// repeatCommand returns the command that runs t again with the same scripts.
func (s *suite) repeatCommand(t *testing.T) string {
	command := "go test"
	if dir, err := os.Getwd(); err == nil {
		command += " -C " + quote(dir)
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	command += fmt.Sprintf(" -run %s -sluice.seed=%d", quote(pattern), s.Seed)
	if s.Runs != defaultRuns {
		command += fmt.Sprintf(" -sluice.runs=%d", s.Runs)
	}
	return command
}

var bareWord = regexp.MustCompile(`^[\w./-]+$`)

// quote makes s one word for a POSIX shell.
func quote(s string) string {
	if bareWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(spec.Printable(s), "'", `'\''`) + "'"
}
