package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/linearizability/schedule/rewrite"
	"github.com/sluice/sluice/linearizability/schedule/testrun"
	"github.com/sluice/sluice/spec"
)

func newTestCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "test [-deps=PATTERN,...] [arguments of go test]",
		Short: "Run go test with the order of goroutines under sluice's control",
		Long: `Test runs go test on a build that has a scheduling point at each channel
operation, select, lock, atomic, use of a context and reading of the clock. No
source file changes.

Each synctest.Test, and each suite or property of package conformance, then runs
under many schedules, one goroutine at a time. So races a few instructions wide
are found, and a failure is saved in testdata/sluice and repeats. Outside those
the points do nothing.

Every package outside the standard library has points. -deps keeps them to the
main module and the dependencies that match its patterns.

  -sluice.seed=N         other scripts and schedules; N may be "random"
  -sluice.runs=N         more of them
  -sluice.time=D         go on with each suite or bubble for this long
  -sluice.schedule=FILE  repeat a saved failure
  -sluice.exhaustive=N   run each bubble, and every Nth small script of a suite,
                         under every schedule; N is 1 if it is left out

All other arguments are those of go test, and so is the exit status, except
that it is 3 if no test fails but too little was controlled for a pass.`,
		Example: `  sluice test ./...
  sluice test -race -run TestPool -sluice.seed=random -sluice.time=1m .`,
		DisableFlagParsing: true,
		RunE:               runTest,
	}
}

func runTest(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && slices.Contains([]string{"-h", "-help", "--help"}, args[0]) {
		return cmd.Help()
	}
	plan, err := planTest(cmd.Context(), args)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "sluice-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if err := plan.Offer(folder); err != nil {
		return err
	}
	engineFlag, err := rewrite.BuildEngine(cmd.Context(), plan.goroot, plan.gocache, folder, plan.forLibrary)
	if err != nil {
		return err
	}

	child := exec.Command("go", slices.Concat(plan.first, []string{engineFlag}, plan.rest)...)
	child.Stdin, child.Stdout, child.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	child.Env = append(os.Environ(), testrun.FolderVariable+"="+folder)
	if err = exitAs(runWithSignals(child)); !plan.runsTests {
		return err
	}

	summaries, collectErr := testrun.Collect(folder)
	lines, doubt := plan.Conclude(summaries, plan.race)
	if err == nil && doubt != "" && !plan.benchmarks {
		lines, err = append(lines, "UNDECIDED: "+doubt), exitCode(3)
	}
	out := cmd.OutOrStdout()
	if plan.json {
		out = cmd.ErrOrStderr()
	}
	for _, line := range lines {
		fmt.Fprintln(out, "sluice:", spec.Printable(line))
	}
	return cmp.Or(err, collectErr)
}

// runWithSignals runs a child, and passes it the signals that ask this process to end.
func runWithSignals(child *exec.Cmd) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer close(signals)
	defer signal.Stop(signals)
	if err := child.Start(); err != nil {
		return err
	}
	go func() {
		for s := range signals {
			child.Process.Signal(s) // Windows cannot, but there Ctrl-C reaches the child by itself
		}
	}()
	return child.Wait()
}

// newToolCommand is what the go command runs in place of each of its tools.
func newToolCommand() *cobra.Command {
	return &cobra.Command{
		Use: "toolexec TOOL [arguments]", Hidden: true, DisableFlagParsing: true, Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return exitAs(rewrite.Tool(args, cmd.OutOrStdout(), cmd.ErrOrStderr()))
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
