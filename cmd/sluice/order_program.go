package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluice/sluice/impl/pipeline"
)

// programFlags are what order and random have in common: a Python program, and
// the global seed before it starts.
type programFlags struct {
	globalSeed string
	config     pipeline.Config
}

func (f *programFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.globalSeed, "global-seed", "", "act as after tf.random.set_seed(`N`)")
}

// read completes the config, and returns the program that the argument stands for.
func (f *programFlags) read(cmd *cobra.Command, argument string) (string, error) {
	if cmd.Flags().Changed("global-seed") && f.globalSeed != "None" {
		seed, ok := new(big.Int).SetString(f.globalSeed, 10)
		if !ok {
			return "", fmt.Errorf("--global-seed must be an integer, not %.40q", f.globalSeed)
		}
		f.config.Seeds = pipeline.NewSeeds(seed)
	}
	if argument != "-" {
		return argument, nil
	}
	const enough = 4 << 20 // to be refused as too long, whatever the encoding
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(cmd.InOrStdin(), enough), unicode.BOMOverride(transform.Nop)))
	return string(text), err
}

func noteOn(cmd *cobra.Command) func(string) {
	return func(note string) { fmt.Fprintln(cmd.ErrOrStderr(), "sluice:", note) }
}

// stream runs print on the command's output. A reader that has seen enough is no error.
func stream(cmd *cobra.Command, print func(*bufio.Writer) error) error {
	signal.Ignore(syscall.SIGPIPE)
	w := bufio.NewWriter(cmd.OutOrStdout())
	if err := cmp.Or(print(w), w.Flush()); !errors.Is(err, syscall.EPIPE) {
		return err
	}
	if out, ok := cmd.OutOrStdout().(*checkedWriter); ok {
		out.err = nil
	}
	return nil
}
