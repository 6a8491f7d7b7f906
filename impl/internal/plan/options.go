package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/problem"
)

const optimization = "experimental_optimization."

// The options that can change an order, and the beginnings of those that cannot,
// as Python names them.
var (
	switches = []string{
		"deterministic", "autotune.enabled", optimization + "apply_default_optimizations", optimization + "noop_elimination",
		optimization + "shuffle_and_repeat_fusion", optimization + "map_parallelization", optimization + "inject_prefetch",
	}
	harmless = []string{
		"autotune.", "threading.", "experimental_threading.", "experimental_distribute.", "experimental_external_state_policy",
		"experimental_slack", "experimental_symbolic_checkpoint", "dataset_name", "framework_type", optimization + "map_and_batch_fusion",
		optimization + "map_fusion", optimization + "filter_fusion", optimization + "parallel_batch",
	}
)

// IsSwitch reports whether the option is one for [Site.WithOptions]. It gives up
// unless that is so, or the option cannot change the order.
func IsSwitch(at problem.Place, name string) bool {
	if slices.Contains(switches, name) {
		return true
	}
	if !slices.ContainsFunc(harmless, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		problem.GiveUp(at, "sluice does not know what the option %.80q does to the order", name)
	}
	return false
}

// settings are what the options of a whole pipeline come to.
type settings struct {
	removeNoops, fuse      bool
	parallelMaps, prefetch bool
	watch                  bool // for what the threads that read ahead could change
}

// merged returns the options of n. Those of a later stage or input win.
func (n *Node) merged() map[string]bool {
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

// settingsOf returns the settings for a loop over n, or gives up if its order is not fixed.
func settingsOf(n *Node, noRewrites bool) settings {
	set := n.merged()
	on := func(name string, fallback bool) bool {
		if value, ok := set[name]; ok {
			return value
		}
		return fallback
	}
	all := n.all()
	if i := slices.IndexFunc(all, func(n *Node) bool { return n.racy }); i >= 0 && !on("deterministic", true) {
		notFixed(all[i].at, "%s works in parallel, and the options set deterministic to False", all[i].name)
	}
	defaults, tuned := on(optimization+"apply_default_optimizations", !noRewrites), on("autotune.enabled", true)
	return settings{
		removeNoops:  on(optimization+"noop_elimination", defaults),
		fuse:         on(optimization+"shuffle_and_repeat_fusion", defaults),
		parallelMaps: on(optimization+"map_parallelization", defaults) && tuned,
		prefetch:     on(optimization+"inject_prefetch", defaults) && tuned,
	}
}
