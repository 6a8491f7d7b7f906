// Sluice judges implementations of TensorFlow's input-pipeline ops, and prints
// the order that a tf.data pipeline gives.
//
// Run "sluice help" for the commands. The exit status is 0 if all is well, 1 if
// something is illegal or failed, 2 for bad usage, bad input or a broken
// adapter, and 3 if nothing is wrong but something is undecided or everything
// was skipped.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/impl/pipeline"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

func main() {
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// An exitCode is the error of a command that has already printed its findings.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

// An undecided is an error that says why there is no verdict. Its exit status is 3.
type undecided struct{ error }

// run runs the command line args and returns the exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	out := &checkedWriter{Writer: stdout}
	root.SetOut(out)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if _, ok := errors.AsType[undecided](err); ok || errors.Is(err, pipeline.ErrUnsure) {
		printError(stderr, err)
		err = exitCode(3)
	}
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		if err = out.err; err == nil {
			return int(code)
		}
	}
	printError(stderr, err)
	return 2
}

// A checkedWriter keeps its first error, so that lost output cannot pass unnoticed.
type checkedWriter struct {
	io.Writer
	err error
}

func (w *checkedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.err = cmp.Or(w.err, err)
	return n, err
}

func printError(stderr io.Writer, err error) {
	fmt.Fprint(stderr, "sluice: ")
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(stderr, spec.Printable(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "  ")))
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "sluice",
		Short: "Judge implementations of TensorFlow's input-pipeline ops",
		Long: `Sluice judges implementations of TensorFlow's queues, datasets, counters and
optionals against a sequential model, and prints the order that a tf.data
pipeline gives.

Exit status: 0 all is well; 1 something is illegal or failed; 2 bad usage, bad
input or a broken adapter; 3 nothing is wrong, but something is undecided or
everything was skipped.`,
		Example: `  sluice stress
  sluice check history.jsonl`,
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nRun '%s --help' for usage.", err, cmd.CommandPath()) //lint:ignore ST1005 it is printed whole
	})
	root.AddCommand(
		newTestCommand(),
		newToolCommand(),
		newCheckCommand(),
		newReplayCommand(),
		newStressCommand(),
		newAdapterCommand(),
		newOrderCommand(),
		newRandomCommand(),
	)
	return root
}

func version() string {
	module := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		module = info.Main.Version
	}
	return fmt.Sprintf("%s, history format %d", module, history.NewestFormat)
}
