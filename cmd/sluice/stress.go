package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/drive"
	"github.com/sluice/sluice/linearizability/schedule/testrun"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
	"github.com/sluice/sluice/spec/status"
)

type stressCommand struct {
	target       targetFlags
	config       drive.StressConfig
	ops, dialect string
	out, html    string
}

func newStressCommand() *cobra.Command {
	var s stressCommand
	cmd := &cobra.Command{
		Use:   "stress [flags]",
		Short: "Race generated workloads on an implementation and check what it does",
		Long: `Stress makes up workloads over all the ops that an implementation supports, runs
them with clients that race, and checks each history. It stops at the first that
is illegal, shrinks it, explains it and saves it. Ctrl-C prints the summary.

A seed fixes the workloads. How their races come out is up to the scheduler.

The exit status is 1 if a history is illegal, and 3 if none was run or more than
one in twenty are undecided.`,
		Example: `  sluice stress
  sluice stress --atomic --ops RandomShuffleQueue --duration 10s
  sluice stress --adapter 'python3 docs/examples/fifo_adapter.py' --histories 500
  sluice stress --adapter 'python3 docs/examples/asyncio_adapter.py' --promises StrictCancel`,
		Args: cobra.NoArgs,
		RunE: s.run,
	}
	s.target.register(cmd)
	flags := cmd.Flags()
	flags.Uint64Var(&s.config.Seed, "seed", 0, "make the workloads from seed `N` (default a random one)")
	flags.DurationVar(&s.config.Duration, "duration", 3*time.Second, "stop after this long; 0 means at Ctrl-C")
	flags.IntVar(&s.config.Histories, "histories", 0, "stop after `N` histories, with no time limit unless --duration is given")
	flags.StringVar(&s.ops, "ops", "", "use only the ops in this comma-separated `LIST`, and those that they need")
	flags.StringVar(&s.dialect, "dialect", "", "use only dialect `tf2|tf0` (default each that is supported)")
	flags.BoolVar(&s.config.Plain, "plain", false, "keep queue workloads to valid calls on one queue of int64 scalars")
	flags.StringVar(&s.config.Promises, "promises", "", "hold an adapter's ordinary queue to the promises in this comma-separated `LIST`")
	flags.IntSliceVar(&s.config.Capacities, "capacities", nil, "give an adapter's ordinary queue the capacities in this `LIST` (default 1,2,3,4,7,64)")
	flags.BoolVar(&s.config.Atomic, "atomic", false, "require every step to flush at once")
	flags.BoolVar(&s.config.AnyOrder, "any-order", false, "allow another random generator and another order of equal priorities")
	flags.StringVar(&s.out, "out", "sluice-failures", "save a failure in `DIR`")
	flags.StringVar(&s.html, "html", "", "write a failure's timeline to `DIR`")
	return cmd
}

// configure completes the config from the flags that need parsing.
func (s *stressCommand) configure(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	if !given("seed") {
		s.config.Seed = rand.Uint64N(1e9)
	}
	switch {
	case s.config.Duration < 0:
		return errors.New("--duration cannot be negative")
	case given("histories") && s.config.Histories <= 0:
		return errors.New("--histories must be positive")
	case given("histories") && !given("duration"):
		s.config.Duration = 0
	}
	if given("ops") {
		for name := range strings.SplitSeq(s.ops, ",") {
			op, err := spec.ParseOp(strings.TrimSpace(name))
			if err != nil {
				return fmt.Errorf("--ops: %w", err)
			}
			s.config.Ops = append(s.config.Ops, op)
		}
	}
	if given("dialect") {
		d, err := spec.ParseDialect(s.dialect)
		if err != nil {
			return fmt.Errorf("--dialect: %w", err)
		}
		s.config.Dialects = []spec.Dialect{d}
	}
	return nil
}

