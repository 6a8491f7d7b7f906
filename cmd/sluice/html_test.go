package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// wrongOptional is illegal, since OptionalNone has an output.
const wrongOptional = `{"event":"call","id":1,"op":"OptionalNone"}
{"event":"return","id":1}
`

func TestCheckWritesOnePageForEachHistory(t *testing.T) {
	var input strings.Builder
	for _, name := range []string{"../../up", "/up", "UP", "", `C:\\NUL\u0000\u001b`, "-rf", strings.Repeat("x", 5000)} {
		fmt.Fprintf(&input, `{"event":"begin","format":1,"name":"%s"}`+"\n%s", name, wrongOptional)
	}
	dir := filepath.Join(t.TempDir(), "new", "pages")
	wantDriven(t, input.String(), []string{"check", "--html", dir, "-"}, 1, `page:   .*0001-up\.html'?\n  again:`)
	wantDriven(t, input.String(), []string{"check", "--html", dir, "--json", "-"}, 1, `"page":".*0004\.html"`)

	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	want := []string{"0001-up.html", "0002-up.html", "0003-UP.html", "0004.html", "0005-C-NUL.html", "0006-rf.html",
		"0007-" + strings.Repeat("x", 80) + ".html"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("pages (-want +got):\n%s", diff)
	}
	if page, err := os.ReadFile(filepath.Join(dir, want[2])); err != nil || !strings.Contains(string(page), "<title>UP, line 9:") {
		t.Errorf("the third page is not that of the third history: %v", err)
	}
}

func TestCheckGivesTheVerdictThoughThePageCannotBeWritten(t *testing.T) {
	file := filepath.Join(t.TempDir(), "taken")
	if err := os.WriteFile(file, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	wantDriven(t, wrongOptional, []string{"check", "--html", file, "-"}, 2, `rule:(?s:.*)sluice: mkdir .*taken`)
}
