package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/linearizability/schedule/testrun"
)

// A testPlan is what sluice test makes of its arguments.
type testPlan struct {
	testrun.Settings
	goroot, gocache string
	folder          []string // the flag -C, if there is one

	// The arguments of go test are these, with the engine's flag between them.
	first, rest []string
	// forLibrary are those among them that shape the standard library.
	forLibrary []string

	runsTests, benchmarks, race, json bool
	coverpkg                          string
}

// A goFlag is one flag among the arguments of go test.
type goFlag struct {
	name, value string
	hasValue    bool
}

func parseGoFlag(word string) (f goFlag) {
	if name := strings.TrimLeft(word, "-"); name != word {
		f.name, f.value, f.hasValue = strings.Cut(name, "=")
	}
	return f
}

func (f goFlag) String() string {
	if f.hasValue {
		return "-" + f.name + "=" + f.value
	}
	return "-" + f.name
}

// on reports whether a flag that needs no value is set.
func (f goFlag) on() bool {
	on, _ := strconv.ParseBool(f.value)
	return on || !f.hasValue
}

// listFlags say which files make up a package, so go list and a command that repeats a
// failure need them too.
var listFlags = []string{"tags", "mod", "modfile", "overlay"}

// needsValue is true of each such flag that sluice has to read.
func (f goFlag) needsValue() bool {
	others := []string{"C", "deps", "toolexec", "gcflags", "asmflags", "coverpkg", "buildmode", "installsuffix", "pgo"}
	return strings.HasPrefix(f.name, "sluice.") || slices.Contains(listFlags, f.name) || slices.Contains(others, f.name)
}

// joinValues makes one word of each flag that sluice reads and its value.
func joinValues(args []string) (words []string, err error) {
	for i, ofBinary := 0, false; i < len(args); i++ {
		f, word := parseGoFlag(args[i]), args[i]
		switch ofBinary = ofBinary || f.name == "args"; {
		case f.hasValue || !f.needsValue() || ofBinary && !strings.HasPrefix(f.name, "sluice."):
		case f.name == "sluice.exhaustive" && (i+1 == len(args) || strings.Trim(args[i+1], "0123456789") != ""):
			word += "=1"
		case i+1 == len(args):
			return nil, fmt.Errorf("-%s needs a value", f.name)
		default:
			i++
			word += "=" + args[i]
		}
		words = append(words, word)
	}
	return words, nil
}

// planTest takes sluice's own flags out of the arguments, since go test would hand them
// to every package, even one that does not import sluice.
func planTest(ctx context.Context, args []string) (p testPlan, err error) {
	self, err := os.Executable()
	if err == nil {
		args, err = joinValues(args)
	}
	if err != nil {
		return p, err
	}
	if i := slices.IndexFunc(args, func(word string) bool { return parseGoFlag(word).name == "C" }); i >= 0 && !slices.Contains(args[:i], "-args") {
		p.folder = []string{args[i]}
		args = slices.Delete(args, i, i+1)
	}
	// A profile would change the standard library, and so part it from the engine's.
	p.forLibrary, p.runsTests = []string{`-toolexec="` + self + `" toolexec`, "-pgo=off"}, true
	p.first = slices.Concat([]string{"test"}, p.folder, p.forLibrary)

	defaults, err := p.goCommand(ctx, "env", "GOROOT", "GOCACHE", "GOFLAGS")
	if err != nil {
		return p, err
	}
	p.goroot, defaults, _ = strings.Cut(defaults, "\n")
	p.gocache, defaults, _ = strings.Cut(defaults, "\n")
	for word := range strings.FieldsSeq(defaults) {
		if err := p.notice(parseGoFlag(strings.Trim(word, `'"`))); err != nil {
			return p, fmt.Errorf("GOFLAGS: %w", err)
		}
	}

	own := flag.NewFlagSet("", flag.ContinueOnError)
	own.SetOutput(io.Discard)
	p.Register(own)
	var listing, again, deps []string
	ofBinary := false
	for _, word := range args {
		f := parseGoFlag(word)
		switch ofBinary = ofBinary || f.name == "args"; {
		case strings.HasPrefix(f.name, "sluice."):
			err = own.Parse([]string{word})
		case ofBinary:
			p.rest = append(p.rest, word)
		case f.name == "deps":
			deps, again = append(deps, strings.Split(f.value, ",")...), append(again, word)
		case f.name == "gcflags": // of which the last for a package counts
			p.first, err = append(p.first, word), p.notice(f)
		case f.name == "pgo" || f.name == "coverpkg":
			err = p.notice(f)
		case f.name == "race" || slices.Contains(listFlags, f.name):
			listing, again = append(listing, word), append(again, word)
			fallthrough
		default:
			p.rest, err = append(p.rest, word), p.notice(f)
		}
		if err != nil {
			return p, err
		}
	}
	p.Command = testrun.ShellWords(append([]string{"sluice", "test"}, again...)...)
	if p.Schedule != "" {
		p.Schedule = p.findFile(p.Schedule)
	}
	return p, cmp.Or(p.Validate(), p.narrow(ctx, listing, deps), p.cover(ctx, listing))
}

