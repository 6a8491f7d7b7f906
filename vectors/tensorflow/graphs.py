"""Turns datasets into serialized graphs and back, as a user of `sluice order --graphdef` does."""

import base64
from typing import NotRequired, TypedDict

import programs
from programs import Json
from runtime import tf


class Graph(TypedDict):
    """A row of graphs.json. The graph is in base64, and "values" has each loop's integers."""

    program: str
    global_seed: NotRequired[int | None]
    graphdef: str
    values: list[list[int]]


def write(dataset: tf.data.Dataset) -> bytes:
    """Return the graph that the manual's line writes."""
    variant = tf.data.experimental.to_variant(dataset)
    return bytes(tf.raw_ops.DatasetToGraphV2(input_dataset=variant).numpy())


def read(graph: bytes, like: tf.data.Dataset) -> tf.data.Dataset:
    """Return the graph's dataset, whose elements are nested as those of another are."""
    variant = tf.raw_ops.DatasetFromGraph(graph_def=graph)
    return tf.data.experimental.from_variant(variant, like.element_spec)


def loops(dataset: tf.data.Dataset, count: int) -> list[list[Json]]:
    """Return some loops as sluice prints a graph's, where several components are one array."""

    def flat(element: tf.Tensor) -> Json:
        components = tf.nest.flatten(element)
        return programs.plain(components if len(components) > 1 else components[0])

    return [[flat(element) for element in dataset] for _ in range(count)]


def values(row: Graph) -> Graph:
    """Run the row's program or, if the row does not have its global seed, its graph."""
    seed = row.get("global_seed")
    [dataset] = programs.datasets_of({"program": row["program"], "global_seed": seed, "loops": []})
    if "global_seed" not in row:
        dataset = read(base64.b64decode(row["graphdef"]), dataset)
    return {**row, "values": [tf.nest.flatten(loop) for loop in loops(dataset, len(row["values"]))]}
