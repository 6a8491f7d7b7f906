"""The events of the history format (docs/history-format.md), as JSON gives them."""

import json
from typing import NotRequired, TypedDict


class Binary(TypedDict):
    """A string that is not UTF-8."""

    b64: str


class Variant(TypedDict):
    """An optional: None, or its components."""

    optional: "list[Tensor] | None"


Float = float | str  # the strings are "nan", "inf" and "-inf"
Item = bool | int | Float | list[Float] | Binary | Variant
Shape = list[int] | None  # -1 is an unknown dimension, None an unknown rank


class Tensor(TypedDict):
    """A tensor, with its items flat and in row-major order."""

    dtype: str
    shape: NotRequired[list[int]]
    data: NotRequired[list[Item]]


class Attrs(TypedDict, total=False):
    """The attributes of a call. One that is left out has the format's default."""

    component_types: list[str]
    shapes: list[Shape]
    capacity: int
    container: str
    shared_name: str
    min_after_dequeue: int
    seed: int
    seed2: int
    n: int
    cancel_pending_enqueues: bool
    rerandomize_each_iteration: bool
    start: int
    stop: int
    step: int
    buffer_size: int
    reshuffle_each_iteration: bool
    count: int
    batch_size: int
    drop_remainder: bool
    other_datasets: list[int]
    num_shards: int
    index: int
    stop_on_empty_dataset: bool
    checkpoint: int
    output_types: list[str]
    output_shapes: list[Shape]


class Event(TypedDict, total=False):
    """One line of a history or of the adapter protocol."""

    event: str
    # begin
    format: int
    name: str
    dialect: str
    source: str
    # the answer to begin
    ops: list[str]
    dialects: list[str]
    # call, return and cancel
    id: int
    op: str
    on: int
    attrs: Attrs
    inputs: list[Tensor]
    cancelled: bool
    client: int
    outputs: list[Tensor]
    code: str
    message: str


def parse(line: str | bytes) -> Event:
    """Return the event that a line holds."""
    event: Event = json.loads(line)
    return event


def line_of(event: Event) -> str:
    """Return an event as one line, with its newline."""
    return json.dumps(event, separators=(",", ":"), allow_nan=False) + "\n"
