package wire

import (
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
)

// The messages within tf.data's Options that have switches.
const (
	optionsOptimization = 3
	optionsAutotune     = 7

	optimizationDefaults = 1
)

// optionNames has Python's names for the fields of Options and of those two.
var optionNames = map[string]map[protowire.Number]string{
	"": {
		1: "deterministic", 2: "experimental_distribute.", optionsOptimization: "experimental_optimization.", 4: "experimental_slack",
		5: "threading.", 6: "experimental_external_state_policy", optionsAutotune: "autotune.", 8: "experimental_symbolic_checkpoint",
		9: "experimental_warm_start", 10: "dataset_name", 11: "framework_type", 12: "experimental_service.",
	},
	"experimental_optimization.": {
		optimizationDefaults: "apply_default_optimizations", 6: "filter_fusion", 9: "map_and_batch_fusion", 10: "map_and_filter_fusion",
		11: "map_fusion", 12: "map_parallelization", 14: "noop_elimination", 15: "parallel_batch", 17: "shuffle_and_repeat_fusion",
		18: "filter_parallelization", 19: "inject_prefetch", 21: "seq_interleave_prefetch",
	},
	"autotune.": {1: "enabled"},
}

// UnmarshalOptions calls set for each option that a serialized Options has, with its
// name in Python, and whether it is other than False or 0.
func UnmarshalOptions(message []byte, set func(name string, on bool)) error {
	var p parser
	p.options("", message, set)
	return p.err
}

func (p *parser) options(prefix string, message []byte, set func(name string, on bool)) {
	for f := range p.fields(message) {
		switch name, known := optionNames[prefix][f.number]; {
		case !known:
			set(fmt.Sprint(prefix, "field_", f.number), f.varint != 0)
		case prefix == "" && name[len(name)-1] == '.':
			p.options(name, f.bytes, set)
		default:
			set(prefix+name, f.varint != 0)
		}
	}
}

// OptionsWithoutRewrites returns the serialized Options that turn the default rewrites off.
func OptionsWithoutRewrites() []byte {
	return appendBytes(nil, optionsOptimization, appendVarint(nil, optimizationDefaults, 0))
}
