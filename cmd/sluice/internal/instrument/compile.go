// Package instrument puts scheduling points into Go code as it is compiled.
//
// The go command runs each tool through [Tool], by -toolexec. Where -gcflags has
// put [Marker] among a compiler's arguments, the package is rewritten into the
// build's own folder. The go command keys its cache by those flags, so packages
// with and without points never mix, and the others are not built again.
package instrument

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"go/version"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Marker starts the compiler flag that asks for points. The rest of the flag
// must change whenever this package does.
const Marker = "-sluice="

//go:embed shim.go.txt
var shim string

// The scheduler and its callers cannot have points.
const exempt = "github.com/sluice/sluice/linearizability/internal/driving/"

// Tool runs a tool of the go command. The error is that of [exec.Cmd.Run].
func Tool(args []string, stdout, stderr io.Writer) error {
	run := func(args []string, stdout, stderr io.Writer) error {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, stdout, stderr
		return cmd.Run()
	}
	original := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, Marker) })
	path := flagValue(args, "-p")
	if len(original) == len(args) || slices.Contains(args, "-std") || strings.HasPrefix(path, exempt) && !strings.HasSuffix(path, "_test") {
		return run(original, stdout, stderr)
	}

	var output bytes.Buffer
	rewritten, why := rewritePackage(original)
	if why == nil {
		if why = run(rewritten, &output, &output); why == nil {
			_, err := output.WriteTo(stdout)
			return err
		}
	}
	// Let the compiler have its say on the code as it was written.
	err := run(original, stdout, stderr)
	if err == nil {
		fmt.Fprintf(stderr, "sluice: %s is left without scheduling points: %v\n%s", path, why, &output)
	}
	return err
}

// flagValue returns the value of the last such flag, written as one word or two.
func flagValue(args []string, name string) (value string) {
	for i, arg := range args {
		if v, ok := strings.CutPrefix(arg, name+"="); ok {
			value = v
		} else if arg == name && i+1 < len(args) {
			value = args[i+1]
		}
	}
	return value
}

// rewritePackage writes a package's files anew, and returns the compiler's
// arguments for those.
func rewritePackage(args []string) ([]string, error) {
	first := len(args)
	for strings.HasSuffix(args[first-1], ".go") && args[first-2] != "-p" {
		first--
	}
	fset := token.NewFileSet()
	var files []*ast.File
	var sources [][]byte
	for _, name := range args[first:] {
		name, err := filepath.Abs(name)
		source, readErr := os.ReadFile(name)
		source = bytes.TrimPrefix(source, []byte("\ufeff"))
		file, parseErr := parser.ParseFile(fset, name, source, parser.ParseComments|parser.SkipObjectResolution)
		if err := errors.Join(err, readErr, parseErr); err != nil {
			return nil, err
		}
		files, sources = append(files, file), append(sources, source)
	}
	imports, err := readImports(fset, flagValue(args, "-importcfg"))
	if err != nil {
		return nil, err
	}
	lang := flagValue(args, "-lang")
	info := &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{}, FileVersions: map[*ast.File]string{},
	}
	config := types.Config{Importer: imports, GoVersion: lang, Sizes: types.SizesFor("gc", os.Getenv("GOARCH"))}
	pkg, err := config.Check(flagValue(args, "-p"), fset, files, info)
	if err != nil {
		return nil, err
	}

	out := slices.Clone(args[:first])
	if lang != "" && version.Compare(lang, "go1.21") < 0 {
		out = append(out, "-lang=go1.21") // the shim is generic, and nothing changed its meaning before 1.22
	}
	folder := filepath.Dir(flagValue(args, "-o"))
	write := func(name, as, text string) error {
		out = append(out, filepath.Join(folder, name))
		return os.WriteFile(out[len(out)-1], []byte("//line "+as+":1:1\n"+text), 0o666)
	}
	tries, home := false, ""
	for i, file := range files {
		r := newRewriter(fset, info, pkg, file, sources[i])
		text := r.between(file, file.FileStart, file.FileEnd, nil)
		// The compiler trusts cgo's own files by their names.
		if generated := strings.HasPrefix(filepath.Base(r.file.Name()), "_cgo_"); generated || !r.changed {
			out = append(out, args[first+i])
		} else if err := write(fmt.Sprintf("sluice%d.go", i), r.file.Name(), text); err != nil {
			return nil, err
		}
		if dir := filepath.Dir(fset.Position(file.Package).Filename); home == "" || home == folder {
			home = dir
		}
		tries = tries || r.tries
	}
	text := strings.Replace(shim, "PACKAGE", pkg.Name(), 1) + fmt.Sprintf("\nconst _sluiceTries = %v\n", tries)
	err = write("sluice.go", filepath.Join(home, "_sluice.go"), text)
	return out, err
}

// readImports returns an importer of the export data that the compiler is given.
func readImports(fset *token.FileSet, config string) (types.Importer, error) {
	im, files := renamer{renamed: map[string]string{}}, map[string]string{}
	data, err := os.ReadFile(config)
	for line := range strings.Lines(string(data)) {
		verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		if key, value, _ := strings.Cut(rest, "="); verb == "importmap" {
			im.renamed[key] = value
		} else if verb == "packagefile" {
			files[key] = value
		}
	}
	im.real = importer.ForCompiler(fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(files[path]) })
	return im, err
}

// A renamer imports a package by its real path, which for a vendored one may differ.
type renamer struct {
	renamed map[string]string
	real    types.Importer
}

func (im renamer) Import(path string) (*types.Package, error) {
	return im.real.Import(cmp.Or(im.renamed[path], path))
}
