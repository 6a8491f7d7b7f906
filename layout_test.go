package sluice_test

import (
	"cmp"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	module      = "github.com/sluice/sluice/"
	conformance = "linearizability/conformance"
	rapid       = "pgregory.net/rapid"
	porcupine   = "github.com/anishathalye/porcupine"
)

// mayImport lists every top-level folder, with the others that its non-test code
// may import. docs/architecture.md gives the reasons. Above all, model and impl
// must stay apart, or their agreement would prove nothing.
var mayImport = map[string][]string{
	"spec":            nil,
	"philox":          nil,
	"model":           {"spec", "philox"},
	"impl":            {"spec", "philox"},
	"vectors":         {"spec"},
	"linearizability": {"spec", "philox", "model", "vectors"},
	"cmd":             libraries,
	"docs":            libraries,
	"fuzz":            libraries,
}

var libraries = []string{"spec", "philox", "model", "impl", "vectors", "linearizability"}

func TestTopLevelIsFixed(t *testing.T) {
	found := map[string]bool{}
	// Histories and timelines are what running sluice here leaves behind.
	for _, file := range files(t) {
		if ext := path.Ext(file); strings.Contains(file, "/") && ext != ".jsonl" && ext != ".html" {
			found[top(file)] = true
		}
	}
	for folder := range found {
		if _, ok := mayImport[folder]; !ok {
			t.Errorf("%s/ is not one of the top-level folders", folder)
		}
	}
	for folder := range mayImport {
		if !found[folder] {
			t.Errorf("%s/ is missing", folder)
		}
	}
}

// This test reads the source, so that no build constraint can hide an import.
func TestImportsRunOneWay(t *testing.T) {
	for _, file := range files(t) {
		if path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") {
			continue
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		for _, spec := range parsed.Imports {
			imported, err := strconv.Unquote(spec.Path.Value)
			if err == nil {
				err = checkImport(path.Dir(file), imported)
			}
			if err != nil {
				t.Errorf("%s imports %s: %v", file, imported, err)
			}
		}
	}
}

// This one asks the go command, which also sees what other modules bring in.
func TestNothingComesInIndirectly(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")
	list.Stderr = t.Output()
	out, err := list.Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list printed %q: %v", out, err)
	}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		pkg := strings.TrimPrefix(fields[0], module)
		for _, dep := range fields[1:] {
			if err := checkImport(pkg, dep); err != nil {
				t.Errorf("%s depends on %s: %v", pkg, dep, err)
			}
		}
	}
}

// The rows of docs/architecture.md. A public package is named by its path, and an internal
// one by its last part, under the parent that its own row or an earlier one gives.
var (
	publicRow   = regexp.MustCompile(`(?m)^\| ([\w/, ]+) \|[^|\n]*\|$`)
	internalRow = regexp.MustCompile(`(?m)^\| ?([\w/]*) \| ([a-z, ]+) \|[^|\n]*\|$`)
)

func TestArchitectureNamesEveryPackage(t *testing.T) {
	data, err := os.ReadFile("docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, tables, _ := strings.Cut(strings.ReplaceAll(string(data), "`", ""), "| Package | Its one job |")
	named, parent := map[string]bool{}, ""
	add := func(parent, names string) {
		for name := range strings.SplitSeq(names, ", ") {
			named[path.Join(parent, name)] = true
			if _, err := os.Stat(path.Join(parent, name)); err != nil {
				t.Errorf("docs/architecture.md names a package that is not there: %v", err)
			}
		}
	}
	for _, row := range publicRow.FindAllStringSubmatch(tables, -1) {
		add("", row[1])
	}
	for _, row := range internalRow.FindAllStringSubmatch(tables, -1) {
		parent = cmp.Or(row[1], parent)
		add(parent, row[2])
	}
	for _, file := range files(t) {
		pkg := path.Dir(file)
		if path.Ext(file) == ".go" && pkg != "." && top(pkg) != "docs" && !strings.Contains(pkg, "testdata") && !named[pkg] {
			t.Errorf("docs/architecture.md does not name %s", pkg)
			named[pkg] = true // once is enough
		}
	}
}

func TestImportRules(t *testing.T) {
	for _, c := range []struct {
		pkg, imported string
		allowed       bool
	}{
		{"model", module + "spec/tensor", true},
		{"model", module + "impl/queue", false},
		{"impl/internal/wire", module + "model", false},
		{"impl/queue", module + "spec/persistent", false},
		{"impl/tensorqueue", module + "impl/queue", true},
		{"linearizability/drive", module + "impl", false},
		{"spec/history", module + "philox", false},
		{".", module + "spec", false},
		{conformance, rapid, true},
		{"linearizability/internal/driving/runner", "testing/synctest", true},
		{"linearizability/drive", "testing/synctest", false},
		{"cmd/sluice", rapid, false},
		{"impl/internal/wire", "testing", false},
		{"linearizability", porcupine, true},
		{"philox", porcupine, false},
	} {
		if err := checkImport(c.pkg, c.imported); (err == nil) != c.allowed {
			t.Errorf("checkImport(%q, %q) = %v, want allowed = %v", c.pkg, c.imported, err, c.allowed)
		}
	}
}

// checkImport says why non-test code in the folder pkg may not depend on a
// package, or returns nil if it may.
func checkImport(pkg, imported string) error {
	from := top(pkg)
	if rest, ours := strings.CutPrefix(imported, module); ours {
		if to := top(rest); to != from && !slices.Contains(mayImport[from], to) {
			return fmt.Errorf("%s may import only %v", from, mayImport[from])
		}
		if from == "impl" && rest == "spec/persistent" {
			return fmt.Errorf("the model's containers hold its order of elements, which impl must not share")
		}
		return nil
	}
	forTests := within(imported, "testing") || within(imported, rapid)
	if (from == "impl" || from == "philox") && (forTests || within(imported, porcupine)) {
		return fmt.Errorf("production programs import %s, and must not get test machinery with it", from)
	}
	if public := !slices.Contains(strings.Split(pkg, "/"), "internal"); forTests && public && pkg != conformance {
		return fmt.Errorf("%s is the only public package that may", conformance)
	}
	return nil
}

func top(name string) string {
	folder, _, _ := strings.Cut(name, "/")
	return folder
}

func within(name, folder string) bool { return strings.HasPrefix(name+"/", folder+"/") }

// files lists the module's files, except for those in hidden folders.
func files(t *testing.T) []string {
	t.Helper()
	var names []string
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			names = append(names, name)
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}
