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

// A goArg is an argument of go test. If it is a flag that sluice reads, it has its value in it.
type goArg struct {
	word        string
	name, value string // the name is "" unless it is a flag
}

func parseGoArg(word string) goArg {
	a := goArg{word: word}
	if flag := strings.TrimLeft(word, "-"); flag != word {
		a.name, a.value, _ = strings.Cut(flag, "=")
	}
	return a
}

func (a goArg) hasValue() bool { return strings.Contains(a.word, "=") }

// on reports whether a flag that needs no value is set.
func (a goArg) on() bool {
	on, _ := strconv.ParseBool(a.value)
	return on || !a.hasValue()
}

// listFlags say which files make up a package, so go list and a command that repeats a
// failure need them too.
var listFlags = []string{"tags", "mod", "modfile", "overlay"}

// valueFlags are the others that have a value which sluice has to read.
var valueFlags = []string{"C", "deps", "toolexec", "gcflags", "asmflags", "coverpkg", "buildmode", "installsuffix", "pgo"}

// parseGoArgs joins each flag that sluice reads to its value. What follows -args is the
// test binary's, so only the -sluice flags among that count as flags.
func parseGoArgs(words []string) (args []goArg, err error) {
	for i, ofBinary := 0, false; i < len(words); i++ {
		a := parseGoArg(words[i])
		own := strings.HasPrefix(a.name, "sluice.")
		switch ofBinary = ofBinary || a.name == "args"; {
		case ofBinary && !own:
			a.name = ""
		case a.hasValue() || !own && !slices.Contains(listFlags, a.name) && !slices.Contains(valueFlags, a.name):
		case a.name == "sluice.exhaustive" && (i+1 == len(words) || strings.Trim(words[i+1], "0123456789") != ""):
			a = parseGoArg(a.word + "=1")
		case i+1 == len(words):
			return nil, fmt.Errorf("-%s needs a value", a.name)
		default:
			i++
			a = parseGoArg(a.word + "=" + words[i])
		}
		args = append(args, a)
	}
	return args, nil
}

// planTest takes sluice's own flags out of the arguments, since go test would hand them
// to every package, even one that does not import sluice.
func planTest(ctx context.Context, words []string) (p testPlan, err error) {
	self, selfErr := os.Executable()
	args, err := parseGoArgs(words)
	if err = cmp.Or(selfErr, err); err != nil {
		return p, err
	}
	if i := slices.IndexFunc(args, func(a goArg) bool { return a.name == "C" }); i >= 0 {
		p.folder = []string{args[i].word}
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
		if err := p.notice(parseGoArg(strings.Trim(word, `'"`))); err != nil {
			return p, fmt.Errorf("GOFLAGS: %w", err)
		}
	}

	own := flag.NewFlagSet("", flag.ContinueOnError)
	own.SetOutput(io.Discard)
	p.Register(own)
	var listing, again, deps []string
	for _, a := range args {
		switch err = p.notice(a); {
		case strings.HasPrefix(a.name, "sluice."):
			err = own.Parse([]string{a.word})
		case a.name == "deps":
			deps, again = append(deps, strings.Split(a.value, ",")...), append(again, a.word)
		case a.name == "gcflags": // of which the last for a package counts
			p.first = append(p.first, a.word)
		case a.name == "pgo" || a.name == "coverpkg": // sluice gives these itself
		case a.name == "race" || slices.Contains(listFlags, a.name):
			listing, again = append(listing, a.word), append(again, a.word)
			fallthrough
		default:
			p.rest = append(p.rest, a.word)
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
func (p *testPlan) notice(a goArg) error {
	switch strings.TrimPrefix(a.name, "test.") {
	case "toolexec":
		return errors.New("sluice test uses -toolexec itself, and the go command takes only one")
	case "c", "n":
		p.runsTests = p.runsTests && !a.on()
	case "list":
		p.runsTests = false
	case "bench":
		p.benchmarks = true
	case "json":
		p.json = a.on()
	case "coverpkg":
		p.coverpkg = a.value
	case "race":
		p.race, p.forLibrary = a.on(), append(p.forLibrary, a.word)
	case "msan", "asan", "trimpath", "tags", "buildmode", "installsuffix", "linkshared":
		p.forLibrary = append(p.forLibrary, a.word)
	case "overlay":
		p.forLibrary = append(p.forLibrary, "-overlay="+p.findFile(a.value))
	case "gcflags", "asmflags":
		if pattern, _, _ := strings.Cut(a.value, "="); mayMatchLibrary(pattern) {
			p.forLibrary = append(p.forLibrary, a.word)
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
		path = filepath.Join(parseGoArg(p.folder[0]).value, file)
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
