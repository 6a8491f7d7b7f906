"""Asks TensorFlow again the questions of the JSON recordings.

Each function takes a committed row, reads only its question, and returns the
row with TensorFlow's answer.
"""

import base64
import subprocess
import tempfile
from pathlib import Path
from typing import NotRequired, TypedDict
from unittest import mock

from protocol import Tensor
from runtime import gen_data_flow_ops, plain_kernels, status_of, tf
from tensors import from_tensorflow, to_tensorflow


class Wire(TypedDict):
    """A row of "cases" in optional-wire.json. Bytes are in base64."""

    name: str
    tensor: Tensor
    serialized: str
    also_parses: dict[str, str]


class Unusual(TypedDict):
    """A row of "unusual" in optional-wire.json."""

    name: str
    bytes: str
    tensor: NotRequired[Tensor]
    code: NotRequired[str]


def wire(row: Wire) -> Wire:
    """Serialise the tensor, and keep the other spellings that parse to the same."""
    serialized = tf.io.serialize_tensor(to_tensorflow(row["tensor"])).numpy()

    def parses(spelling: str) -> bool:
        try:
            return bool(tf.io.serialize_tensor(_parse(spelling)).numpy() == serialized)
        except tf.errors.OpError:
            return False

    return {
        "name": row["name"],
        "tensor": row["tensor"],
        "serialized": base64.b64encode(serialized).decode(),
        "also_parses": {name: text for name, text in row["also_parses"].items() if parses(text)},
    }


def unusual(row: Unusual) -> Unusual:
    """Parse the bytes."""
    answer: Unusual = {"name": row["name"], "bytes": row["bytes"]}
    try:
        answer["tensor"] = from_tensorflow(_parse(row["bytes"]))
    except tf.errors.OpError as error:
        answer["code"], _ = status_of(error)
    return answer


def _parse(spelling: str) -> tf.Tensor:
    return tf.io.parse_tensor(base64.b64decode(spelling), tf.variant)


Stage = dict[str, str | int | bool | None]  # "op" names a method; the rest are its arguments


class Loops(TypedDict, total=False):
    """What two loops over a pipeline give, or the error that stops them."""

    loops: list[list[int | list[int]]]
    code: str
    message: str


class Pipeline(Loops):
    """A row of "cases" in user-pipelines.json."""

    global_seed: int | None
    pipeline: list[Stage]
    kernel_seeds: list[list[int]]
    without_rewrites: NotRequired[Loops]


class Seeds(TypedDict):
    """A row of "seeds" in user-pipelines.json."""

    global_seed: int | None
    op_seed: int | None
    dataset: list[int]
    queue: list[int]
    queue_shared_name_q: list[int]
    queue_in_graph: list[int]


def pipeline(row: Pipeline) -> Pipeline:
    """Build the pipeline as a Python user would, and loop over it with and without rewrites."""
    dataset, kernel_seeds = _build(row)
    default = _loop_twice(dataset)
    plain = _loop_twice(_build(row)[0].with_options(plain_kernels()))
    answer: Pipeline = {
        "global_seed": row["global_seed"],
        "pipeline": row["pipeline"],
        "kernel_seeds": kernel_seeds,
    }
    answer.update(default)  # type: ignore[typeddict-item]  # Pipeline extends Loops
    if plain != default:
        answer["without_rewrites"] = plain
    return answer


def _build(row: Pipeline) -> tuple[tf.data.Dataset, list[list[int]]]:
    tf.random.set_seed(row["global_seed"])
    dataset, kernel_seeds = tf.data.Dataset, []
    for stage in row["pipeline"]:
        arguments = dict(stage)
        method = getattr(dataset, str(arguments.pop("op")))
        dataset = method(arguments["stop"]) if "stop" in arguments else method(**arguments)
        if "seed" in arguments:
            kernel_seeds.append(_seeds_of(dataset))
    return dataset, kernel_seeds


def _seeds_of(dataset: tf.data.Dataset) -> list[int]:
    return [int(dataset._seed), int(dataset._seed2)]


def _loop_twice(dataset: tf.data.Dataset) -> Loops:
    try:
        return {"loops": [[element.numpy().tolist() for element in dataset] for _ in range(2)]}
    except tf.errors.OpError as error:
        code, message = status_of(error)
        return {"code": code, "message": message}


def seeds(row: Seeds) -> Seeds:
    """Find the seeds that Python hands to the first op after the global seed is set."""

    def queue(shared_name: str | None) -> list[int]:
        tf.random.set_seed(row["global_seed"])
        make = gen_data_flow_ops.random_shuffle_queue_v2
        with mock.patch.object(gen_data_flow_ops, "random_shuffle_queue_v2", wraps=make) as spy:
            tf.queue.RandomShuffleQueue(
                1, 0, [tf.int64], seed=row["op_seed"], shared_name=shared_name
            )
        given = spy.call_args.kwargs
        if shared_name:  # the next row makes another queue of this name
            tf.raw_ops.DestroyResourceOp(resource=make(**given))
        return [given["seed"] or 0, given["seed2"] or 0]

    tf.random.set_seed(row["global_seed"])
    dataset = _seeds_of(tf.data.Dataset.random(seed=row["op_seed"]))
    with tf.Graph().as_default():
        in_graph = queue(None)
    return {
        "global_seed": row["global_seed"],
        "op_seed": row["op_seed"],
        "dataset": dataset,
        "queue": queue(None),
        "queue_shared_name_q": queue("q"),
        "queue_in_graph": in_graph,
    }


class Stream(TypedDict):
    """A row of "tf_streams" or "tf_two_skips" in philox.json. Numbers are in hex."""

    seed: str
    seed2: str
    skip: NotRequired[str]
    skips: NotRequired[list[str]]
    output: list[str]


def streams(rows: list[Stream]) -> list[Stream]:
    """Run TensorFlow's C++ generator, built with the c++ on the path, for all rows."""
    questions = "".join(
        " ".join([row["seed"], row["seed2"], *(row.get("skips") or [row["skip"]])]) + "\n"
        for row in rows
    )
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(__file__).with_name("philox.cc"), Path(folder, "philox")
        flags = tf.sysconfig.get_compile_flags()
        subprocess.run(["c++", *flags, "-o", program, source], check=True)
        lines = subprocess.check_output([program], input=questions, text=True).splitlines()
    return [
        {**row, "output": [word.zfill(8) for word in line.split()]}
        for row, line in zip(rows, lines, strict=True)
    ]
