"""Makes up programs and random calls for compare.py."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace

from programs import Calls, Order

D = "tf.data.Dataset"


@dataclass(frozen=True)
class _Chain:
    """An expression for a dataset of int64 scalars."""

    text: str
    endless: bool = False

    def then(self, stages: str) -> "_Chain":
        return replace(self, text=self.text + stages)


def _seed(rng: random.Random, may_be_none: bool) -> int | None:
    seeds: list[int | None] = [0, 1, 42, -5, 2**31 - 1, 2**70, rng.getrandbits(40)]
    return rng.choice([*seeds, *[None] * 5 * may_be_none])


class _Writer:
    """Writes one program, a statement at a time."""

    def __init__(self, rng: random.Random, has_global_seed: bool) -> None:
        self.rng, self.has_global_seed = rng, has_global_seed
        self.lines: list[str] = []
        self.variables: list[_Chain] = []
        self.depth = 0  # of functions

    def pick(self, *options: str | int | None) -> str:
        return str(self.rng.choice(options))

    def seed(self) -> str:
        return str(_seed(self.rng, self.has_global_seed))

    def flag(self) -> bool:
        return self.rng.random() < 0.75

    def number(self, x: str) -> str:
        return self.pick(
            *("@", "@ + 0", "@ * 2 + 1", "(@ - 3) // 2", "(3 - @) % 5", "-@", "(@ % 7) ** 2"),
            *("tf.identity(@)", "tf.maximum(@, 2)", "abs(@ - 4)", "@ % -3", "@ & 6 | 1"),
            "tf.cast(tf.cast(@, tf.int32) * 70000, tf.int64)",
        ).replace("@", x)

    def source(self) -> _Chain:
        n = self.rng.randint(1, 8)
        if self.variables and self.rng.random() < 0.4:
            return self.rng.choice(self.variables)
        if self.rng.random() < 0.12:
            numbers = _Chain(f"{D}.random({self.seed()}, {self.flag()})", endless=True)
            # Where each element costs a pair of seeds, any reading ahead shows in later loops.
            return numbers if self.flag() else _Chain(f"{numbers.text}.take(1).repeat({n})")
        return _Chain(
            self.pick(
                *[f"{D}.range({n})"] * 4,
                f"{D}.range({self.rng.randint(0, 2)})",
                f"{D}.range({n}, -4, -{self.rng.randint(1, 3)})",
                f"{D}.from_tensor_slices(np.arange({n}, 2 * {n}))",
                f"{D}.from_tensor_slices(tf.range({n}, dtype=tf.int64)[::-1])",
                f"{D}.from_tensors(tf.constant({n}, tf.int64))",
            )
        )

    def chain(self, most: int, start: _Chain | None = None) -> _Chain:
        d = start or self.source()
        stages: list[Callable[[_Chain], _Chain]] = [*[self.shuffle] * 5, *[self.repeat] * 4]
        stages += [self.simple] * 6 + [self.take, self.through, self.through, self.with_options]
        if most > 2:
            stages += [self.expand, self.expand, self.join, self.join]
        for _ in range(self.rng.randint(most // 3, most)):
            d = self.rng.choice(stages)(d)
        return d

    def ending(self, d: _Chain) -> _Chain:
        return _Chain(f"{d.text}.take({self.rng.randint(1, 20)})") if d.endless else d

    def shuffle(self, d: _Chain) -> _Chain:
        size = self.pick(1, 2, 3, 5, 8, 50, 4 if d.endless else "tf.data.UNKNOWN_CARDINALITY")
        return d.then(f".shuffle({size}, {self.seed()}, reshuffle_each_iteration={self.flag()})")

    def repeat(self, d: _Chain) -> _Chain:
        count = self.rng.choice([1, 2, 2, 2, 3, None] * 6 + [0, -1, -3])
        return _Chain(f"{d.text}.repeat({count})", d.endless or count is None or count < 0)

    def take(self, d: _Chain) -> _Chain:
        count = self.rng.choice([-1, -4, 0, 2, 3, 5, 7, 11, 30])
        return _Chain(f"{d.text}.take({count})", d.endless and count < 0)

    def parallel(self) -> str:
        return self.pick("", "", ", num_parallel_calls=tf.data.AUTOTUNE", ", num_parallel_calls=2")

    def simple(self, d: _Chain) -> _Chain:
        shards = self.rng.randint(1, 3)
        test = self.pick("x % 3 != 0", "(x > 1) | (x < 0)", "tf.not_equal(x % 2, 1)", "True")
        return d.then(
            self.pick(
                f".skip({self.pick(0, 1, 2, 3)})",
                f".shard({shards}, {self.rng.randrange(shards)})",
                ".cache()",
                f".prefetch({self.pick(0, 1, 2, 'tf.data.AUTOTUNE')})",
                f".map(lambda x: {self.number('x')}{self.parallel()})",
                ".cache()" if d.endless else f".filter(lambda x: {test})",
            )
        )

    def through(self, d: _Chain) -> _Chain:
        """Go through elements of another form, and back to scalars."""
        d = self.ending(d)  # or a stage that drops everything would never end
        batch = f".batch({self.rng.randint(1, 4)}, drop_remainder={not self.flag()})"
        between = self.pick("", ".cache()", self.shuffle(replace(d, text="")).text, ".repeat(2)")
        return d.then(
            self.pick(
                f"{batch}{between}.unbatch()",
                f"{batch}.map(lambda b: {self.number('b')}).unbatch()",
                f"{batch}.map(lambda b: tf.reduce_sum(b) + b[-1])",
                f"{batch}.map(lambda b: b[{self.pick('1:', ':-1', '::-1', '-2::-2')}]).unbatch()",
                f"{batch}.flat_map({D}.from_tensor_slices)",
                f".enumerate({self.pick('', 5)}){between}.map(lambda i, x: i * 100 + x)",
                f".map(lambda x: {{'b': x, 'a': (x, 1)}}){between}.map(lambda e: e['b'])",
            )
        )

    def with_options(self, d: _Chain) -> _Chain:
        name = f"options{len(self.lines)}"
        self.lines.append(f"{name} = tf.data.Options()")
        if not self.flag():
            option = self.pick(
                "apply_default_optimizations", "noop_elimination", "shuffle_and_repeat_fusion"
            )
            self.lines.append(f"{name}.experimental_optimization.{option} = {not self.flag()}")
        return d.then(f".with_options({name})")

    def expand(self, d: _Chain) -> _Chain:
        x = f"x{self.depth}"
        start = self.pick(f"{D}.range({x}, {x} + 2)", f"{D}.range({x} % 3 + 1)")
        self.depth += 1
        inner = self.chain(2, _Chain(start) if self.flag() else None)
        self.depth -= 1
        body = self.ending(inner).text + self.pick("", "", f".map(lambda y: {x} * 10 + y)")
        # An endless input could give only empty datasets.
        d = self.ending(d)
        if self.flag():
            cycle = self.rng.randint(1, 4)
            rest = self.pick(None, 1, 2, 3) + (self.parallel() if cycle > 1 else "")
            return d.then(f".interleave(lambda {x}: {body}, {cycle}, {rest})")
        return d.then(f".flat_map(lambda {x}: {body})")

    def join(self, d: _Chain) -> _Chain:
        other = self.chain(2)
        stop = f"stop_on_empty_dataset={not self.flag()}"
        weights = self.pick(None, "[0.75, 0.25]", "[3.0, 1]", "[0.0, 1.0]", "np.array([0.1, 0.3])")
        match self.rng.randrange(4):
            case 0:
                return _Chain(f"{d.text}.concatenate({other.text})", d.endless or other.endless)
            case 1:
                zipped = f"{D}.zip(({d.text}, {other.text})).map(lambda a, b: a * 100 + b)"
                return _Chain(zipped, d.endless and other.endless)
            case 2:
                both = f"[{self.ending(d).text}, {self.ending(other).text}]"
                fresh = f"rerandomize_each_iteration={self.pick(None, True, False)}"
                arguments = f"{both}, {weights}, {self.seed()}, {stop}, {fresh}"
                return _Chain(f"{D}.sample_from_datasets({arguments})")
        choices = self.shuffle(_Chain(f"{D}.range(2).repeat(5)")).text
        return _Chain(f"{D}.choose_from_datasets([{d.text}, {other.text}], {choices}, {stop})")

    def statement(self, name: str, d: _Chain) -> None:
        self.lines.append(f"{name} = {d.text}")
        self.variables.append(replace(d, text=name))

    def aside(self) -> None:
        """Write a statement that uses up seeds, or reads a dataset."""
        name = self.ending(self.rng.choice(self.variables)).text
        self.lines.append(
            self.pick(
                f"noise = tf.random.uniform([2], seed={self.seed()})",
                f"for element in {name}:\n    pass",
                f"first = list({name}.as_numpy_iterator())",
                f"tf.random.set_seed({self.rng.randrange(99)})",
            )
        )

    def last_stages(self) -> str:
        self.lines.append("def sign(x):\n    return x if x % 2 == 0 and not x > 5 else -x")
        files = [f"{__file__}", f"{random.__file__}", f"{__file__}"][: self.rng.randint(1, 3)]
        return self.pick(
            *["", ".batch(3)", ".batch(2, True).prefetch(tf.data.AUTOTUNE)"] * 4,
            *(".enumerate().batch(2)", ".padded_batch(4)", ".batch(2).batch(2)"),
            ".map(lambda x: {'x': x, 'y': [x, 2]}).batch(2)",
            ".map(sign)",
            ".map(lambda x: (x > 2, -x))",
            f".apply(lambda d: {D}.zip((d, {D}.list_files({files}, seed={self.seed()}))))",
        )


def program(rng: random.Random, mode: str) -> Order:
    """Return a seeded program that ends, for the mode "loop", "graph", "fit" or "graphdef"."""
    global_seed = _seed(rng, may_be_none=True)
    w = _Writer(rng, global_seed is not None)
    for i in range(rng.choice([0, 0, 1, 2])):
        w.statement(f"part{i}", w.chain(3))
        if mode == "loop" and rng.random() < 0.2:
            w.aside()
    row: Order = {"program": "", "global_seed": global_seed, "loops": [[]] * 3}
    if mode in ("loop", "fit") and rng.random() < 0.15:
        w.statement("first", w.ending(w.chain(3)))
        row["read"], row["loops"] = ["ds", "first"], [[]] * 6
    d = w.chain(6)
    if mode == "fit":
        row["fit"] = True
        if d.endless or rng.random() < 0.5:
            row["steps_per_epoch"] = rng.randint(1, 4)
        w.statement("ds", d.then(f".batch({rng.randint(1, 4)})"))
    else:
        w.statement("ds", w.ending(d).then(w.last_stages()))
    if mode == "graph":
        row["graph"] = True
    if rng.random() < 0.1:
        row["no_rewrites"] = True
    return {**row, "program": "\n".join(w.lines)}


def without_functions(rng: random.Random) -> Order:
    """Return a program that has only the stages of sluice's package dataset, which it can write."""
    w = _Writer(rng, has_global_seed=True)

    def scalars(most: int) -> _Chain:
        d = w.source()
        for _ in range(rng.randint(1, most)):
            d = rng.choice([w.shuffle, w.shuffle, w.repeat, w.take, other, other, other])(d)
        return w.ending(d)

    def other(d: _Chain) -> _Chain:
        d, shards = w.ending(d), rng.randint(1, 3)
        if rng.random() < 0.25:
            choices = w.shuffle(_Chain(f"{D}.range(2).repeat(5)")).text
            chosen = (
                f"{D}.choose_from_datasets([{d.text}, {scalars(1).text}], {choices}, {w.flag()})"
            )
            return (
                _Chain(chosen) if rng.random() < 0.5 else d.then(f".concatenate({scalars(2).text})")
            )
        batch = f".batch({rng.randint(1, 4)}, {not w.flag()})"
        shard = f".shard({shards}, {rng.randrange(shards)})"
        return d.then(w.pick(f".skip({shards})", shard, ".cache()", f"{batch}.unbatch()"))

    for i in range(rng.randrange(3)):
        w.statement(f"part{i}", scalars(3))
    data = w.pick("['a', '', 'é']", "[[0.5, -2.0]] * 9", "[True, False]", "np.int8([-1, 7])")
    rows = f"{D}.from_tensor_slices({data}).repeat()"
    text = scalars(5).text
    text = w.pick(text, f"{D}.zip({text}, {rows})", f"{D}.zip({text}, {scalars(2).text})")
    w.statement("ds", _Chain(text + w.pick("", ".batch(3)", ".batch(2, True)")))
    return {"program": "\n".join(w.lines), "global_seed": rng.randrange(99), "loops": [[]] * 3}


