package main

import (
	"bufio"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sluice/sluice/impl/pipeline"
)

func newRandomCommand() *cobra.Command {
	var (
		program programFlags
		calls   int
	)
	cmd := &cobra.Command{
		Use:   "random EXPRESSION",
		Short: "Print what one of TensorFlow's random ops gives",
		Long: `Print what tf.random.uniform, normal, shuffle, stateless_uniform or
stateless_normal gives in TensorFlow 2.19.1, in eager mode on a CPU: one line of
JSON for each evaluation. All but the normals are exact to the bit.

EXPRESSION is Python, the name of a .py file, or - for standard input. If it has
several lines, those before the last are evaluated once. Where sluice is not sure
what TensorFlow gives, it prints nothing and exits 3, unless --assume is given.`,
		Example: `  sluice random 'tf.random.uniform([2, 3], seed=42)' --global-seed 7 --calls 3
  sluice random 'tf.random.stateless_normal([4], seed=[1, 2])'`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if calls < 1 {
				return fmt.Errorf("--calls must be at least 1, not %d", calls)
			}
			text, err := program.read(cmd, args[0])
			if err != nil {
				return err
			}
			return stream(cmd, func(w *bufio.Writer) error {
				for value, err := range pipeline.Values(text, program.config, noteOn(cmd)) {
					if err == nil {
						_, err = w.Write(append(value, '\n'))
					}
					if calls--; err != nil || calls == 0 {
						return err
					}
				}
				return nil
			})
		},
	}
	program.register(cmd)
	cmd.Flags().IntVar(&calls, "calls", 1, "evaluate the expression `N` times")
	return cmd
}
