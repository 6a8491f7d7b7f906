package frompython

import (
	"strings"

	"github.com/sluice/sluice/impl/internal/plan"
	"github.com/sluice/sluice/impl/internal/problem"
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

// section returns the attribute of o, which is unknown unless it is a section.
func (m *machine) section(at python.Pos, o *options, name string) value {
	switch name {
	case "autotune", "threading", "experimental_threading", "experimental_distribute", "experimental_optimization":
		section := &options{o.prefix + name + ".", o.switches}
		m.share(at, o, section)
		return section
	}
	return method{o, name}
}

func (o *options) set(at python.Pos, name string, v value) {
	name = strings.Replace(o.prefix+name, "experimental_deterministic", "deterministic", 1)
	on, isBool := v.(boolean)
	switch {
	case !plan.IsSwitch(at, name):
	case v == none{}:
		delete(o.switches, name)
	case isBool:
		o.switches[name] = bool(on)
	default:
		need(at, "the option", unknownOf(at, v))
		problem.Fail(at, "%s: got %s, want True or False", name, v.kind())
	}
}