// notice takes in what a flag of go test means for sluice.
func (p *testPlan) notice(f goFlag) error {
	switch strings.TrimPrefix(f.name, "test.") {
	case "toolexec":
		return errors.New("sluice test uses -toolexec itself, and the go command takes only one")
	case "c", "n":
		p.runsTests = p.runsTests && !f.on()
	case "list":
		p.runsTests = false
	case "bench":
		p.benchmarks = true
	case "json":
		p.json = f.on()
	case "coverpkg":
		p.coverpkg = f.value
	case "race":
		p.race, p.forLibrary = f.on(), append(p.forLibrary, f.String())
	case "msan", "asan", "trimpath", "tags", "buildmode", "installsuffix", "linkshared":
		p.forLibrary = append(p.forLibrary, f.String())
	case "overlay":
		p.forLibrary = append(p.forLibrary, "-overlay="+p.findFile(f.value))
	case "gcflags", "asmflags":
		if pattern, _, _ := strings.Cut(f.value, "="); mayMatchLibrary(pattern) {
			p.forLibrary = append(p.forLibrary, f.String())
		}
	}
	return nil
}

// mayMatchLibrary reports whether a pattern may match packages of the standard library.
func mayMatchLibrary(pattern string) bool {
	first, _, _ := strings.Cut(pattern, "/")
	return first != "" && first != "work" && first[0] != '-' && !strings.Contains(strings.TrimSuffix(first, "..."), ".")
}

// findFile returns the full path of a file that is named from the folder of -C. If
// it is not there, the name stays: go test takes it from each package's own folder.
func (p *testPlan) findFile(file string) string {
	path := file
	if p.folder != nil && !filepath.IsAbs(file) {
		path = filepath.Join(parseGoFlag(p.folder[0]).value, file)
	}
	if _, err := os.Stat(path); err != nil {
		return file
	}
	path, _ = filepath.Abs(path)
	return path
}

// goCommand returns what a go command prints. If that fails, the error has its complaint.
func (p *testPlan) goCommand(ctx context.Context, name string, args ...string) (string, error) {
	out, err := exec.CommandContext(ctx, "go", slices.Concat([]string{name}, p.folder, args)...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	return string(out), err
}

// list returns the packages that match a pattern and meet the template's condition.
// A pattern may also match modules that the build does not need, and that are not there.
func (p *testPlan) list(ctx context.Context, flags []string, condition, pattern string) ([]string, error) {
	out, err := p.goCommand(ctx, "list", append(flags, "-e", "-find", "-f", "{{if "+condition+"}}{{.ImportPath}}{{end}}", "--", pattern)...)
	return strings.Fields(out), err
}

// narrow keeps the points to the main module and the packages that the patterns of -deps
// match, if there are any. One that matches nothing is an error.
func (p *testPlan) narrow(ctx context.Context, flags, patterns []string) error {
	if patterns == nil {
		return nil
	}
	p.Packages = []string{"command-line-arguments", "main"}
	for _, pattern := range append(patterns, "work") {
		packages, err := p.list(ctx, flags, ".Name", pattern)
		if len(packages) == 0 && pattern != "work" {
			return errors.Join(fmt.Errorf("-deps=%s matches no package", pattern), err)
		}
		p.Packages = append(p.Packages, packages...)
	}
	return nil
}

// cover leaves the standard library out of -coverpkg, since the engine is built on it as it is.
func (p *testPlan) cover(ctx context.Context, flags []string) (err error) {
	if p.coverpkg == "" {
		return nil
	}
	var all []string
	for pattern := range strings.SplitSeq(p.coverpkg, ",") {
		packages := []string{pattern}
		if mayMatchLibrary(pattern) {
			if packages, err = p.list(ctx, flags, "not .Standard", pattern); err != nil {
				return err
			}
		}
		all = append(all, packages...)
	}
	p.first = append(p.first, "-coverpkg="+strings.Join(all, ","))
	return nil
}
