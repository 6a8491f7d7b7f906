package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"runtime"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/sluice/sluice/linearizability"
	"github.com/sluice/sluice/linearizability/schedule/testrun"
	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

type checkCommand struct {
	options   linearizability.Options
	memoryMiB int64
	json      bool
	html      string
}

func newCheckCommand() *cobra.Command {
	var c checkCommand
	cmd := &cobra.Command{
		Use:   "check [flags] FILE...",
		Short: "Give each recorded history a verdict",
		Long: `Check calls each history legal, illegal or undecided, and explains the illegal
ones. Files hold JSON Lines, gzipped or not. The file - is standard input.

The exit status is 2 if a file is malformed, though the others are checked.
Otherwise it is 1 if a history is illegal, and 3 if one is undecided or none has
a call.`,
		Example: `  sluice check vectors/recorded/queue-racing.jsonl.gz
  sluice check --atomic --json linearizability/testdata/split-only.jsonl`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.BoolVar(&c.options.Atomic, "atomic", false, "demand that every step flush at once")
	flags.BoolVar(&c.options.AnyOrder, "any-order", false, "allow another random generator and another order of equal priorities")
	flags.DurationVar(&c.options.Timeout, "timeout", linearizability.DefaultTimeout, "call a history undecided after this long")
	flags.Int64Var(&c.memoryMiB, "memory", linearizability.DefaultMemoryLimit>>20, "call a history undecided once its search holds this many `MiB`")
	flags.StringVar(&c.html, "html", "", "write each history's timeline to `DIR`, as NUMBER-NAME.html")
	flags.BoolVar(&c.json, "json", false, "print one JSON object for each history")
	return cmd
}

// A checked is a history with its verdict, or the error that ends its file.
type checked struct {
	*linearizability.Packed
	file   string
	report linearizability.Report
	err    error
}

func (c *checkCommand) run(cmd *cobra.Command, files []string) error {
	switch {
	case len(files) == 0:
		return errors.New("check needs a file of histories, or - for standard input")
	case c.options.Timeout <= 0:
		return errors.New("--timeout must be positive")
	case c.memoryMiB <= 0 || c.memoryMiB > 1<<30:
		return errors.New("--memory must be from 1 to 2^30 MiB")
	}
	c.options.MemoryLimit = c.memoryMiB << 20
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()

	verdicts, total, calls, badFiles := map[linearizability.Verdict]int{}, 0, false, false
	for pending := range c.checkAll(ctx, cmd.InOrStdin(), files) {
		result := <-pending
		if err := ctx.Err(); err != nil {
			return err
		} else if result.err != nil {
			printError(cmd.ErrOrStderr(), result.err)
			badFiles = true
			continue
		}
		calls = calls || result.Calls > 0
		verdicts[result.report.Verdict]++
		total++
		// A page that cannot be written must not cost the verdict.
		page, err := c.writePage(ctx, total, result)
		if err := cmp.Or(c.print(cmd, result, page), err); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if !c.json && total > 0 {
		fmt.Fprintf(cmd.OutOrStdout(), "%s: %d legal, %d illegal, %d undecided\n", testrun.Count(total, "history", "histories"),
			verdicts[linearizability.Legal], verdicts[linearizability.Illegal], verdicts[linearizability.Undecided])
	}
	switch {
	case badFiles:
		return exitCode(2)
	case verdicts[linearizability.Illegal] > 0:
		return exitCode(1)
	case verdicts[linearizability.Undecided] > 0:
		return exitCode(3)
	case !calls:
		return undecided{errors.New("no history has a call, so nothing was checked")}
	}
	return nil
}

// checkAll checks several histories at once, and sends their results-to-be in
// the order of the files. Each search may use all of its memory, so only a few run.
func (c *checkCommand) checkAll(ctx context.Context, stdin io.Reader, files []string) <-chan chan checked {
	queue := make(chan chan checked, min(runtime.GOMAXPROCS(0), 4)-1)
	go func() {
		defer close(queue)
		for _, file := range files {
			for h, err := range readFile(stdin, file, linearizability.ReadPacked) {
				pending := make(chan checked, 1)
				select {
				case queue <- pending:
				case <-ctx.Done():
					return
				}
				if err != nil {
					pending <- checked{err: err}
					break
				}
				go func() {
					report, err := h.Check(ctx, c.options)
					pending <- checked{h, file, report, err}
				}()
			}
		}
	}()
	return queue
}

// readFile yields what read finds in a file, or on standard input for "-".
func readFile[H *history.History | *linearizability.Packed](stdin io.Reader, file string, read func(io.Reader, string) iter.Seq2[H, error]) iter.Seq2[H, error] {
	if file == "-" {
		return read(stdin, "standard input")
	}
	return func(yield func(H, error) bool) {
		f, err := os.Open(file)
		if err != nil {
			yield(nil, err)
			return
		}
		defer f.Close()
		read(f, file)(yield)
	}
}

func (c *checkCommand) print(cmd *cobra.Command, r checked, page string) error {
	out := cmd.OutOrStdout()
	var pageLine string
	if page != "" {
		pageLine = "  page:   " + testrun.ShellWords(page) + "\n"
	}
	switch v := r.report.Violation; {
	case c.json:
		line := verdictLine{Name: r.Name, Verdict: r.report.Verdict.String(), File: r.file, Reason: r.report.Reason, Page: page}
		if v != nil {
			line.Line, line.Reason, line.Unconfirmed = v.Line, v.Summary, v.Unconfirmed
		}
		return line.write(out)
	case v != nil:
		if err := linearizability.WriteText(out, r.History(), r.report); err != nil {
			return err
		}
		_, err := fmt.Fprintf(out, "%s  again:  %s\n\n", pageLine, again(cmd, []string{"check"}, []string{"atomic", "any-order", "timeout", "memory"}, r.file))
		return err
	case r.report.Verdict == linearizability.Undecided:
		_, err := fmt.Fprintf(out, "%s: undecided: %s\n%s", spec.Printable(cmp.Or(r.Name, r.file)), spec.Printable(r.report.Reason), pageLine)
		return err
	}
	return nil
}

// A verdictLine is what --json prints for one history.
type verdictLine struct {
	Name    string `json:"name"`
	Verdict string `json:"verdict"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitzero"`
	Reason  string `json:"reason,omitempty"`
	Page    string `json:"page,omitempty"`

	Unconfirmed bool `json:"unconfirmed,omitzero"`
}

func (l verdictLine) write(w io.Writer) error {
	data, err := json.Marshal(l, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	// JSON leaves some control characters raw, and the line may go to a terminal.
	var line []byte
	for _, r := range string(data) {
		if unicode.IsPrint(r) {
			line = utf8.AppendRune(line, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			line = fmt.Appendf(line, `\u%04x`, unit)
		}
	}
	_, err = w.Write(append(line, '\n'))
	return err
}
