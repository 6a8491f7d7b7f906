package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/impl/pipeline"
)

func newOrderCommand() *cobra.Command {
	var (
		program programFlags
		reading pipeline.Reading
		printer orderPrinter
		skip    int64
		graph   string
	)
	cmd := &cobra.Command{
		Use:   "order {PROGRAM | --graphdef FILE}",
		Short: "Print the elements of a tf.data pipeline in TensorFlow's order",
		Long: `Print the elements that a tf.data pipeline gives in TensorFlow 2.19.1, one a
line, with an empty line between loops.

If you have TensorFlow, give the dataset's graph, which this line writes
before the dataset has been read:

  tf.io.write_file("ds.pb", tf.raw_ops.DatasetToGraphV2(input_dataset=tf.data.experimental.to_variant(ds)))

Otherwise PROGRAM is Python as you would paste it, a .py file, or - for standard
input. Its last dataset is printed. Stand in for your data with a line such as
xs = range(60000) to see which example comes when. Nothing is run as code.

Exit status 0 means that TensorFlow prints the same. Where sluice is not sure,
the status is 3, and it names the place, the doubt and the way on. --positions
and --assume ask for an answer all the same.

Output streams, so an endless pipeline can be piped to head.`,
		Example: `  sluice order 'range(1000).shuffle(100, seed=42).repeat(2).batch(32)' --global-seed 7 --loops 3
  sluice order --graphdef ds.pb --loops 2
  sluice order split.py --read train,val
  sluice order 'range(6).shuffle(6, seed=42).batch(6)' --fit --loops 2
  sluice order 'range(1281167).shuffle(10000, seed=1).repeat().batch(256)' --skip 100000 | head -1`,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("graphdef") == (len(args) > 0) || len(args) > 1 {
				return fmt.Errorf("order takes one program or --graphdef, and got %d arguments", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case printer.loops < 1:
				return fmt.Errorf("--loops must be at least 1, not %d", printer.loops)
			case reading.Timeout < 0:
				return fmt.Errorf("--timeout must not be negative, but is %v", reading.Timeout)
			case skip < 0 || printer.skipped < 0:
				return errors.New("--skip and --skip-loops must not be negative")
			case cmd.Flags().Changed("steps-per-epoch") && reading.StepsPerEpoch < 1:
				return fmt.Errorf("--steps-per-epoch must be at least 1, not %d", reading.StepsPerEpoch)
			}
			printer.turns = max(len(reading.Names), 1)
			const plenty = 1 << 20 // of loops to read early
			reading.Loops = (min(printer.skipped, plenty) + min(printer.loops, plenty)) * printer.turns
			reading.Fit = reading.Fit || reading.StepsPerEpoch > 0
			reading.Note = noteOn(cmd)
			reading.Skip = func(loop int) int64 {
				switch {
				case loop/printer.turns < printer.skipped:
					return math.MaxInt64
				case loop/printer.turns == printer.skipped && loop%printer.turns == 0:
					return skip
				}
				return 0
			}
			loops, err := loopsOf(cmd, args, graph, &program, reading)
			if err != nil {
				return err
			}
			err = stream(cmd, func(w *bufio.Writer) error { return printer.print(w, loops) })
			if errors.Is(err, context.DeadlineExceeded) {
				return fmt.Errorf("no element came within the limit of %v; --timeout raises it", reading.Timeout)
			}
			return err
		},
	}
	program.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&graph, "graphdef", "", "read a dataset's serialized graph from `FILE`, or - for standard input")
	flags.BoolVar(&program.config.Positions, "positions", false, "where only the order is certain, print what stands in for the values")
	flags.IntVar(&printer.loops, "loops", 1, "loop `N` times over the same dataset")
	flags.StringSliceVar(&reading.Names, "read", nil, "in each loop, read the variables in this comma-separated `LIST` in turn")
	flags.BoolVar(&reading.Fit, "fit", false, "make each loop an epoch of Keras's fit; a second variable is its validation_data")
	flags.Int64Var(&reading.StepsPerEpoch, "steps-per-epoch", 0, "as --fit, with steps_per_epoch=`N`")
	flags.IntVar(&printer.skipped, "skip-loops", 0, "start after `N` whole loops")
	flags.Int64Var(&skip, "skip", 0, "start after `N` elements of the first loop that is printed")
	flags.BoolVar(&program.config.Graph, "graph", false, "derive seeds as in a tf.Graph, and start each loop afresh")
	flags.BoolVar(&printer.json, "json", false, "print one JSON array a line for each loop")
	flags.BoolVar(&program.config.NoRewrites, "no-rewrites", false, "turn TensorFlow's default graph rewrites off")
	flags.DurationVar(&reading.Timeout, "timeout", 5*time.Second, "give up if one element takes longer than `D` (0: never)")
	for _, ofPrograms := range []string{"global-seed", "graph", "read"} {
		cmd.MarkFlagsMutuallyExclusive("graphdef", ofPrograms)
	}
	return cmd
}

// loopsOf reads the program in args or, if there is none, the file with a graph.
func loopsOf(cmd *cobra.Command, args []string, graph string, program *programFlags, r pipeline.Reading) (iter.Seq[iter.Seq2[[]byte, error]], error) {
	if len(args) == 0 {
		data, err := readInput(cmd, graph, pipeline.MaxGraphDefBytes+1)
		if err != nil {
			return nil, err
		}
		return pipeline.GraphDefLoops(cmd.Context(), data, program.config, r)
	}
	text, err := program.read(cmd, args[0])
	if err != nil {
		return nil, err
	}
	return pipeline.Loops(cmd.Context(), text, program.config, r)
}

type orderPrinter struct {
	loops, skipped int
	turns          int // datasets that one loop reads
	json           bool
}

func (p orderPrinter) print(w *bufio.Writer, loops iter.Seq[iter.Seq2[[]byte, error]]) (err error) {
	round, turn := -p.skipped, 0
	for loop := range loops {
		if round < 0 {
			for _, err = range loop { // all its elements are skipped
			}
		} else {
			if !p.json && round+turn > 0 {
				w.WriteByte('\n')
			}
			err = p.printLoop(w, loop)
		}
		if turn++; turn == p.turns {
			round, turn = round+1, 0
		}
		if err != nil || round == p.loops {
			break
		}
	}
	return err
}

// printLoop prints one loop. After an error a JSON array is left unclosed, so
// that it cannot pass for the whole loop.
func (p orderPrinter) printLoop(w *bufio.Writer, loop iter.Seq2[[]byte, error]) error {
	before, between, after, end := "", "", "\n", ""
	if p.json {
		before, between, after, end = "[", ",", "", "]\n"
	}
	w.WriteString(before)
	separator, flushed := "", time.Now()
	for element, err := range loop {
		if err != nil {
			if p.json {
				w.WriteByte('\n')
			}
			return err
		}
		w.WriteString(separator)
		separator = between
		w.Write(element)
		if _, err := w.WriteString(after); err != nil { // or an earlier write's
			return err
		}
		if time.Since(flushed) > 50*time.Millisecond { // a slow pipeline streams too
			w.Flush()
			flushed = time.Now()
		}
	}
	_, err := w.WriteString(end)
	return err
}
