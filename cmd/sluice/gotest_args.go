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
	"github.com/sluice/sluice/spec"
)

// A testPlan is what sluice test makes of its arguments.
type testPlan struct {
	testrun.Settings
	goroot string
	// The arguments of go test are these, with the engine's flag between them.
	first, rest []string
	// forLibrary are those among them that shape the standard library.
	forLibrary    []string
	coversLibrary bool
	covermode     string

	runsTests, benchmarks, race, json bool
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

func (f goFlag) needsValue() bool {
	return strings.HasPrefix(f.name, "sluice.") || slices.Contains(listFlags, f.name) || slices.Contains([]string{"C", "deps", "toolexec", "gcflags", "asmflags", "coverpkg", "covermode", "buildmode", "installsuffix", "pgo"}, f.name)
}

// planTest takes sluice's own flags out of the arguments, since go test would hand them
// to every package, even one that does not import sluice.
func planTest(ctx context.Context, args []string) (p testPlan, err error) {
	self, err := os.Executable()
	if err != nil {
		return p, err
	}
	var folder []string // the flag -C, which may choose the toolchain
	if i := slices.IndexFunc(args, func(word string) bool { return parseGoFlag(word).name == "C" }); i >= 0 {
		if folder = []string{args[i]}; !parseGoFlag(args[i]).hasValue && i+1 < len(args) {
			folder = []string{"-C=" + args[i+1]}
		}
	}
	defaults, err := exec.CommandContext(ctx, "go", slices.Concat([]string{"env"}, folder, []string{"GOROOT", "GOFLAGS"})...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return p, errors.New(strings.TrimSpace(string(exit.Stderr)))
	} else if err != nil {
		return p, err
	}
	goroot, goflags, _ := strings.Cut(string(defaults), "\n")
	p.goroot, p.runsTests = goroot, true
	for word := range strings.FieldsSeq(goflags) {
		if err := p.notice(parseGoFlag(strings.Trim(word, `'"`))); err != nil {
			return p, fmt.Errorf("GOFLAGS: %w", err)
		}
	}

	own := flag.NewFlagSet("", flag.ContinueOnError)
	own.SetOutput(io.Discard)
	p.Register(own)
	var listing, again, deps, gcflags, rest []string
	for i, ofBinary := 0, false; i < len(args); i++ {
		f := parseGoFlag(args[i])
		if ofBinary = ofBinary || f.name == "args"; ofBinary && !strings.HasPrefix(f.name, "sluice.") {
			rest = append(rest, args[i])
			continue
		}
		if f.name == "sluice.exhaustive" && !f.hasValue && (i+1 == len(args) || strings.Trim(args[i+1], "0123456789") != "") {
			f.value, f.hasValue = "1", true
		} else if f.needsValue() && !f.hasValue {
			if i++; i == len(args) {
				return p, fmt.Errorf("-%s needs a value", f.name)
			}
			f.value, f.hasValue = args[i], true
		}
		switch err = p.notice(f); {
		case err != nil:
		case strings.HasPrefix(f.name, "sluice."):
			err = own.Parse([]string{f.String()})
		case f.name == "C": // which must come first
		case f.name == "gcflags": // of which the last for a package counts
			gcflags = append(gcflags, f.String())
		case f.name == "pgo": // a profile would change the standard library under the engine
		case f.name == "deps":
			deps, again = append(deps, strings.Split(f.value, ",")...), append(again, f.String())
		case f.name == "race" || slices.Contains(listFlags, f.name):
			listing, again, rest = append(listing, f.String()), append(again, f.String()), append(rest, f.String())
		case f.needsValue():
			rest = append(rest, f.String())
		default:
			rest = append(rest, args[i])
		}
		if err != nil {
			return p, err
		}
	}
	p.Command = spec.ShellWords(append([]string{"sluice", "test"}, again...)...)
	always := []string{`-toolexec="` + self + `" toolexec`, "-pgo=off"}
	p.first, p.rest, p.forLibrary = slices.Concat([]string{"test"}, folder, always, gcflags), rest, append(always, p.forLibrary...)
	if p.coversLibrary && p.covermode != "" {
		p.forLibrary = append(p.forLibrary, p.covermode)
	}
	for i, word := range p.forLibrary {
		if file, is := strings.CutPrefix(word, "-overlay="); is {
			file, _ = findFile(file, folder)
			p.forLibrary[i] = "-overlay=" + file
		}
	}
	if p.Packages, err = listPackages(ctx, append(folder, listing...), deps); err != nil {
		return p, err
	}
	if p.Schedule != "" {
		p.Schedule, err = findFile(p.Schedule, folder)
	}
	return p, cmp.Or(err, p.Validate())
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
	case "race":
		p.race = f.on()
		fallthrough
	case "msan", "asan", "trimpath", "tags", "overlay", "buildmode", "installsuffix", "linkshared":
		p.forLibrary = append(p.forLibrary, f.String())
	case "gcflags", "asmflags":
		if pattern, _, _ := strings.Cut(f.value, "="); mayMatchLibrary(pattern) {
			p.forLibrary = append(p.forLibrary, f.String())
		}
	case "coverpkg":
		patterns := slices.DeleteFunc(strings.Split(f.value, ","), func(pattern string) bool { return !mayMatchLibrary(pattern) })
		if i := slices.IndexFunc(patterns, func(pattern string) bool { return pattern == "all" || pattern == "..." }); i >= 0 {
			patterns = []string{"std"}
		}
		if p.coversLibrary = len(patterns) > 0; p.coversLibrary {
			p.forLibrary = append(p.forLibrary, "-coverpkg="+strings.Join(patterns, ","))
		}
	case "covermode":
		p.covermode = f.String()
	case "json":
		p.json = f.on()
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
func findFile(file string, folder []string) (string, error) {
	path := file
	if folder != nil && !filepath.IsAbs(file) {
		path = filepath.Join(parseGoFlag(folder[0]).value, file)
	}
	if _, err := os.Stat(path); err != nil {
		return file, nil
	}
	return filepath.Abs(path)
}

// listPackages returns those of the main module and those that the patterns of -deps
// match, or nil if there is no pattern. One that matches nothing is an error.
func listPackages(ctx context.Context, flags, patterns []string) (all []string, err error) {
	list := func(pattern string) (packages []string, why string) {
		// A pattern may also match modules that the build does not need, and that are not there.
		const format = "{{if .Name}}+{{.ImportPath}}{{else}}{{.Error}}{{end}}"
		var errs strings.Builder
		cmd := exec.CommandContext(ctx, "go", slices.Concat([]string{"list"}, flags, []string{"-e", "-find", "-f", format, "--", pattern})...)
		cmd.Stderr = &errs
		out, err := cmd.Output()
		for line := range strings.Lines(string(out)) {
			if path, found := strings.CutPrefix(line, "+"); found {
				packages = append(packages, strings.TrimSpace(path))
			}
		}
		return packages, cmp.Or(strings.TrimSpace(errs.String()+string(out)), fmt.Sprint(err))
	}
	for _, pattern := range patterns {
		packages, why := list(pattern)
		if packages == nil {
			return nil, fmt.Errorf("-deps=%s matches no package: %s", pattern, why)
		}
		all = append(all, packages...)
	}
	if patterns != nil {
		own, _ := list("work")
		all = append(append(all, own...), "command-line-arguments", "main")
	}
	return all, nil
}
