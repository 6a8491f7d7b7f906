package frompython

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/kernel"
	"github.com/sluice/sluice/impl/internal/plan"
	"github.com/sluice/sluice/impl/internal/problem"
	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/impl/random"
	"github.com/sluice/sluice/spec/tensor"
)

// A randomOp names a kernel. Eager mode keeps one for each, and with it the
// position in its stream, until the global seed is set again.
type randomOp struct {
	op          string
	seed, seed2 int64
	dtype       tensor.DType
	shapeType   tensor.DType
}

func init() {
	for _, name := range []string{"tf.random.set_seed", "tf.set_random_seed", "tf.random.set_random_seed", "keras.utils.set_random_seed", "tf.numpy.random.seed"} {
		builtins[name] = (*call).setSeed
	}
	for name, op := range map[string]struct {
		parameters string
		draw       func(*call) (tensor.Tensor, error) // nil if it is not evaluated; it still takes one seed
	}{
		"uniform":           {"shape minval maxval dtype seed name", (*call).uniform},
		"normal":            {"shape mean stddev dtype seed name", (*call).normal},
		"shuffle":           {"value seed name", (*call).shuffleRows},
		"stateless_uniform": {"shape seed minval maxval dtype name alg", (*call).uniform},
		"stateless_normal":  {"shape seed mean stddev dtype name alg", (*call).normal},
		"truncated_normal":  {"shape mean stddev dtype seed name", nil},
		"categorical":       {"logits num_samples dtype seed name", nil},
		"gamma":             {"shape alpha beta dtype seed name", nil},
		"poisson":           {"shape lam dtype seed name", nil},
	} {
		builtins["tf.random."+name] = func(c *call) value {
			c.bind(op.parameters)
			return c.draw(op.draw)
		}
	}
}

func (c *call) setSeed() value {
	c.bind("seed s") // the second is the name in tf.experimental.numpy
	if c.isTracing() {
		problem.GiveUp(c.at, "sluice does not set the global seed inside a dataset's function")
	}
	if c.given("s") {
		c.named["seed"] = c.named["s"]
	}
	g := c.graph
	c.seedings++
	if u := cmp.Or(c.perhapsNot, c.unknownIn(c.at, c.named["seed"].value)); u != nil {
		g.maybeSet = cmp.Or(g.maybeSet, u)
		return none{}
	}
	g.seeds.Set(c.bigInt("seed"), c.setting.Graph)
	if g.reseeded, g.maybeSet = nil, nil; !c.setting.Graph {
		g.drawn, c.opsMoved = nil, nil
		clear(c.ops)
	}
	return none{}
}

// deriveSeeds returns the seeds of an op, and why they may not be Python's.
func (m *machine) deriveSeeds(at python.Pos, op *big.Int) (seed, seed2 int64, doubts []*problem.Doubt) {
	g := m.graph
	if u := g.maybeSet; u != nil {
		doubts = append(doubts, &problem.Doubt{Level: problem.Unknowable, At: at, Why: fmt.Sprintf(
			"the global seed is not known, because %v. Call tf.random.set_seed with a number after that, or use --graphdef", u.Reason)})
	}
	if u := g.reseeded; u != nil {
		doubts = append(doubts, problem.Assumption(at, "it does not", "this op depends on the global seed. At %v, %s, and that code may set it. "+
			"Call tf.random.set_seed after it, or use --graphdef", u.At, u.Why))
	}
	if u := g.drawn; u != nil && op == nil && g.seeds.HasGlobal() {
		doubts = append(doubts, problem.Assumption(at, "it does not", "this op takes the next seed from the global one. At %v, %s, and that code may "+
			"use one up. Give the op a seed, or use --graphdef", u.At, u.Why))
	}
	if op == nil {
		g.drawn = cmp.Or(g.drawn, m.perhapsNot)
	}
	seed, seed2 = g.seeds.Dataset(op)
	return seed, seed2, doubts
}

func (c *call) isStateless() bool { return strings.HasPrefix(c.name, "stateless_") }

func (c *call) draw(f func(*call) (tensor.Tensor, error)) value {
	c.release(everything)
	result := orUnknown(func() value {
		if c.isTracing() || c.setting.Graph {
			problem.GiveUp(c.at, "sluice evaluates tf.random.%s only in eager mode", c.name)
		} else if f == nil {
			problem.GiveUp(c.at, "sluice does not evaluate tf.random.%s", c.name)
		}
		t, err := f(c)
		if err != nil {
			problem.Fail(c.at, "%s: %v", c.name, err)
		}
		if t.DType() == tensor.Float64 && strings.HasSuffix(c.name, "normal") && !c.nearEnough {
			c.unsure = append(c.unsure, problem.Assumption(c.at, "they do not", "the last digits of a float64 normal may differ from TensorFlow's"))
		}
		return c.constant(t, false)
	})
	u, failed := result.(*unknown)
	if failed {
		u.computed = true
	}
	if c.isStateless() {
		return c.doubted(result, c.unsure...)
	}
	if c.graph.stays = true; !c.isTracing() {
		c.opsMoved = cmp.Or(c.opsMoved, u, c.perhapsNot)
	}
	if !failed {
		return c.doubted(result, c.unsure...)
	}
	// An op that sluice does not evaluate uses up a seed all the same.
	if !c.given("seed") {
		c.deriveSeeds(c.at, nil)
	} else if u := c.unknownIn(c.at, c.raw("seed")); u != nil { // it may be None
		c.graph.drawn = cmp.Or(c.graph.drawn, u)
	}
	return result
}

