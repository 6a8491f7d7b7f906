package frompython

import (
	"cmp"
	"maps"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/plan"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/impl/internal/traced"
	"github.com/sluice/sluice/spec/tensor"
)

// A dtype is one of TensorFlow's, such as tf.int64.
type dtype tensor.DType

func (dtype) kind() string { return "a dtype" }

// predefined has the modules that a program may use without an import.
var predefined = setOf("tf tensorflow np numpy keras tfds math os plt pd Dataset data open from_tensor_slices")

var constants = map[string]value{
	"None": none{}, "True": boolean(true), "False": boolean(false), "__name__": text("__main__"),
	"tf.newaxis": none{}, "np.newaxis": none{},
	"tf.data.AUTOTUNE":             intOf(plan.Autotune),
	"tf.data.INFINITE_CARDINALITY": intOf(kernel.Infinite),
	"tf.data.UNKNOWN_CARDINALITY":  intOf(kernel.Unknown),
}

// spellings gives each name outside the program one form. They apply in turn.
var spellings = []struct {
	pattern *regexp.Regexp
	plain   string
}{
	{regexp.MustCompile(`^tensorflow\b`), "tf"},
	{regexp.MustCompile(`^tensorflow_datasets\b`), "tfds"},
	{regexp.MustCompile(`^numpy\b`), "np"},
	{regexp.MustCompile(`^pandas\b`), "pd"},
	{regexp.MustCompile(`^tf\.(compat\.v[12]|math|dtypes|experimental)\b`), "tf"},
	{regexp.MustCompile(`^tf\.keras\b`), "keras"},
	{regexp.MustCompile(`^data\b`), "tf.data"},
	{regexp.MustCompile(`^(tf\.)?Dataset\b`), "tf.data.Dataset"},
	{regexp.MustCompile(`^tf\.data\.experimental\.(AUTOTUNE|\w+_CARDINALITY|cardinality|sample_from_datasets)$`), "tf.data.$1"},
	{regexp.MustCompile(`^(tf\.(data\.)?)?(from_tensor_slices|(sample|choose)_from_datasets)$`), "tf.data.Dataset.$3"},
	{regexp.MustCompile(`^tf\.data\.(range|random)$`), "tf.data.Dataset.$1"},
}

