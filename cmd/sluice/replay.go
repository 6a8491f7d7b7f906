package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/drive"
	"github.com/sluice/sluice/linearizability/schedule/testrun"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/vectors"
)

type replayCommand struct {
	target  targetFlags
	options drive.ReplayOptions
	name    string
	json    bool
}

func newReplayCommand() *cobra.Command {
	var r replayCommand
	cmd := &cobra.Command{
		Use:   "replay [flags] [FILE...]",
		Short: "Run stepped histories again and compare the results",
		Long: `Replay takes the calls and cancels of each stepped history one at a time, and
compares which calls return after each, and with what. Without files it replays
the embedded recordings of TensorFlow. The file - is standard input.

A history is skipped if its calls race, or if it needs an op or a dialect that
the implementation lacks. Where the order of elements is open (unseeded
resources, --any-order), what the implementation did must be legal instead.

The exit status is 1 if a history fails, and 3 if one is undecided or no call
was replayed.`,
		Example: `  sluice replay
  sluice replay --adapter 'python3 docs/examples/fifo_adapter.py'
  sluice replay --against model --messages --name FIFOQueue/close-twice`,
		RunE: r.run,
	}
	r.target.register(cmd)
	cmd.Flags().BoolVar(&r.options.AnyOrder, "any-order", false, "allow another random generator and another order of equal priorities")
	cmd.Flags().BoolVar(&r.options.Messages, "messages", false, "also compare the texts of CANCELLED, ABORTED and OUT_OF_RANGE")
	cmd.Flags().StringVar(&r.name, "name", "", "replay only the histories with this `NAME`")
	cmd.Flags().BoolVar(&r.json, "json", false, "print one JSON object for each history")
	return cmd
}

// interruptible returns a context that ends at Ctrl-C and its like, which would
// otherwise end sluice before it has ended an adapter. For the same reason a
// write to a closed pipe becomes an error. A signal that is ignored stays so.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signal.NotifyContext(ctx, append(slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored), syscall.SIGTERM)...)
}

// cause returns err, or the signal behind it if that is all that it says.
func cause(ctx context.Context, err error) error {
	if errors.Is(err, ctx.Err()) {
		return context.Cause(ctx)
	}
	return err
}

func hasCall(h *history.History) bool {
	return slices.ContainsFunc(h.Events, func(e history.Event) bool { return e.Kind == history.Call })
}

// A recording is a history and the file that it is in, which is "" if it is embedded.
type recording struct {
	*history.History
	file string
}

func (r *replayCommand) run(cmd *cobra.Command, files []string) error {
	// Bad input is refused before an adapter takes its time to start.
	recordings, err := r.load(cmd.InOrStdin(), files)
	if err != nil {
		return err
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	target, err := r.target.open(ctx)
	if err != nil {
		return err
	}
	defer target.Close()

	out := cmd.OutOrStdout()
	verdicts, skips, total, calls := map[drive.Verdict]int{}, map[string]int{}, len(recordings), false
	for _, rec := range recordings {
		outcome, err := drive.Replay(ctx, target, rec.History, r.options)
		if err != nil {
			return fmt.Errorf("replaying %s: %w", rec, cause(ctx, err))
		}
		calls = calls || outcome.Verdict == drive.Pass && hasCall(rec.History)
		if verdicts[outcome.Verdict]++; outcome.Verdict == drive.Skipped {
			skips[outcome.Reason]++
		}
		if err := r.print(cmd, rec, outcome); err != nil {
			return err
		}
	}
	if !r.json {
		for _, reason := range slices.Sorted(maps.Keys(skips)) {
			fmt.Fprintf(out, "%5d skipped: %s\n", skips[reason], reason)
		}
		fmt.Fprintf(out, "%s: %d pass, %d fail, %d skipped", testrun.Count(total, "history", "histories"),
			verdicts[drive.Pass], verdicts[drive.Fail], verdicts[drive.Skipped])
		if n := verdicts[drive.Undecided]; n > 0 {
			fmt.Fprintf(out, ", %d undecided", n)
		}
		fmt.Fprintln(out)
	}
	switch {
	case verdicts[drive.Fail] > 0:
		return exitCode(1)
	case verdicts[drive.Undecided] > 0 || !calls:
		return exitCode(3)
	}
	return nil
}

// load returns the histories to replay: those of the files, or else the embedded ones.
func (r *replayCommand) load(stdin io.Reader, files []string) (all []recording, err error) {
	add := func(h *history.History, file string) {
		if r.name == "" || h.Name == r.name {
			all = append(all, recording{h, file})
		}
	}
	if len(files) == 0 {
		embedded, err := vectors.Stepped()
		if err != nil {
			return nil, err
		}
		for _, h := range embedded {
			add(h, "")
		}
	} else if slices.Contains(files, "") {
		return nil, errors.New("a file's name is empty")
	}
	for _, file := range files {
		for h, err := range readFile(stdin, file, history.Read) {
			if err != nil {
				return nil, err
			}
			add(h, file)
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("no history is named %.200q", r.name)
	}
	return all, nil
}

func (rec recording) String() string {
	return spec.Printable(cmp.Or(rec.Name, rec.file))
}

func (r *replayCommand) print(cmd *cobra.Command, rec recording, o drive.Outcome) error {
	out := cmd.OutOrStdout()
	switch {
	case r.json:
		line := verdictLine{Name: rec.Name, Verdict: o.Verdict.String(), File: rec.file, Reason: o.Reason}
		if o.Verdict == drive.Fail {
			line.Line = o.Report.Violation.Line
		}
		return line.write(out)
	case o.Verdict == drive.Undecided:
		_, err := fmt.Fprintf(out, "%s: undecided: %s\n", rec, o.Reason)
		return err
	case o.Verdict == drive.Fail:
		if err := printFailure(out, o.History, o.Report); err != nil {
			return err
		}
		words := []string{"replay"}
		if rec.Name != "" {
			words = append(words, "--name", rec.Name)
		}
		_, err := fmt.Fprintf(out, "  again:  %s\n\n", again(cmd, words, []string{"against", "adapter", "timeout", "any-order", "messages"}, rec.file))
		return err
	}
	return nil
}

// printFailure explains a failure, after the stack if it is a panic or a hang.
func printFailure(out io.Writer, h *history.History, report linearizability.Report) error {
	if stack := report.Violation.Stack; stack != "" {
		fmt.Fprintln(out, stack)
	}
	return linearizability.WriteText(out, h, report)
}
