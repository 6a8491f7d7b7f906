package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/sluice/sluice/impl"
	"github.com/sluice/sluice/linearizability/drive"
	"github.com/sluice/sluice/linearizability/schedule/testrun"
	"github.com/sluice/sluice/spec"
)

func newAdapterCommand() *cobra.Command {
	var against string
	cmd := &cobra.Command{
		Use:   "adapter",
		Short: "Speak the adapter protocol on standard input and output",
		Long: `Adapter reads begin, call, cancel and idle lines, and answers them as the
adapter of any other implementation must.

Calls that name a client race. Any other call starts once nothing is running, so
a script or a whole history can be piped in and runs in order.`,
		Example: `  echo '{"event":"call","id":1,"op":"OptionalNone"}' | sluice adapter
  sluice replay --adapter 'sluice adapter --against model'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := builtIn(against)
			if err != nil {
				return err
			}
			return drive.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), cfg)
		},
	}
	cmd.Flags().StringVar(&against, "against", "impl", againstUsage)
	return cmd
}

const againstUsage = "use sluice's own `impl|model`"

func builtIn(name string) (drive.LocalConfig, error) {
	parked := func(s spec.Subject) int { return s.(interface{ Parked() int }).Parked() }
	switch name {
	case "impl":
		return drive.LocalConfig{New: func(d spec.Dialect) spec.Subject { return impl.New(impl.Config{Dialect: d}) }, Parked: parked}, nil
	case "model":
		return drive.LocalConfig{New: drive.NewModel, Parked: parked}, nil
	}
	return drive.LocalConfig{}, fmt.Errorf("--against is %.40q: want impl or model", name)
}

// targetFlags are the flags by which replay and stress are told what to drive.
type targetFlags struct {
	cmd              *cobra.Command
	against, adapter string
	timeout          time.Duration
}

func (f *targetFlags) register(cmd *cobra.Command) {
	f.cmd = cmd
	cmd.Flags().StringVar(&f.against, "against", "impl", againstUsage)
	cmd.Flags().StringVar(&f.adapter, "adapter", "", "drive the adapter that `CMD` starts (split as a shell would, run without one)")
	cmd.Flags().DurationVar(&f.timeout, "timeout", 10*time.Second, "how long an answer may take (an adapter's first: six times that)")
	cmd.MarkFlagsMutuallyExclusive("against", "adapter")
}

// open returns the target, which the caller must close.
func (f *targetFlags) open(ctx context.Context) (*drive.Target, error) {
	if f.timeout <= 0 {
		return nil, errors.New("--timeout must be positive")
	}
	if !f.cmd.Flags().Changed("adapter") {
		cfg, err := builtIn(f.against)
		cfg.Timeout = f.timeout
		return drive.Local(cfg), err
	}
	words, err := splitWords(f.adapter)
	if err != nil {
		return nil, fmt.Errorf("--adapter is run without a shell, so it cannot have ; & | < > or a quote left open: wrap it in sh -c '...' (%w)", err)
	}
	return drive.StartAdapter(ctx, drive.AdapterConfig{Command: words, Timeout: f.timeout})
}

// again returns a command line for sluice. It starts with the given words, goes
// on with those of the named flags that cmd was given, and ends with the file, unless that is "".
func again(cmd *cobra.Command, words, flags []string, file string) string {
	words = append([]string{"sluice"}, words...)
	for _, name := range flags {
		switch flag := cmd.Flags().Lookup(name); {
		case !flag.Changed || flag.Value.String() == "false" && flag.NoOptDefVal != "":
		case flag.NoOptDefVal != "":
			words = append(words, "--"+name)
		default:
			value := flag.Value.String()
			if flag.Value.Type() == "intSlice" {
				value = strings.Trim(value, "[]")
			}
			words = append(words, "--"+name, value)
		}
	}
	if file != "-" && strings.HasPrefix(file, "-") {
		words = append(words, "./"+file)
	} else if file != "" {
		words = append(words, file)
	}
	return testrun.ShellWords(words...)
}

var escapeBraces = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `{`, `\{`)

// splitWords returns the words that sh would make of a command. It runs nothing,
// and matches no file names.
func splitWords(command string) ([]string, error) {
	var words []*syntax.Word
	for word, err := range syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).WordsSeq(strings.NewReader(command)) {
		if err != nil {
			return nil, err
		}
		for _, part := range word.Parts {
			if literal, ok := part.(*syntax.Lit); ok { // package expand would take braces as bash does
				literal.Value = escapeBraces.Replace(literal.Value)
			}
		}
		words = append(words, word)
	}
	return expand.Fields(&expand.Config{Env: expand.ListEnviron(os.Environ()...)}, words...)
}
