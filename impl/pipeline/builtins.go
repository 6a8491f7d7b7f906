package pipeline

import (
	"cmp"
	"maps"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/spec/tensor"
)

// A dtype is one of TensorFlow's, such as tf.int64.
type dtype tensor.DType

func (dtype) kind() string { return "a dtype" }

// predefined has the modules that a program may use without an import.
var predefined = strings.Fields("tf tensorflow np numpy keras tfds math os plt pd Dataset data")

var constants = map[string]value{
	"None": none{}, "True": boolean(true), "False": boolean(false), "__name__": text("__main__"),
	"tf.newaxis": none{}, "np.newaxis": none{},
	"tf.data.AUTOTUNE":             intOf(autotune),
	"tf.data.INFINITE_CARDINALITY": intOf(kernel.Infinite),
	"tf.data.UNKNOWN_CARDINALITY":  intOf(kernel.Unknown),
}

const autotune = -1

// spellings gives each name outside the program one form. They apply in turn.
var spellings = []struct {
	pattern *regexp.Regexp
	plain   string
}{
	{regexp.MustCompile(`^tensorflow\b`), "tf"},
	{regexp.MustCompile(`^numpy\b`), "np"},
	{regexp.MustCompile(`^pandas\b`), "pd"},
	{regexp.MustCompile(`^tf\.(compat\.v[12]|math|dtypes|experimental)\b`), "tf"},
	{regexp.MustCompile(`^tf\.keras\b`), "keras"},
	{regexp.MustCompile(`^data\b`), "tf.data"},
	{regexp.MustCompile(`^(tf\.)?Dataset\b`), "tf.data.Dataset"},
	{regexp.MustCompile(`^tf\.data\.experimental\b`), "tf.data"},
	{regexp.MustCompile(`^(tf\.(data\.)?)?(from_tensor_slices|(sample|choose)_from_datasets)$`), "tf.data.Dataset.$3"},
	{regexp.MustCompile(`^tf\.data\.(range|random)$`), "tf.data.Dataset.$1"},
}

func moduleValue(path string) value {
	if builtins[path] != nil && !strings.HasPrefix(path, "from_") {
		return module(path)
	}
	for _, s := range spellings {
		if s.pattern.MatchString(path) {
			path = s.pattern.ReplaceAllString(path, s.plain)
		}
	}
	if v, ok := constants[path]; ok {
		return v
	}
	if root, name, _ := strings.Cut(path, "."); root == "tf" || root == "np" {
		if d, err := tensor.ParseDType(name); err == nil {
			return dtype(d)
		}
	}
	return module(path)
}

// builtins has the functions that sluice evaluates. Each file adds its own.
var builtins = map[string]func(*call) value{}

// seedless has the modules and functions that make no op of TensorFlow's.
var seedless = strings.Fields(`np math os sys time random glob json pathlib matplotlib plt pd pandas PIL sklearn
	logging`)

func (c *call) builtin(path string) value {
	root, _, _ := strings.Cut(path, ".")
	c.name = path[strings.LastIndexByte(path, '.')+1:]
	if f, ok := builtins[path]; ok {
		return f(c)
	}
	if positional := c.positional(); path == "tf.data.Dataset."+c.name && transformations[c.name] != nil && len(positional) > 0 {
		c.args = c.args[1:]
		return c.method(positional[0])
	}
	result := unknownOf(c.at, module(path))
	result.dataset = strings.HasPrefix(path, "tf.data.") || root == "tfds" || strings.Contains(c.name, "dataset")
	c.discarded = c.discarded && root != "matplotlib" && root != "plt" // they only look
	if rows := c.rowsMadeBy(path); rows != nil {
		return &array{result, rows}
	}
	return c.opaque(result, !slices.Contains(seedless, root))
}

