package testrun

import (
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"
)

func TestConclude(t *testing.T) {
	ran := Summary{Tests: map[string]string{"TestA": "", "TestB": "NoBubble"}, Schedules: 7, Sampled: 1}
	doubted := Summary{Doubts: []Doubt{{"TestD", "it keeps state"}, {"TestC", "it keeps state"}}}
	for _, c := range []struct {
		flags        Flags
		summaries    []Summary
		says, doubts string
	}{
		{Flags{}, []Summary{ran}, "7 schedules in 1 test; 1 bubble sampled, 0 searched completely; data races need -race\nnot controlled: TestB (NoBubble)", ""},
		{Flags{}, nil, "0 schedules", "no test ran under the scheduler"},
		{Flags{}, []Summary{ran, doubted}, "TestC, TestD: it keeps state", "no verdict on 2 bubbles"},
		{Flags{Schedule: "f"}, []Summary{ran}, "", "no test has replayed f"},
		{Flags{Schedule: "f"}, []Summary{ran, {Replayed: true}}, "", ""},
		{Flags{Exhaustive: 1}, []Summary{ran}, "", "no test has made the search"},
	} {
		lines, doubt := Settings{Flags: c.flags}.Conclude(c.summaries, false)
		if !strings.Contains(strings.Join(lines, "\n"), c.says) || !strings.Contains(doubt, c.doubts) || (doubt == "") != (c.doubts == "") {
			t.Errorf("got %q and the doubt %q, want %q and %q", lines, doubt, c.says, c.doubts)
		}
	}
}

func TestShellWordsStayWords(t *testing.T) {
	words := []string{"-run", "^Test$/a b", "it's", "$(true)", "\x1b[31m'\\\n", "é", ""}
	line := ShellWords(words...)
	if got, err := shell.Fields(line, nil); err != nil || !slices.Equal(got, words) || strings.ContainsAny(line, "\x1b\n") {
		t.Errorf("%q reads as %q, with the error %v", line, got, err)
	}
}

func TestFolderStaysInside(t *testing.T) {
	if got := Folder("root", "TestA/../b c"); strings.ReplaceAll(got, `\`, "/") != "root/TestA/_../b+c" {
		t.Errorf("the folder is %q", got)
	}
}