func moduleValue(path string) value {
	if builtins[path] != nil {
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

// module is moduleValue for a name that the program mentions.
func (m *machine) module(at python.Pos, path string) value {
	v := moduleValue(path)
	m.version1 = m.version1 || strings.Contains(path, "compat.v1") || strings.HasSuffix(path, ".compat")
	if name, ok := v.(module); ok && within(reachesEverything, string(name)) {
		m.unsettle(at, "sluice does not evaluate %.80s", name)
	}
	return v
}

// builtins has the functions that sluice evaluates. Each file adds its own.
var builtins = map[string]func(*call) value{}

func (c *call) builtin(path string) value {
	c.path, c.name = path, path[strings.LastIndexByte(path, '.')+1:]
	if f, ok := builtins[path]; ok {
		return f(c)
	}
	if positional := c.positional(); path == "tf.data.Dataset."+c.name && transformations[c.name] != nil && len(positional) > 0 {
		self := slices.IndexFunc(c.args, func(a argument) bool { return a.keyword == "" })
		c.args = slices.Delete(c.args, self, self+1)
		return c.method(positional[0])
	}
	result := unknownOf(c.at, module(path))
	result.dataset = strings.HasPrefix(path, "tf.data.") || strings.HasPrefix(path, "tfds.") || strings.Contains(c.name, "dataset")
	if result = c.unevaluated(result); c.isTracing() {
		return result
	}
	return c.withRowsMade(result)
}

// notEvaluated is the result of a builtin for arguments that sluice does not evaluate it with.
func (c *call) notEvaluated(why *unknown) value {
	return c.unevaluated(cmp.Or(why, unknownAt(c.at, "sluice does not evaluate %s with these arguments", c.name)))
}

// exit ends the program, and so is passed over only where it may not run.
func (c *call) exit() value {
	if c.perhapsNot == nil {
		problem.GiveUp(c.at, "the program ends here")
	}
	return none{}
}

// print calls the method "write" of its file.
func (c *call) print() value {
	for _, arg := range c.args {
		if arg.keyword == "file" {
			c.handOver(c.at, unknownAt(c.at, "sluice does not run the file's write"), mayCall, arg.value)
		}
	}
	return none{}
}

// vars shows all variables if it has no argument.
func (c *call) vars() value {
	if len(c.args) == 0 {
		c.unsettle(c.at, "sluice does not evaluate vars")
	}
	return unknownAt(c.at, "sluice does not evaluate vars")
}

func init() {
	maps.Copy(builtins, map[string]func(*call) value{
		"print": (*call).print,
		"exit":  (*call).exit, "quit": (*call).exit, "sys.exit": (*call).exit, "vars": (*call).vars,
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
		"np.floor": numpyRounding(math.Floor), "np.ceil": numpyRounding(math.Ceil),
		"types.SimpleNamespace": (*call).newNamespace, "argparse.Namespace": (*call).newNamespace,
		"math.floor": rounding(math.Floor), "math.ceil": rounding(math.Ceil),
		"tf.Graph": (*call).refuseGraph, "tf.disable_eager_execution": (*call).refuseGraph, "tf.disable_v2_behavior": (*call).refuseGraph,
	})
}

// known makes a builtin of a function of one argument, and passes an unknown one on.
func known(f func(*call, value) value) func(*call) value {
	return func(c *call) value {
		if u := unknownOf(c.at, c.only()); u != nil || c.only() == nil {
			return c.notEvaluated(u)
		}
		return f(c, c.only())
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

// numpyRounding keeps a float one.
func numpyRounding(round func(float64) float64) func(*call) value {
	return known(func(c *call, v value) value {
		if f, ok := v.(float); ok {
			return float(round(float64(f)))
		}
		return c.notEvaluated(nil)
	})
}

func (c *call) refuseGraph() value {
	problem.GiveUp(c.at, "ops in a graph get other seeds: leave this out, and ask for graph mode (--graph)")
	return nil
}

// pythonRange gives a span. With keywords it can only be Dataset.range.
func (c *call) pythonRange() value {
	args := c.positional()
	if len(args) != len(c.args) || len(args) == 0 || len(args) > 3 {
		return dataset{c.datasetRange()}
	}
	if u := c.unknownIn(c.at, args...); u != nil {
		if u.name != "" && !c.isTracing() && c.perhapsNot == nil {
			need(c.at, "the range", u)
		}
		return u.derived()
	}
	if slices.ContainsFunc(args, func(v value) bool { e, ok := v.(*expr); return ok && !e.IsConstant() }) {
		return dataset{c.datasetRange()}
	}
	c.bind([]string{"stop", "start stop", "start stop step"}[len(args)-1])
	c.raw("stop")
	start, stop, step := c.int("start", 0), c.int("stop", 0), c.int("step", 1)
	if step == 0 {
		problem.Fail(c.at, "step must be a non-zero integer.")
	}
	return &span{traced.NewSpan(start, stop, step), c.at, &stop}
}

func (c *call) len() value {
	if len(c.args) != 1 {
		problem.Fail(c.at, "len takes one argument")
	}
	v := c.args[0].value
	if d, ok := v.(dataset); ok {
		n := c.cardinality(d.Node)
		if n < 0 {
			problem.Fail(c.at, "TensorFlow has no len for this dataset, which is infinite or of unknown length")
		}
		return intOf(n)
	}
	if n, ok := length(v); ok {
		return intOf(n)
	}
	c.release(everything)
	u := cmp.Or(unknownOf(c.at, v), unknownAt(c.at, "sluice does not know the length of %s", v.kind()))
	return &unknown{Reason: u.Reason, name: u.name, doubt: u.doubt}
}

func (c *call) collect(tuple bool) value {
	if len(c.args) == 0 {
		return &list{tuple: tuple}
	}
	items, u := c.allItems(c.at, c.args[0].value)
	if u != nil {
		return asList(withRowsOf(c.args[0].value, u.derived()))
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
			items, _ := c.items(c.at, pairs)
			return c.dictOf(c.at, items)
		} else if arg.keyword == "" {
			return c.notEvaluated(unknownOf(c.at, arg.value))
		} else {
			d.set(arg.keyword, arg.value)
		}
	}
	c.Allocate(c.at, int64(len(d.keys))+4, 2*bytesPerValue)
	return d
}

func (c *call) newNamespace() value {
	v := c.newDict()
	d, ok := v.(*dict)
	if !ok {
		return v
	}
	object := &namespace{scope: c.newScope(nil)}
	maps.Copy(object.names, d.values)
	return object
}

// extreme is min or max.
func (c *call) extreme(op string) value {
	items := c.positional()
	if len(items) != len(c.args) {
		return c.notEvaluated(nil)
	} else if len(items) == 1 {
		var u *unknown
		if items, u = c.allItems(c.at, items[0]); u != nil {
			return u.derived()
		}
	}
	if len(items) == 0 {
		problem.Fail(c.at, "%s needs at least one item", c.name)
	}
	best := items[0]
	for _, item := range items[1:] {
		test := c.binary(c.at, op, item, best)
		if isElement(test) {
			return unknownAt(c.at, "Python's %s does not take a traced tensor", c.name)
		}
		best = c.choose(c.at, test, func() value { return item }, func() value { return best })
	}
	return best
}

// method calls the attribute c.name of a value.
func (c *call) method(of value) value {
	if rowsOf(of) != nil && slices.Contains(rowMethods, c.name) {
		return c.rowMethod(of)
	}
	switch of := of.(type) {
	case dataset:
		return c.datasetMethod(c.dataset(c.at, of))
	case *span:
		if transformations[c.name] != nil || !looksOnly[c.name] {
			return c.datasetMethod(c.dataset(c.at, of))
		}
	case iterator:
		if c.name == "get_next" || c.name == "next" {
			return c.advance(of)
		}
	case *dict:
		if v := c.dictMethod(of); v != nil {
			return v
		}
	case *list:
		if more := c.only(); (c.name == "append" || c.name == "extend") && more != nil && !of.tuple && !of.lazy {
			if c.name == "append" {
				more = tupleOf(more)
			}
			c.extend(c.at, of, more)
			return none{}
		}
	case *expr:
		if c.name == "numpy" && of.IsConstant() && !of.numpy && !c.isTracing() {
			return c.constant(of.Constant, true)
		}
	}
	result := unknownOf(c.at, method{of, c.name})
	if u, ok := of.(*unknown); ok {
		if result.dataset = transformations[c.name] != nil || u.dataset && !readsDataset[c.name] && !c.discarded; transformations[c.name] != nil {
			result.name = u.name
		}
	}
	if result = c.unknownMethod(of, result); readsDataset[c.name] {
		c.release(everything)
		return &unknown{Reason: result.Reason, foreign: result.foreign, plain: true}
	}
	return result
}

// dictMethod returns nil for a call that sluice does not evaluate.
func (c *call) dictMethod(d *dict) value {
	c.Allocate(c.at, int64(len(d.keys))+4, 4*bytesPerValue)
	if key, ok := c.only().(text); ok && c.name == "pop" && d.values[string(key)] != nil && c.changes(c.at, d) {
		v := d.values[string(key)]
		d.remove(string(key))
		c.release(everything)
		return c.current(v)
	}
	args := append(c.positional(), none{})
	if key, ok := args[0].(text); ok && c.name == "get" {
		c.release(everything)
		return c.current(cmp.Or(d.values[string(key)], args[1]))
	}
	l := &list{lookalike: true}
	for _, key := range d.keys {
		l.items = append(l.items, map[string]value{"keys": text(key), "values": d.values[key], "items": tupleOf(text(key), d.values[key])}[c.name])
	}
	switch {
	case c.name == "copy" && len(c.args) == 0:
		return &dict{slices.Clone(d.keys), maps.Clone(d.values), d.table}
	case c.name == "keys" || !d.table && (c.name == "values" || c.name == "items"):
		c.view(c.at, d, l)
		return l
	}
	return nil
}