func init() {
	maps.Copy(builtins, map[string]func(*call) value{
		"print": func(*call) value { return none{} },
		"range": (*call).pythonRange,
		"len":   (*call).len,
		"list":  func(c *call) value { return c.collect(false) },
		"tuple": func(c *call) value { return c.collect(true) },
		"dict":  (*call).newDict,
		"abs":   known(func(c *call, v value) value { return c.absolute(c.at, v) }),
		"min":   func(c *call) value { return c.extreme("<") },
		"max":   func(c *call) value { return c.extreme(">") },
		"float": known(func(c *call, v value) value {
			if f, ok := asFloat(v); ok {
				return float(f)
			}
			return unknownAt(c.at, "sluice does not make a float of %s", v.kind())
		}),
		"int": rounding(math.Trunc), "round": rounding(math.RoundToEven),
		"np.floor": rounding(math.Floor), "np.ceil": rounding(math.Ceil), // NumPy's are floats, which serve no better
		"types.SimpleNamespace": (*call).newNamespace, "argparse.Namespace": (*call).newNamespace,
		"math.floor": rounding(math.Floor), "math.ceil": rounding(math.Ceil),
		"tf.Graph": (*call).refuseGraph, "tf.disable_eager_execution": (*call).refuseGraph, "tf.disable_v2_behavior": (*call).refuseGraph,
	})
	for _, name := range []string{"bool", "bytes", "repr", "type", "open"} {
		builtins[name] = func(c *call) value { return c.opaque(unknownOf(c.at, module(name)), false) }
	}
}

// known makes a builtin of a function of one argument, and passes an unknown one on.
func known(f func(*call, value) value) func(*call) value {
	return func(c *call) value {
		if len(c.args) != 1 {
			return c.opaque(unknownAt(c.at, "sluice evaluates %s only with one argument", c.name), false)
		}
		if u := unknownOf(c.at, c.args[0].value); u != nil {
			return u
		}
		return f(c, c.args[0].value)
	}
}

func rounding(round func(float64) float64) func(*call) value {
	return known(func(c *call, v value) value {
		switch v := number(v).(type) {
		case integer:
			return v
		case float:
			if f := round(float64(v)); !math.IsNaN(f) && !math.IsInf(f, 0) {
				n, _ := big.NewFloat(f).Int(nil)
				return integer{n}
			}
		}
		return unknownAt(c.at, "sluice does not make an integer of %s", v.kind())
	})
}

func (c *call) refuseGraph() value {
	fail(c.at, "ops in a graph get other seeds: leave this out, and ask for graph mode (--graph)")
	return nil
}

// pythonRange gives a span. With keywords it can only be Dataset.range.
func (c *call) pythonRange() value {
	args := c.positional()
	if len(args) != len(c.args) || len(args) == 0 || len(args) > 3 {
		return c.datasetRange()
	}
	if u := c.unknownIn(c.at, args...); u != nil {
		if u.name != "" && !c.isTracing() {
			need(c.at, "the range", u)
		}
		return u.derived()
	}
	if slices.ContainsFunc(args, func(v value) bool { e, ok := v.(*expr); return ok && !e.isConstant() }) {
		return c.datasetRange()
	}
	c.bind([]string{"stop", "start stop", "start stop step"}[len(args)-1])
	c.raw("stop")
	start, stop, step := c.int("start", 0), c.int("stop", 0), c.int("step", 1)
	s := newSpan(c.at, start, stop, step)
	s.stop = &stop
	return s
}

func (c *call) len() value {
	if len(c.args) != 1 {
		fail(c.at, "len takes one argument")
	}
	v := c.args[0].value
	if d, ok := v.(*node); ok {
		n := c.cardinality(d)
		if n < 0 {
			fail(c.at, "TensorFlow has no len for this dataset, which is infinite or of unknown length")
		}
		return intOf(n)
	}
	if n, ok := length(v); ok {
		return intOf(n)
	}
	return cmp.Or(unknownOf(c.at, v), unknownAt(c.at, "sluice does not know the length of %s", v.kind()))
}

func (c *call) collect(tuple bool) value {
	if len(c.args) == 0 {
		return &list{tuple: tuple}
	}
	items, u := c.allItems(c.at, c.args[0].value)
	if u != nil {
		return withRowsOf(c.args[0].value, u.derived())
	}
	return &list{items: items, tuple: tuple}
}

