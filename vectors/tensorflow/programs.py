"""Runs a user's program in TensorFlow, as `sluice order` and `sluice random` read it.

The programs are run as code, so they must be this repository's own.
"""

import ast
import io
import linecache
import re
import warnings
from contextlib import redirect_stdout
from typing import NotRequired, TypedDict

import numpy as np

from runtime import tf

Json = bool | int | float | str | list["Json"] | dict[str, "Json"]


class Order(TypedDict):
    """A row of programs.json. The optional keys are the flags of `sluice order`."""

    program: str
    global_seed: int | None
    loops: list[list[Json]]
    read: NotRequired[list[str]]
    fit: NotRequired[bool]
    steps_per_epoch: NotRequired[int]
    graph: NotRequired[bool]
    no_rewrites: NotRequired[bool]


class Trap(TypedDict):
    """A row of traps.json. "loops" is null if TensorFlow raises an error."""

    aim: str
    program: str
    global_seed: int | None
    read: list[str]
    loop_count: int
    loops: list[list[Json]] | None


class Calls(TypedDict):
    """A row of random-ops.json."""

    expression: str
    global_seed: int | None
    calls: list[Json]


def order(row: Order) -> Order:
    """Run the program, and make as many loops as the row has."""
    count = len(row["loops"])
    if row.get("graph"):
        with tf.Graph().as_default():
            return {**row, "loops": _in_session(datasets_of(row)[0], count)}
    datasets = datasets_of(row)
    if row.get("fit"):
        return {**row, "loops": _in_fit(datasets, count, row.get("steps_per_epoch"))}
    loops = [[plain(e) for e in datasets[i % len(datasets)]] for i in range(count)]
    return {**row, "loops": loops}


def trap(row: Trap) -> Trap:
    """Run a program that may fail, and may have the lines of a notebook."""
    text = _NOTEBOOK_LINE.sub("", _TIMED.sub(r"\1", row["program"]))
    question: Order = {
        "program": text,
        "global_seed": row["global_seed"],
        "read": row["read"],
        "loops": [],
    }
    try:
        [dataset] = datasets_of(question, autograph=True)
        return {**row, "loops": [[plain(e) for e in dataset] for _ in range(row["loop_count"])]}
    except (tf.errors.InvalidArgumentError, OverflowError, TypeError):
        return {**row, "loops": None}


# These stand in for IPython. The first run their statement once, and the others run no Python.
_TIMED = re.compile(r"^( *)%(?:time|prun|timeit -n1 -r1) ", re.MULTILINE)
_NOTEBOOK_LINE = re.compile(r"^(?:!|%%?)[a-z].*", re.MULTILINE)


def calls(row: Calls) -> Calls:
    """Evaluate the last line as often as the row has results."""
    tf.random.set_seed(row["global_seed"])
    *before, last = row["expression"].splitlines()
    names = {"tf": tf, "np": np}
    exec("\n".join(before), names)
    return {**row, "calls": [plain(eval(last, names)) for _ in row["calls"]]}


def datasets_of(row: Order, autograph: bool = False) -> list[tf.data.Dataset]:
    """Run the program, and return the datasets that the row reads."""
    tf.random.set_seed(row["global_seed"])
    text = row["program"]
    tree = ast.parse(text)
    result = tree.body[-1]
    if isinstance(result, ast.Expr):
        tree.body[-1] = ast.Assign([ast.Name("_", ast.Store())], result.value)
    elif isinstance(result, ast.Assign):
        result.targets.append(ast.Name("_", ast.Store()))
    # AutoGraph runs only if it finds the source. It is slow, and the made-up programs need it
    # only for branches.
    file = f"<program {hash(text)}>"
    branches = ast.If | ast.IfExp | ast.BoolOp | ast.Not
    if autograph or any(isinstance(n, branches) for n in ast.walk(tree)):
        linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    names = {"tf": tf, "np": np, "keras": tf.keras, "__name__": __name__}
    with redirect_stdout(io.StringIO()):
        exec(compile(ast.fix_missing_locations(tree), file, "exec"), names)
    datasets: list[tf.data.Dataset] = [names[name] for name in row.get("read", ["_"])]
    if row.get("no_rewrites"):
        options = tf.data.Options()
        options.experimental_optimization.apply_default_optimizations = False
        datasets = [d.with_options(options) for d in datasets]
    return datasets


def plain(value: tf.Tensor) -> Json:
    """Return an element as JSON has it."""
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(value[key]) for key in sorted(value)}
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, bool | int | float):
        return value
    if isinstance(value, tf.Tensor) and value.dtype == tf.bfloat16:  # which NumPy lacks
        value = tf.cast(value, tf.float32)
    return plain(np.asarray(value).tolist())


def _in_session(dataset: tf.data.Dataset, count: int) -> list[list[Json]]:
    iterator = tf.compat.v1.data.make_initializable_iterator(dataset)
    element = iterator.get_next()
    loops: list[list[Json]] = []
    with tf.compat.v1.Session() as session:
        for _ in range(count):
            session.run(iterator.initializer)
            loops.append([])
            try:
                while True:
                    loops[-1].append(plain(session.run(element)))
            except tf.errors.OutOfRangeError:
                pass
    return loops


def _in_fit(datasets: list[tf.data.Dataset], count: int, steps: int | None) -> list[list[Json]]:
    """Return the batches that a real model is given in each epoch and each validation."""
    loops: list[list[Json]] = []

    def note(batch: tf.Tensor) -> dict[str, tf.Tensor]:
        tf.py_function(lambda b: loops[-1].append(plain(b)), [batch], [])
        return {"loss": tf.constant(0.0)}

    model = tf.keras.Sequential([tf.keras.layers.Identity()])
    model.train_step = model.test_step = note
    model.compile(jit_compile=False)
    starts = tf.keras.callbacks.LambdaCallback(
        on_epoch_begin=lambda *_: loops.append([]), on_test_begin=lambda *_: loops.append([])
    )
    with warnings.catch_warnings(action="ignore"):
        model.fit(
            datasets[0],
            validation_data=datasets[1] if len(datasets) > 1 else None,
            epochs=count // len(datasets),
            steps_per_epoch=steps,
            callbacks=[starts],
            verbose=0,
        )
    return loops
