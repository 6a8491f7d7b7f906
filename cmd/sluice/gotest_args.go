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
	goArgs []string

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
	return strings.HasPrefix(f.name, "sluice.") || slices.Contains(listFlags, f.name) || slices.Contains([]string{"C", "deps", "toolexec"}, f.name)
}

// planTest takes sluice's own flags out of the arguments, since go test would hand them
// to every package, even one that does not import sluice.
func planTest(ctx context.Context, args []string) (p testPlan, err error) {
	self, err := os.Executable()
	if err != nil {
		return p, err
	}
	defaults, err := exec.CommandContext(ctx, "go", "env", "GOFLAGS").Output()
	if err != nil {
		return p, fmt.Errorf("go env: %w", err)
	}
	p.runsTests = true
	for word := range strings.FieldsSeq(string(defaults)) {
		if err := p.notice(parseGoFlag(strings.Trim(word, `'"`))); err != nil {
			return p, fmt.Errorf("GOFLAGS: %w", err)
		}
	}

	own := flag.NewFlagSet("", flag.ContinueOnError)
	own.SetOutput(io.Discard)
	p.Register(own)
	var folder, listing, again, deps, rest []string
	for i, ofBinary := 0, false; i < len(args); i++ {
		f := parseGoFlag(args[i])
		if ofBinary = ofBinary || f.name == "args"; ofBinary && !strings.HasPrefix(f.name, "sluice.") {
			rest = append(rest, args[i])
			continue
		}
		if f.needsValue() && !f.hasValue {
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
			folder = []string{f.String()}
		case f.name == "deps":
			deps, again = append(deps, strings.Split(f.value, ",")...), append(again, f.String())
		case f.name == "race" || slices.Contains(listFlags, f.name):
			listing, again, rest = append(listing, f.String()), append(again, f.String()), append(rest, f.String())
		default:
			rest = append(rest, args[i])
		}
		if err != nil {
			return p, err
		}
	}
	p.Command = spec.ShellWords(append([]string{"sluice", "test"}, again...)...)
	p.goArgs = slices.Concat([]string{"test"}, folder, []string{`-toolexec="` + self + `" toolexec`}, rest)
	if p.Packages, err = listPackages(ctx, append(folder, listing...), deps); err != nil {
		return p, err
	}
	if p.Schedule != "" {
		p.Schedule, err = findSchedule(p.Schedule, folder)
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
	case "json":
		p.json = f.on()
	}
	return nil
}

// findSchedule returns the full path of a file that is named from the folder of -C. If
// it is not there, the name stays: go test takes it from each package's own folder.
func findSchedule(file string, folder []string) (string, error) {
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
