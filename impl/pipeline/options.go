package pipeline

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/python"
)

// An options is a tf.data.Options, or a section of one.
type options struct {
	prefix   string
	switches map[string]bool
}

func (*options) kind() string { return "options" }

func init() {
	builtins["tf.data.Options"] = func(*call) value { return &options{switches: make(map[string]bool)} }
}

func (o *options) section(name string) *options { return &options{o.prefix + name + ".", o.switches} }

const optimization = "experimental_optimization."

// The options that can change an order, and the beginnings of those that cannot.
var (
	switches = []string{
		"deterministic", "autotune.enabled", optimization + "apply_default_optimizations", optimization + "noop_elimination",
		optimization + "shuffle_and_repeat_fusion", optimization + "map_parallelization", optimization + "inject_prefetch",
	}
	harmless = []string{
		"autotune.", "threading.", "experimental_threading.", "experimental_distribute.", "experimental_external_state_policy",
		"experimental_slack", "experimental_symbolic_checkpoint", "dataset_name", optimization + "map_and_batch_fusion",
		optimization + "map_fusion", optimization + "filter_fusion", optimization + "parallel_batch",
	}
)

func (o *options) set(at python.Pos, name string, v value) {
	name = strings.Replace(o.prefix+name, "experimental_deterministic", "deterministic", 1)
	on, isBool := v.(boolean)
	switch {
	case !slices.Contains(switches, name):
		if !slices.ContainsFunc(harmless, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			giveUp(at, "sluice does not know what the option %.80q does to the order", name)
		}
	case v == none{}:
		delete(o.switches, name)
	case isBool:
		o.switches[name] = bool(on)
	case unknownOf(at, v) != nil:
		need(at, "the option", unknownOf(at, v))
	default:
		fail(at, "%s: got %s, want True or False", name, v.kind())
	}
}

// settings are what the options of a whole pipeline come to.
type settings struct {
	removeIdle, fuse       bool
	parallelMaps, prefetch bool
	watch                  bool // for what the threads that read ahead could change
}

// merged returns the options of n. Those of a later stage or input win.
func (n *node) merged() map[string]bool {
	merged := make(map[string]bool)
	inputs := n.inputs
	if n.expands {
		inputs = inputs[:1]
	}
	for _, in := range inputs {
		maps.Copy(merged, in.merged())
	}
	maps.Copy(merged, n.options)
	return merged
}

// settingsOf returns the settings for a loop over n, or fails if its order is not fixed.
func (m *machine) settingsOf(n *node) settings {
	set := n.merged()
	on := func(name string, fallback bool) bool {
		if value, ok := set[name]; ok {
			return value
		}
		return fallback
	}
	all := n.all()
	if i := slices.IndexFunc(all, func(n *node) bool { return n.racy }); i >= 0 && !on("deterministic", true) {
		notFixed(all[i].at, "%s works in parallel, and the options set deterministic to False", all[i].method)
	}
	defaults, tuned := on(optimization+"apply_default_optimizations", !m.config.NoRewrites), on("autotune.enabled", true)
	return settings{
		removeIdle:   on(optimization+"noop_elimination", defaults),
		fuse:         on(optimization+"shuffle_and_repeat_fusion", defaults),
		parallelMaps: on(optimization+"map_parallelization", defaults) && tuned,
		prefetch:     on(optimization+"inject_prefetch", defaults) && tuned,
	}
}

func notFixed(at python.Pos, format string, args ...any) {
	fail(at, "TensorFlow's own order is not fixed: %s. %s", fmt.Sprintf(format, args...), deletingChangesOrder)
}
