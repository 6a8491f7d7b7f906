package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/impl/dataset"
	"github.com/sluice/sluice/impl/pipeline"
	"github.com/sluice/sluice/spec/tensor"
)

func newOrderCommand() *cobra.Command {
	var (
		globalSeed string
		config     pipeline.Config
		printer    orderPrinter
	)
	cmd := &cobra.Command{
		Use:   "order PIPELINE",
		Short: "Print the elements of a tf.data pipeline in TensorFlow's order",
		Long: `Print the elements that a tf.data pipeline gives in TensorFlow 2.19.1, one a
line, with an empty line between loops.

PIPELINE is written as in Python. It starts with range, random or
from_tensor_slices, and goes on with shuffle, repeat, batch, take and skip.
Output streams, so an endless pipeline can be piped to head.`,
		Example: `  sluice order 'range(1000).shuffle(100, seed=42).repeat(2).batch(32)' --global-seed 7 --loops 3
  sluice order 'tf.data.Dataset.random(seed=1)' | head -3`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if printer.loops < 1 {
				return fmt.Errorf("--loops must be at least 1, not %d", printer.loops)
			}
			if printer.timeout < 0 {
				return fmt.Errorf("--timeout must not be negative, but is %v", printer.timeout)
			}
			if cmd.Flags().Changed("global-seed") && globalSeed != "None" {
				seed, ok := new(big.Int).SetString(globalSeed, 10)
				if !ok {
					return fmt.Errorf("--global-seed must be an integer, not %.40q", globalSeed)
				}
				config.Seeds = pipeline.NewSeeds(seed)
			}
			p, err := pipeline.Parse(args[0], config)
			if err != nil {
				return err
			}
			if p.Unseeded {
				fmt.Fprintln(cmd.ErrOrStderr(), "sluice: this order is not reproducible: a stage has no seed, and there is no --global-seed")
			}

			// A reader that has seen enough is no error.
			signal.Ignore(syscall.SIGPIPE)
			if err := printer.print(cmd.Context(), cmd.OutOrStdout(), p.Dataset); !errors.Is(err, syscall.EPIPE) {
				return err
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&globalSeed, "global-seed", "", "act as after tf.random.set_seed(`N`)")
	flags.IntVar(&printer.loops, "loops", 1, "loop `N` times over the same dataset")
	flags.BoolVar(&printer.json, "json", false, "print one JSON array a line for each loop")
	flags.BoolVar(&config.NoRewrites, "no-rewrites", false, "turn TensorFlow's default graph rewrites off")
	flags.DurationVar(&printer.timeout, "timeout", 5*time.Second, "give up if one element takes longer than `D` (0: never)")
	return cmd
}

type orderPrinter struct {
	loops   int
	json    bool
	timeout time.Duration
}

func (p orderPrinter) print(ctx context.Context, out io.Writer, ds *dataset.Dataset) error {
	w := bufio.NewWriter(out)
	var err error
	for loop := 0; loop < p.loops && err == nil; loop++ {
		if loop > 0 && !p.json {
			w.WriteByte('\n')
		}
		err = p.printLoop(ctx, w, ds)
	}
	if flushErr := w.Flush(); err == nil {
		return flushErr
	}
	return err
}

// printLoop prints one iteration of ds. After an error a JSON array is left
// unclosed, so that it cannot pass for the whole loop.
func (p orderPrinter) printLoop(ctx context.Context, w *bufio.Writer, ds *dataset.Dataset) error {
	// The watchdog runs only during reads: a slow reader of the output is fine.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timeout := p.timeout
	if timeout == 0 {
		timeout = 1<<63 - 1
	}
	watchdog := time.AfterFunc(timeout, func() {
		cancel(fmt.Errorf("no element came within the limit of %v; --timeout raises it", timeout))
	})
	defer watchdog.Stop()

	before, between, after, end := "", "", "\n", ""
	if p.json {
		before, between, after, end = "[", ",", "", "]\n"
	}
	w.WriteString(before)
	separator, flushed := "", time.Now()
	for e, err := range ds.All(ctx) {
		watchdog.Stop()
		if err != nil {
			if p.json {
				w.WriteByte('\n')
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return err
		}
		w.WriteString(separator)
		separator = between
		writeElement(w, e)
		if _, err := w.WriteString(after); err != nil { // or an earlier write's
			return err
		}
		if time.Since(flushed) > 50*time.Millisecond { // a slow pipeline streams too
			w.Flush()
			flushed = time.Now()
		}
		watchdog.Reset(timeout)
	}
	_, err := w.WriteString(end)
	return err
}

// writeElement writes e as JSON: its one component, or an array of them.
func writeElement(w *bufio.Writer, e dataset.Element) {
	if n, ok := e.Int64(); ok {
		w.Write(appendInt(w.AvailableBuffer(), n))
		return
	}
	components := e.Tensors()
	if len(components) == 1 {
		writeTensor(w, components[0])
		return
	}
	writeArray(w, len(components), func(i int) { writeTensor(w, components[i]) })
}

// writeTensor handles the dtypes that a PIPELINE can give. Its floats are
// finite and its strings printable, so Go's spelling of them is JSON.
func writeTensor(w *bufio.Writer, t tensor.Tensor) {
	switch t.DType() {
	case tensor.Int32:
		writeItems(w, t, appendInt[int32])
	case tensor.Int64:
		writeItems(w, t, appendInt[int64])
	case tensor.Float32:
		writeItems(w, t, func(b []byte, f float32) []byte { return strconv.AppendFloat(b, float64(f), 'g', -1, 32) })
	case tensor.Bool:
		writeItems(w, t, strconv.AppendBool)
	case tensor.String:
		writeItems(w, t, strconv.AppendQuoteToGraphic)
	}
}

func appendInt[T int32 | int64](b []byte, n T) []byte { return strconv.AppendInt(b, int64(n), 10) }

func writeItems[T tensor.Value](w *bufio.Writer, t tensor.Tensor, appendItem func([]byte, T) []byte) {
	items, _ := tensor.Items[T](t)
	var write func(shape tensor.Shape)
	write = func(shape tensor.Shape) {
		if len(shape) > 0 {
			writeArray(w, shape[0], func(int) { write(shape[1:]) })
			return
		}
		w.Write(appendItem(w.AvailableBuffer(), items[0]))
		items = items[1:]
	}
	write(t.Shape())
}

func writeArray(w *bufio.Writer, n int, writeItem func(i int)) {
	w.WriteByte('[')
	for i := range n {
		if i > 0 {
			w.WriteByte(',')
		}
		writeItem(i)
	}
	w.WriteByte(']')
}