def call(rng: random.Random) -> Calls:
    """Return a seeded call of one of the random ops, now and then after another."""
    global_seed = _seed(rng, may_be_none=True)
    seed = _seed(rng, global_seed is not None)
    lines = [_random_op(rng, seed) for _ in range(rng.choice([1, 1, 1, 2, 3]))]
    return {"expression": "\n".join(lines), "global_seed": global_seed, "calls": [0] * 3}


def _random_op(rng: random.Random, seed: int | None) -> str:
    shape = rng.choice(["[]", "[1]", "(3,)", "[2, 3]", "[9]", "[0]", "[2, 0]", "[5, 1, 7]", "[99]"])
    op = rng.choice(["uniform", "uniform", "normal", "shuffle"])
    if op == "shuffle":
        rows = rng.randint(0, 40)
        value = rng.choice([f"tf.range({rows})", f"[[1.5, 2]] + [[3, 4]] * {rows}", "['a', 'b']"])
        return f"tf.random.shuffle({value}, seed={seed})"

    stateless = rng.random() < 0.4
    pair = [rng.choice([0, -1, rng.getrandbits(31), -rng.getrandbits(63)]) for _ in range(2)]
    dtype = rng.choice(["float32"] * 3 + ["float64", "float16", "bfloat16"])
    low, high = (
        rng.choice([0, 0.0, -1, rng.uniform(-9, 9)]),
        rng.choice([1, -2, rng.uniform(0, 99)]),
    )
    if op == "normal":
        arguments = rng.choice(["", "", f"stddev={high}, ", f"mean={low}, stddev={high}, "])
    elif rng.random() < 0.6:
        arguments = rng.choice(["", f"maxval={high}, ", f"minval={low}, maxval={high}, "])
    elif stateless and rng.random() < 0.2:
        dtype = rng.choice(["int32", "int64", "uint32", "uint64"])
        arguments = "minval=None, maxval=None, "
    else:
        bits = rng.choice([32, 64])
        top = 2 ** rng.choice([3, 10, bits - 1]) - 1
        dtype = f"int{bits}"
        arguments = f"minval={rng.randint(-top - 1, 0)}, maxval={rng.randint(1, top)}, "
    name, seeds = (f"stateless_{op}", pair) if stateless else (op, seed)
    return f"tf.random.{name}({shape}, {arguments}dtype=tf.{dtype}, seed={seeds})"