func (c *call) newDict() value {
	d := new(dict)
	for _, arg := range c.args {
		if from, ok := arg.value.(*dict); ok && arg.keyword == "" {
			for _, key := range from.keys {
				d.set(key, from.values[key])
			}
		} else if pairs, ok := arg.value.(*list); ok && len(c.args) == 1 && arg.keyword == "" {
			return c.dictOf(c.at, pairs.items)
		} else if arg.keyword == "" {
			c.lose(c.at, arg.value)
			return cmp.Or(unknownOf(c.at, arg.value), unknownAt(c.at, "sluice does not make a dict of %s", arg.value.kind())).derived()
		} else {
			d.set(arg.keyword, arg.value)
		}
	}
	c.allocate(c.at, int64(len(d.keys))+4, 2*bytesPerValue)
	return d
}

func (c *call) newNamespace() value {
	d, ok := c.newDict().(*dict)
	if !ok || d.values == nil {
		return &namespace{scope: newScope(nil)}
	}
	return &namespace{scope: &scope{names: d.values}}
}

// extreme is min or max.
func (c *call) extreme(op string) value {
	items := c.positional()
	if len(items) == 1 {
		items, _ = c.items(c.at, items[0])
	}
	if len(items) == 0 || len(c.positional()) != len(c.args) {
		return c.opaque(unknownOf(c.at, module(c.name)), false)
	}
	best := items[0]
	for _, item := range items[1:] {
		best = c.choose(c.at, c.binary(c.at, op, item, best), func() value { return item }, func() value { return best })
	}
	return best
}

// method calls the attribute c.name of a value.
func (c *call) method(of value) value {
	isDatasetMethod := transformations[c.name] != nil
	if rowsOf(of) != nil && c.keepsRows(of) {
		return withRowsOf(of, unknownOf(c.at, method{of, c.name}).derived())
	}
	switch of := of.(type) {
	case *node:
		return c.datasetMethod(of)
	case *span:
		if !slices.Contains(rowMethods, c.name) {
			return c.datasetMethod(c.dataset(c.at, of))
		}
	case *iterator:
		if c.name == "get_next" || c.name == "next" {
			return c.advance(of)
		}
	case *dict:
		if v := c.dictMethod(of); v != nil {
			return v
		}
	case *list:
		if c.name == "append" && len(c.args) == 1 && !of.tuple {
			c.allocate(c.at, 1, bytesPerValue)
			of.items = append(of.items, c.args[0].value)
			return none{}
		}
		if c.name == "extend" && len(c.args) == 1 && !of.tuple {
			if items, u := c.items(c.at, c.args[0].value); u == nil {
				of.items = append(of.items, items...)
				return none{}
			}
		}
	case *expr:
		if c.name == "numpy" && of.isConstant() {
			return constant(of.constant, true)
		}
	case *unknown:
		result := of.derived()
		if result.dataset = isDatasetMethod; isDatasetMethod && of.name != "" {
			result.name = of.name
		}
		return c.opaque(result, true)
	}
	result := unknownOf(c.at, method{of, c.name})
	if d, isDict := of.(*dict); isDict && !d.table || isList(of) || c.discarded {
		c.spoil(of, result)
	}
	c.lose(c.at, of)
	return c.opaque(result, false)
}

// dictMethod returns nil for a call that sluice does not evaluate.
func (c *call) dictMethod(d *dict) value {
	c.allocate(c.at, int64(len(d.keys))+4, 4*bytesPerValue)
	if len(c.args) == 1 && c.name == "pop" {
		key, _ := c.args[0].value.(text)
		v := d.values[string(key)]
		d.remove(string(key))
		return v
	}
	if args := append(c.positional(), none{}); c.name == "get" && len(args) > 1 {
		if key, ok := args[0].(text); ok {
			return cmp.Or(d.values[string(key)], args[1])
		}
	}
	l := new(list)
	for _, key := range d.keys {
		l.items = append(l.items, map[string]value{"keys": text(key), "values": d.values[key], "items": tupleOf(text(key), d.values[key])}[c.name])
	}
	switch c.name {
	case "copy":
		return &dict{slices.Clone(d.keys), maps.Clone(d.values), d.table}
	case "keys", "values", "items":
		return l
	}
	return nil
}