func (s *stressCommand) run(cmd *cobra.Command, _ []string) error {
	if err := s.configure(cmd); err != nil {
		return err
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	out := cmd.OutOrStdout()
	target, err := s.target.open(ctx)
	if ctx.Err() != nil && err != nil {
		s.summarize(out, drive.Summary{})
		return exitCode(3)
	} else if err != nil {
		return err
	}
	defer target.Close()

	sum, err := stressWithProgress(ctx, target, s.config, cmd.ErrOrStderr())
	if errors.Is(err, drive.ErrNothingToRun) {
		return undecided{err}
	}
	if sum.Failure != nil {
		err = errors.Join(err, s.report(cmd, sum.Failure))
	}
	if h := sum.Unfinished; h != nil && len(h.Events) > 0 {
		path, saveErr := s.save(cmd, h)
		if err = errors.Join(err, saveErr); saveErr == nil {
			fmt.Fprintf(out, "the history that was under way is saved in %s\n", testrun.ShellWords(path))
		}
	}
	if sum.Histories > 0 || err == nil {
		s.summarize(out, sum)
	}
	switch {
	case err != nil:
		return err
	case sum.Failure != nil:
		return exitCode(1)
	case sum.Doubt() != nil:
		return undecided{sum.Doubt()}
	}
	return nil
}

func (s *stressCommand) summarize(out io.Writer, sum drive.Summary) {
	illegal := 0
	if sum.Failure != nil {
		illegal = 1
	} else if len(sum.Situations) > 0 {
		fmt.Fprintln(out, "situations reached, in histories:")
		for _, name := range slices.Sorted(maps.Keys(sum.Situations)) {
			fmt.Fprintf(out, "%8d  %s\n", sum.Situations[name], name)
		}
	}
	fmt.Fprintf(out, "%s (%d racing) of %s in %v, seed %d: %d legal, %d illegal, %d undecided\n",
		testrun.Count(sum.Histories, "history", "histories"), sum.Racing, testrun.Count(sum.Calls, "call", "calls"),
		sum.Elapsed.Round(100*time.Millisecond), s.config.Seed, sum.Histories-illegal-sum.Undecided, illegal, sum.Undecided)
}

// report saves a failure, and then explains it and says how to repeat it. Each
// half is done even if the other cannot be.
func (s *stressCommand) report(cmd *cobra.Command, f *drive.Failure) error {
	var saved strings.Builder
	err := s.saveFailure(cmd, &saved, f)
	err = errors.Join(err, printFailure(cmd.OutOrStdout(), f.History, f.Report))
	fmt.Fprintln(cmd.OutOrStdout(), &saved)
	return err
}

// saveFailure writes a failure's files, and a line about each to out.
func (s *stressCommand) saveFailure(cmd *cobra.Command, out io.Writer, f *drive.Failure) error {
	path, err := s.save(cmd, f.History)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "  saved:  %s\n", again(cmd, []string{"check"}, []string{"atomic", "any-order"}, path))

	// A race may take more tries the next time, so its command has no limit.
	repeat := again(cmd, []string{"stress", "--seed", strconv.FormatUint(s.config.Seed, 10), "--duration", "0"},
		[]string{"against", "adapter", "timeout", "ops", "dialect", "plain", "promises", "capacities", "atomic", "any-order"}, "")
	if f.History.Object != "" && f.History.Stepped() {
		repeat = again(cmd, []string{"replay"}, []string{"adapter", "timeout"}, path)
	}
	if f.Want != nil {
		path := filepath.Join(s.out, f.History.Name+".want.jsonl")
		if err := writeNew(path, func(w io.Writer) error { return history.Write(w, f.Want) }); err != nil {
			return err
		}
		repeat = again(cmd, []string{"replay"}, []string{"against", "adapter", "timeout", "any-order"}, path)
	}
	fmt.Fprintf(out, "  again:  %s\n", repeat)
	if v := f.Report.Violation; v != nil && v.Want != nil && v.Want.Code == status.InvalidArgument && !s.config.Plain {
		fmt.Fprintln(out, "  note:   for a queue that does not check its arguments, use --plain")
	}

	if s.html == "" {
		return nil
	}
	path = filepath.Join(s.html, f.History.Name+".html")
	rules := linearizability.Options{Atomic: s.config.Atomic, AnyOrder: s.config.AnyOrder}
	if err := writeNew(path, func(w io.Writer) error {
		return linearizability.WriteHTML(cmd.Context(), w, f.History, f.Report, rules)
	}); err != nil {
		return err
	}
	fmt.Fprintf(out, "  page:   %s\n", testrun.ShellWords(path))
	return nil
}

// save writes what the implementation did, and returns the file's path.
func (s *stressCommand) save(cmd *cobra.Command, h *history.History) (string, error) {
	h.Source = again(cmd, []string{"stress"}, []string{"against", "adapter"}, "")
	path := filepath.Join(s.out, h.Name+".jsonl")
	return path, writeNew(path, func(w io.Writer) error { return history.Write(w, h) })
}

// writeNew writes a file, and makes its folder if need be.
func writeNew(path string, write func(io.Writer) error) error {
	var data bytes.Buffer
	if err := write(&data); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, data.Bytes(), 0o666)
}

// stressWithProgress is [drive.Stress]. If w is a terminal, it keeps one line there up to date.
func stressWithProgress(ctx context.Context, target *drive.Target, cfg drive.StressConfig, w io.Writer) (drive.Summary, error) {
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		const eraseLine = "\r\x1b[K"
		defer fmt.Fprint(w, eraseLine)
		var shown time.Duration
		cfg.Progress = func(sum drive.Summary) {
			if sum.Failure != nil {
				fmt.Fprintf(w, eraseLine+"history %d is illegal; shrinking it", sum.Histories)
			} else if sum.Elapsed-shown >= 100*time.Millisecond {
				shown = sum.Elapsed
				fmt.Fprintf(w, eraseLine+"%v: %d histories, %d calls", sum.Elapsed.Truncate(time.Second), sum.Histories, sum.Calls)
			}
		}
	}
	return drive.Stress(ctx, target, cfg)
}