// generator returns that of the op's kernel. It uses up a seed, so the op must not give up afterwards.
func (c *call) generator(op string, dtype, shapeType tensor.DType) *random.Generator {
	if c.isStateless() {
		if alg := c.named["alg"].value; c.given("alg") && alg != text("auto_select") && alg != text("philox") {
			problem.GiveUp(c.named["alg"].at, `sluice has only the algorithm "philox"`)
		}
		seed := c.integerVector("seed")
		if seed.Len() != 2 {
			c.wrong("seed", "two integers")
		}
		return random.Stateless(seed.IntAt(0), seed.IntAt(1))
	}
	key := randomOp{op: op, dtype: dtype, shapeType: shapeType}
	key.seed, key.seed2, c.unsure = c.deriveSeeds(c.at, c.bigInt("seed"))
	if u := c.opsMoved; u != nil && c.given("seed") {
		c.unsure = append(c.unsure, problem.Assumption(c.at, "it does not", "each evaluation of an op with this seed moves its stream on. "+
			"At %v, %s, and that code may evaluate one", u.At, u.Why))
	}
	if key.seed == 0 && key.seed2 == 0 {
		c.unsure = append(c.unsure, plan.Unseeded(c.at))
	}
	if c.ops[key] == nil {
		c.Allocate(c.at, 1, 2*bytesPerValue)
		c.ops[key] = random.New(key.seed, key.seed2)
	}
	return c.ops[key]
}

func (c *call) integerVector(name string) tensor.Tensor {
	if l, ok := c.get(name).(*list); ok && len(l.items) == 0 {
		return tensor.Vector[int32]()
	}
	t := c.convert(c.named[name].at, c.get(name), 0).Constant
	if t.Rank() != 1 || t.DType() != tensor.Int32 && t.DType() != tensor.Int64 {
		c.wrong(name, "a list of integers")
	}
	return t
}

func (c *call) shape() (tensor.Shape, tensor.DType) {
	t := c.integerVector("shape")
	shape := make(tensor.Shape, t.Len())
	rows := int64(1) // counted even where a later size is 0, since each is printed
	for i := range shape {
		size := t.IntAt(i)
		if size < 0 {
			problem.Fail(c.named["shape"].at, "Dimension %d must be >= 0", size)
		}
		if rows *= min(max(size, 1), random.MaxItems+1); rows > random.MaxItems {
			problem.Fail(c.named["shape"].at, "the shape has more than the limit of %d items", random.MaxItems)
		}
		shape[i] = int(size)
	}
	c.AllocateTensor(c.at, shape)
	return shape, t.DType()
}

func (c *call) uniform() (tensor.Tensor, error) {
	dtype := c.dtype("dtype", tensor.Float32)
	shape, shapeType := c.shape()
	if !slices.Contains([]tensor.DType{tensor.Int32, tensor.Int64, tensor.Uint32, tensor.Uint64}, dtype) {
		minval, maxval := c.float("minval", 0), c.float("maxval", 1)
		if minval == 0 && !is[float](c.named["minval"].value) && !c.isStateless() {
			minval = math.Copysign(0, -1) // Python adds nothing, and only -0 leaves every sum as it is
		}
		return c.generator("uniform", dtype, shapeType).Uniform(dtype, shape, minval, maxval)
	}
	if c.isStateless() && c.named["minval"].value == (none{}) && !c.given("maxval") {
		return c.generator("", dtype, shapeType).Bits(dtype, shape)
	}
	if c.raw("maxval"); c.named["minval"].value == (none{}) {
		c.raw("minval")
	}
	minval, maxval := c.int("minval", 0), c.int("maxval", 0)
	return c.generator("uniform", dtype, shapeType).UniformInt(dtype, shape, minval, maxval)
}

func (c *call) normal() (tensor.Tensor, error) {
	dtype, mean, stddev := c.dtype("dtype", tensor.Float32), c.float("mean", 0), c.float("stddev", 1)
	shape, shapeType := c.shape()
	return c.generator("normal", dtype, shapeType).Normal(dtype, shape, mean, stddev)
}

func (c *call) shuffleRows() (tensor.Tensor, error) {
	t := c.convert(c.named["value"].at, c.get("value"), 0).Constant
	c.Allocate(c.at, int64(t.Len()), 12+bytesPerValue*kernel.Bit(t.DType() == tensor.String))
	return c.generator("shuffle", t.DType(), 0).Shuffle(t)
}
