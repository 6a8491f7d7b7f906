// Package rewrite puts scheduling points into a program as it is compiled. It is
// for the command sluice test, and may change in any release.
//
// A point is inside the operation, not at its call: this package patches a few
// dozen functions of runtime, sync, sync/atomic, context and time. So every way of
// spelling an operation reaches its point, and other packages are compiled as they
// are written, apart from the names of atomic functions. Patches in testing and
// testing/synctest hand each bubble to the engine: see [BuildEngine].
//
// The go command runs each tool through [Tool], by -toolexec. Patched files go
// into the build's own folder, and no source file changes.
package rewrite

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/sluice/sluice/linearizability/schedule"
)

const (
	ourModule, engineModule = "github.com/sluice/sluice", "sluice.invalid"
	engineFolder            = "linearizability/schedule/" // in both
)

// Tool runs a tool of the go command, such as the compiler. If the tool fails, the
// error is an [*exec.ExitError]. A package that cannot get its points is an error too.
func Tool(args []string, stdout, stderr io.Writer) error {
	tool, asked := strings.TrimSuffix(filepath.Base(args[0]), ".exe"), slices.Contains(args, "-V=full")
	if tool == "link" && !asked || tool == "compile" && flagValue(args, "-p") == synctestPackage {
		if err := offerEngine(args); err != nil {
			return err
		}
	}
	if tool != "compile" {
		return run(args, stdout, stderr)
	} else if asked {
		return identify(args, stdout, stderr)
	}
	var output bytes.Buffer
	rewritten, why := rewrite(args)
	if why == nil && rewritten == nil {
		return run(args, stdout, stderr)
	} else if why == nil {
		if why = run(rewritten, &output, &output); why == nil {
			_, err := output.WriteTo(stdout)
			return err
		}
	}
	// If the code is wrong as it was written, the compiler is the one to say so.
	if err := run(args, stdout, stderr); err != nil {
		return err
	}
	return fmt.Errorf("package %s cannot get scheduling points: %v\n%sThis sluice was built with %s. If Go has changed since, install the newest sluice again",
		flagValue(args, "-p"), why, &output, runtime.Version())
}

func run(args []string, stdout, stderr io.Writer) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, stdout, stderr
	return cmd.Run()
}

// ownSource has all that decides what a package becomes. A file NAME.go.txt is added to
// the patched package of that name.
//
//go:embed rewrite.go library.go patches.go atomics.go *.go.txt
var ownSource embed.FS

var protocolSource, _ = schedule.Source.ReadFile("internal/protocol/protocol.go")

// identify prints the compiler's version, with a hash of this package's source. The
// go command keys its cache by that line, so builds with and without points never mix.
func identify(args []string, stdout, stderr io.Writer) error {
	var version strings.Builder
	err := run(args, &version, stderr)
	hash := sha256.New()
	hash.Write(protocolSource)
	entries, _ := ownSource.ReadDir(".")
	for _, entry := range entries {
		data, _ := ownSource.ReadFile(entry.Name())
		hash.Write(data)
	}
	// Of a development version's line only the last word counts, so the hash joins that.
	fmt.Fprintf(stdout, "%s+sluice%x\n", strings.TrimSpace(version.String()), hash.Sum(nil)[:8])
	return err
}

// flagValue returns the value of a flag that is written as two words.
func flagValue(args []string, name string) string {
	if i := slices.Index(args, name); i >= 0 && i+1 < len(args) {
		return args[i+1]
	}
	return ""
}

// rewrite returns the compiler's arguments for the rewritten package, or nil if that needs no change.
func rewrite(args []string) ([]string, error) {
	pkg, std := flagValue(args, "-p"), slices.Contains(args, "-std")
	if std && patches[pkg] == nil {
		return nil, nil
	} else if pkg+"/" == ourModule+"/"+engineFolder || pkg+"/" == engineModule+"/"+engineFolder {
		// The scheduler needs no points. It hides its hand-overs from the race detector, and so must hide its data.
		return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-race" }), nil
	}
	var files []*file
	for i := len(args) - 1; strings.HasSuffix(args[i], ".go") && args[i-1] != "-p"; i-- {
		f, err := read(args[i], std)
		if err != nil {
			return nil, err
		} else if f != nil {
			f.argument, files = i, append(files, f)
		}
	}
	var added []string
	var err error
	if std {
		added, err = patchLibrary(pkg, files)
	} else {
		for _, f := range files {
			f.useTwins()
		}
	}
	if files = slices.DeleteFunc(files, func(f *file) bool { return f.insertions == nil }); err != nil || len(files) == 0 {
		return nil, err
	}

	out, count := slices.Clone(args), 0
	write := func(as, text string) string {
		count++
		name := filepath.Join(filepath.Dir(flagValue(args, "-o")), fmt.Sprintf("sluice%d.go", count))
		err = errors.Join(err, os.WriteFile(name, []byte("//line "+as+":1:1\n"+text), 0o666))
		return name
	}
	for _, f := range files {
		out[f.argument] = write(f.positions.Name(), f.text())
	}
	for _, text := range added {
		out = append(out, write(filepath.Join(filepath.Dir(files[0].positions.Name()), "sluice.go"), text))
	}
	return out, err
}

// A file is a source file, with the text that is to go into it.
type file struct {
	*ast.File
	positions  *token.File
	source     []byte
	argument   int // of the compiler
	insertions []insertion
}

type insertion struct {
	offset int
	text   string
}

// read parses a file. It returns nil for one outside the standard library that has no atomics.
func read(name string, std bool) (*file, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	source, err := os.ReadFile(name)
	if err != nil || !std && !bytes.Contains(source, []byte("sync/atomic")) {
		return nil, err
	}
	source = bytes.TrimPrefix(source, []byte("\ufeff"))
	fset := token.NewFileSet()
	parsed, err := parser.ParseFile(fset, name, source, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	return &file{File: parsed, positions: fset.File(parsed.FileStart), source: source}, nil
}

func (f *file) offset(pos token.Pos) int { return f.positions.Offset(pos) }

func (f *file) insert(at token.Pos, text string) {
	f.insertions = append(f.insertions, insertion{f.offset(at), text})
}

// text returns the source with its insertions.
func (f *file) text() string {
	slices.SortStableFunc(f.insertions, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })
	var text strings.Builder
	from := 0
	for _, in := range f.insertions {
		text.Write(f.source[from:in.offset])
		text.WriteString(in.text)
		from = in.offset
	}
	text.Write(f.source[from:])
	return text.String()
}
