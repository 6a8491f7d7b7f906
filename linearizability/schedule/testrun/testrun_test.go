package testrun

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestConclude(t *testing.T) {
	ran := Summary{Controlled: []string{"TestA"}, Uncontrolled: []string{"TestB (NoBubble)"}, Schedules: 7, Sampled: 1}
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
		var all Summary
		for _, one := range c.summaries {
			all.Add(one)
		}
		lines, doubt := Settings{Flags: c.flags}.Conclude(all, false)
		if !strings.Contains(strings.Join(lines, "\n"), c.says) || !strings.Contains(doubt, c.doubts) || (doubt == "") != (c.doubts == "") {
			t.Errorf("got %q and the doubt %q, want %q and %q", lines, doubt, c.says, c.doubts)
		}
	}
}

func TestAFailureIsSavedEvenIfItsFolderCannotBeMade(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	folder, files := filepath.Join(t.TempDir(), "TestA"), map[string][]byte{".a": []byte("one"), ".b": nil}
	name, err := Save(folder, []byte("key"), files)
	if got := Saved(folder, ".a"); err != nil || !slices.Equal(got, []string{name + ".a"}) {
		t.Fatalf("%s has %q, want only %s.a (%v)", folder, got, name, err)
	}
	other, err := Save(name+".a", []byte("key"), files) // which is a file
	if data, _ := os.ReadFile(other + ".a"); err != nil || string(data) != "one" || filepath.Base(other) != filepath.Base(name) {
		t.Errorf("%s.a has %q (%v), want the same name and content in another folder", other, data, err)
	}
}

func TestFolderStaysInside(t *testing.T) {
	if got := Folder("root", "TestA/../b c"); strings.ReplaceAll(got, `\`, "/") != "root/TestA/_../b+c" {
		t.Errorf("the folder is %q", got)
	}
}
