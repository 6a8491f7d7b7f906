package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/cmd/sluice/internal/instrument"
	"github.com/sluice/sluice/spec"
)

func newTestCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "test [-deps=PATTERN,...] [arguments of go test]",
		Short: "Run go test with the order of goroutines under sluice's control",
		Long: `Test runs go test on a build that has a scheduling point at each channel
operation, select, lock, atomic and use of a context. No source file changes.

The suites and properties of package conformance then run one goroutine at a
time and choose the order, so they find races a few instructions wide, and a
failure repeats. In any other test the points do nothing.

The packages of the main module get points, tests included. -deps adds the
dependencies that match its patterns. All other arguments, and the exit status,
are those of go test.`,
		Example: `  sluice test ./...
  sluice test -deps=golang.org/x/sync/... -run TestPool -race .`,
		DisableFlagParsing: true,
		RunE:               runTest,
	}
}

// buildFlags are those that a command which repeats a failure needs too.
var buildFlags = []string{"deps", "tags", "race", "mod", "modfile"}

func runTest(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && slices.Contains([]string{"-h", "-help", "--help"}, args[0]) {
		return cmd.Help()
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}

	goArgs, again := []string{"test"}, []string{"sluice", "test"}
	var deps, rest []string
	gcflags := ""
	for i := 0; i < len(args); i++ {
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		if name == "args" && args[i] != name {
			rest = append(rest, args[i:]...)
			break
		}
		if args[i] == strings.TrimLeft(args[i], "-") || !slices.Contains(append(buildFlags, "C", "gcflags", "toolexec"), name) {
			rest = append(rest, args[i])
			continue
		}
		if name != "race" && !hasValue {
			if i++; i == len(args) {
				return fmt.Errorf("-%s needs a value", name)
			}
			value, hasValue = args[i], true
		}
		flag := "-" + name
		if hasValue {
			flag += "=" + value
		}
		if slices.Contains(buildFlags, name) {
			again = append(again, flag)
		}
		switch name {
		case "toolexec":
			return errors.New("sluice test uses -toolexec itself")
		case "deps":
			deps = append(deps, strings.Split(value, ",")...)
			continue
		case "gcflags":
			// Only the last -gcflags that matches a package counts, so ours repeats this one.
			if gcflags = value; !strings.HasPrefix(value, "-") {
				_, gcflags, _ = strings.Cut(value, "=")
			}
		}
		if name == "C" { // which must come first
			goArgs = slices.Insert(goArgs, 1, flag)
		} else {
			goArgs = append(goArgs, flag)
		}
	}
	for _, pattern := range deps {
		if err := checkPattern(cmd.Context(), goArgs[1:], pattern); err != nil {
			return err
		}
	}
	goArgs = append(goArgs, `-toolexec="`+self+`" toolexec`)
	for _, pattern := range append(deps, "work", "command-line-arguments") {
		goArgs = append(goArgs, fmt.Sprintf("-gcflags=%s=%s %s%x", pattern, gcflags, instrument.Marker, sha256.Sum256(program)))
	}

	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM)
	defer stop()
	child := exec.CommandContext(ctx, "go", append(goArgs, rest...)...)
	child.Stdin, child.Stdout, child.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	child.Env = append(os.Environ(), "SLUICE_TEST="+spec.ShellWords(again...))
	// Ctrl-C reaches go test by itself, and ends a fuzzer in good order.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	return exitAs(child.Run())
}

// checkPattern refuses a pattern of -deps that matches nothing, which go test would ignore.
func checkPattern(ctx context.Context, flags []string, pattern string) error {
	// A pattern may also match modules that the build does not need, and that are not there.
	const format = "{{if .Name}}+{{else}}{{.Error}}{{end}}"
	var why strings.Builder
	list := exec.CommandContext(ctx, "go", slices.Concat([]string{"list"}, flags, []string{"-e", "-find", "-f", format, "--", pattern})...)
	list.Stderr = &why
	out, err := list.Output()
	if slices.Contains(strings.Split(string(out), "\n"), "+") {
		return nil
	}
	why.Write(out)
	return fmt.Errorf("-deps=%s matches no package: %s", pattern, cmp.Or(strings.TrimSpace(why.String()), fmt.Sprint(err)))
}

// newToolCommand is what the go command runs in place of each of its tools.
func newToolCommand() *cobra.Command {
	return &cobra.Command{
		Use: "toolexec TOOL [arguments]", Hidden: true, DisableFlagParsing: true, Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return exitAs(instrument.Tool(args, cmd.OutOrStdout(), cmd.ErrOrStderr()))
		},
	}
}

// exitAs passes a child's exit status on.
func exitAs(err error) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
		return exitCode(exit.ExitCode())
	}
	return err
}
