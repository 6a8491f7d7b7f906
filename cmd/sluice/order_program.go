package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"os/signal"
	"regexp"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluice/sluice/impl/pipeline"
)

// programFlags are what order and random have in common: a Python program, the
// global seed before it starts, and what may be assumed.
type programFlags struct {
	globalSeed string
	config     pipeline.Config
}

func (f *programFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.globalSeed, "global-seed", "", "act as after tf.random.set_seed(`N`)")
	cmd.Flags().BoolVar(&f.config.Assume, "assume", false, "where TensorFlow may differ, go on under assumptions, and list them")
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
	if argument != "-" && !fileName.MatchString(argument) {
		return argument, nil
	}
	const enough = 4 << 20 // to be refused as too long, whatever the encoding
	data, err := readInput(cmd, argument, enough)
	if err != nil {
		return "", err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(data), err
}

// fileName matches what can only be the name of a program's file: no program that gives a result looks like it.
var fileName = regexp.MustCompile(`^[^\n#=]*\.py$`)

// readInput returns the first bytes of a file, or of standard input for "-".
func readInput(cmd *cobra.Command, name string, limit int64) ([]byte, error) {
	in, size := cmd.InOrStdin(), int64(0)
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil {
			size = min(info.Size(), limit)
		}
		in = file
	}
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := data.ReadFrom(io.LimitReader(in, limit))
	return data.Bytes(), err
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
