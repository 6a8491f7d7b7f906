"""Turns each call of the history format into TensorFlow's own kernels.

Nothing here decides what an op does. It only keeps the handles, and the types
that TensorFlow wants to be told again with every op.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from protocol import Attrs, Event
from runtime import Attr, CancellationManager, Kernel, plain_kernels, tf
from tensors import to_tensorflow

Kind = Literal["queue", "dataset", "iterator", "checkpoint"]

# A call that is ready to run. It gives its outputs or raises tf.errors.OpError.
Action = Callable[[CancellationManager], list[tf.Tensor]]

_PLAIN_KERNELS: bytes = plain_kernels()._to_proto().SerializeToString()


@dataclass(frozen=True)
class _Resource:
    kind: Kind
    handle: tf.Tensor
    types: list[int]  # of an element's components


@dataclass(frozen=True)
class _Call:
    id: int
    op: str
    on: int
    attrs: Attrs
    inputs: list[tf.Tensor]

    @property
    def input_types(self) -> list[int]:
        return [t.dtype.as_datatype_enum for t in self.inputs]


class Resources:
    """The queues, datasets, iterators and checkpoints of one history."""

    def __init__(self, number: int) -> None:
        """Start with none. Each history of a process needs its own number."""
        self._number = number
        self._made: dict[int, _Resource] = {}

    def prepare(self, event: Event) -> Action:
        """Do all that comes before a call's kernel, so that racing calls reach theirs together."""
        op = re.sub(r"V[23]$", "", event["op"])
        if op not in OPS:
            raise ValueError(f"TensorFlow's adapter has no op {event['op']!r}")
        inputs = [to_tensorflow(t) for t in event.get("inputs", [])]
        call = _Call(event["id"], op, event.get("on", 0), event.get("attrs", {}), inputs)
        try:
            return OPS[op](self, call)
        except tf.errors.OpError as error:
            return _failing(error)

    def close_queues(self) -> None:
        """End every parked call, even one whose cancellation TensorFlow has lost."""
        for handle in self._queues():
            tf.raw_ops.QueueCloseV2(handle=handle, cancel_pending_enqueues=True)

    def destroy(self) -> None:
        """Free the queues, which unlike the rest outlive their handles."""
        for handle in self._queues():
            tf.raw_ops.DestroyResourceOp(resource=handle, ignore_lookup_error=True)

    def _queues(self) -> list[tf.Tensor]:
        return [r.handle for r in self._made.values() if r.kind == "queue"]

    def _find(self, maker: int, kind: Kind) -> _Resource:
        resource = self._made.get(maker)
        if resource is None:
            raise tf.errors.NotFoundError(None, None, f"call {maker} made no resource")
        if resource.kind != kind:
            raise _invalid(f"call {maker} made a {resource.kind}, not a {kind}")
        return resource

    def _making(self, call: _Call, kind: Kind, types: list[int], kernel: Kernel) -> Action:
        """Return the action that runs kernel and keeps its output as the resource of call."""

        def make(manager: CancellationManager) -> list[tf.Tensor]:
            self._made[call.id] = _Resource(kind, kernel.run(manager)[0], types)
            return []

        return make

    def _new_queue(self, call: _Call) -> Action:
        a = call.attrs
        types = _numbers(a.get("component_types", []))
        # Eager mode gives two equal unnamed constructors one queue, so a
        # private queue gets a name, in a container that no call can ask for.
        name = a.get("shared_name", "")
        attrs: dict[str, Attr] = {
            "component_types": types,
            "shapes": a.get("shapes", []),
            "capacity": a.get("capacity", -1),
            "container": f"{a.get('container', '')}.{self._number}{'' if name else '.private'}",
            "shared_name": name or str(call.id),
        }
        if call.op == "RandomShuffleQueue":
            attrs["min_after_dequeue"] = a.get("min_after_dequeue", 0)
            attrs["seed"], attrs["seed2"] = a.get("seed", 0), a.get("seed2", 0)
        if call.op == "PriorityQueue":
            types = _numbers(["int64"]) + types
        return self._making(call, "queue", types, Kernel(call.op + "V2", call.inputs, attrs, 1))

    def _use_queue(self, call: _Call) -> Action:
        queue = self._find(call.on, "queue")
        inputs = [queue.handle, *call.inputs]
        attrs: dict[str, Attr] = {}
        num_outputs = 0
        match call.op:
            case "QueueEnqueue" | "QueueEnqueueMany":
                attrs["Tcomponents"] = call.input_types
            case "QueueDequeue" | "QueueDequeueMany" | "QueueDequeueUpTo":
                attrs["component_types"], num_outputs = queue.types, len(queue.types)
                if call.op != "QueueDequeue":
                    inputs.append(_int32(call.attrs.get("n", 0)))
            case "QueueClose":
                attrs["cancel_pending_enqueues"] = call.attrs.get("cancel_pending_enqueues", False)
            case _:
                num_outputs = 1
        return Kernel(call.op + "V2", inputs, attrs, num_outputs).run

    def _new_source(self, call: _Call) -> Action:
        a = call.attrs
        types = _numbers(["int64"])
        attrs = _element(types)
        match call.op:
            case "RandomDataset":
                attrs["rerandomize_each_iteration"] = a.get("rerandomize_each_iteration", False)
                kernel = Kernel("RandomDatasetV2", [*_seeds(a), *call.inputs], attrs, 1)
            case "RangeDataset":
                bounds = _int64(a.get("start", 0), a.get("stop", 0), a.get("step", 1))
                kernel = Kernel(call.op, [*bounds, *call.inputs], attrs, 1)
            case _:
                types = call.input_types
                attrs = {"Toutput_types": types, "output_shapes": [None] * len(types)}
                kernel = Kernel(call.op, call.inputs, attrs, 1)
        return self._making(call, "dataset", types, kernel)

    def _new_stage(self, call: _Call) -> Action:
        a = call.attrs
        source = self._find(call.on, "dataset")
        others = [self._find(other, "dataset") for other in a.get("other_datasets", [])]
        op, types, args = call.op, source.types, [other.handle for other in others]
        attrs: dict[str, Attr] = {}
        match call.op:
            case "ShuffleDataset" | "ShuffleAndRepeatDataset":
                *seeds, generator = _seeds(a)
                count = [] if op == "ShuffleDataset" else _int64(a.get("count", 0))
                op += "V2" if count else "V3"
                args = [*_int64(a.get("buffer_size", 0)), *seeds, *count, generator]
                attrs["reshuffle_each_iteration"] = a.get("reshuffle_each_iteration", True)
            case "BatchDataset":
                drop = tf.constant(a.get("drop_remainder", False))
                op, args = "BatchDatasetV2", [*_int64(a.get("batch_size", 0)), drop]
            case "RepeatDataset" | "TakeDataset" | "SkipDataset":
                args = _int64(a.get("count", 0))
            case "ShardDataset":
                args = _int64(a.get("num_shards", 0), a.get("index", 0))
            case "CacheDataset":  # with no file name, it is kept in memory
                op, args = "CacheDatasetV2", [tf.constant(""), tf.raw_ops.DummyMemoryCache()]
            case "ZipDataset":
                types = [t for dataset in (source, *others) for t in dataset.types]
                attrs["N"] = 1 + len(others)
            case "DirectedInterleaveDataset":
                types = others[0].types if others else types
                attrs["N"] = len(others)
                attrs["stop_on_empty_dataset"] = a.get("stop_on_empty_dataset", False)
        kernel = Kernel(op, [source.handle, *args, *call.inputs], attrs | _element(types), 1)
        return self._making(call, "dataset", types, kernel)

    def _new_iterator(self, call: _Call) -> Action:
        dataset = self._find(call.on, "dataset")
        element = _element(dataset.types)
        options = element | {"serialized_options": _PLAIN_KERNELS}
        [plain] = Kernel("OptionsDataset", [dataset.handle], options, 1).run(CancellationManager())
        [handle] = Kernel("AnonymousIteratorV3", [], element, 1).run(CancellationManager())
        kernel = Kernel("MakeIterator", [plain, handle, *call.inputs], {}, 0)

        def make(manager: CancellationManager) -> list[tf.Tensor]:
            kernel.run(manager)
            self._made[call.id] = _Resource("iterator", handle, dataset.types)
            return []

        return make

    def _use_iterator(self, call: _Call) -> Action:
        iterator = self._find(call.on, "iterator")
        inputs = [iterator.handle, *call.inputs]
        match call.op:
            case "SerializeIterator":
                return self._making(call, "checkpoint", [], Kernel(call.op, inputs, {}, 1))
            case "DeserializeIterator":
                checkpoint = self._find(call.attrs.get("checkpoint", 0), "checkpoint")
                return Kernel(call.op, [*inputs, checkpoint.handle], {}, 0).run
        num_outputs = len(iterator.types) if call.op == "IteratorGetNext" else 1
        return Kernel(call.op, inputs, _element(iterator.types), num_outputs).run

    def _optional(self, call: _Call) -> Action:
        attrs: dict[str, Attr] = {}
        num_outputs = 1
        match call.op:
            case "OptionalFromValue":
                attrs["Toutput_types"] = call.input_types
            case "OptionalGetValue":
                types = _numbers(call.attrs.get("output_types", []))
                attrs["output_types"], num_outputs = types, len(types)
                attrs["output_shapes"] = call.attrs.get("output_shapes", [])
            case "ZerosLike":
                attrs["T"] = tf.variant.as_datatype_enum
            case "AddN":
                attrs["T"], attrs["N"] = tf.variant.as_datatype_enum, len(call.inputs)
        return Kernel(call.op, call.inputs, attrs, num_outputs).run


def _each(
    names: str, prepare: Callable[[Resources, _Call], Action]
) -> dict[str, Callable[[Resources, _Call], Action]]:
    return dict.fromkeys(names.split(), prepare)


# Every op of the format but the counter's: TensorFlow 2 has no ObtainNext.
OPS = {
    **_each("FIFOQueue PaddingFIFOQueue PriorityQueue RandomShuffleQueue", Resources._new_queue),
    **_each("QueueEnqueue QueueEnqueueMany QueueClose", Resources._use_queue),
    **_each("QueueDequeue QueueDequeueMany QueueDequeueUpTo", Resources._use_queue),
    **_each("QueueSize QueueIsClosed", Resources._use_queue),
    **_each("RandomDataset RangeDataset TensorSliceDataset", Resources._new_source),
    **_each("ShuffleDataset BatchDataset", Resources._new_stage),
    **_each("RepeatDataset TakeDataset SkipDataset", Resources._new_stage),
    **_each("ShuffleAndRepeatDataset ShardDataset UnbatchDataset", Resources._new_stage),
    **_each("CacheDataset ZipDataset ConcatenateDataset", Resources._new_stage),
    **_each("DirectedInterleaveDataset", Resources._new_stage),
    **_each("MakeIterator", Resources._new_iterator),
    **_each("IteratorGetNext IteratorGetNextAsOptional", Resources._use_iterator),
    **_each("SerializeIterator DeserializeIterator", Resources._use_iterator),
    **_each("OptionalNone OptionalFromValue OptionalHasValue", Resources._optional),
    **_each("OptionalGetValue ZerosLike AddN", Resources._optional),
}

# The ops whose calls can park. Any other call ends by itself.
PARKING = re.compile(r"Queue(Enqueue|Dequeue|Close)")


def _failing(error: tf.errors.OpError) -> Action:
    def fail(_: CancellationManager) -> list[tf.Tensor]:
        raise error

    return fail


def _invalid(message: str) -> tf.errors.OpError:
    return tf.errors.InvalidArgumentError(None, None, message)


def _numbers(dtypes: list[str]) -> list[int]:
    return [tf.as_dtype(name).as_datatype_enum for name in dtypes]


def _element(types: list[int]) -> dict[str, Attr]:
    """Describe a dataset's elements. An unknown rank agrees with whatever the kernels work out."""
    return {"output_types": types, "output_shapes": [None] * len(types)}


def _int32(n: int) -> tf.Tensor:
    if not tf.int32.min <= n <= tf.int32.max:
        raise _invalid(f"n = {n} does not fit the kernel's int32")
    return tf.constant(n, tf.int32)


def _int64(*values: int) -> list[tf.Tensor]:
    return [tf.constant(value, tf.int64) for value in values]


def _seeds(attrs: Attrs) -> list[tf.Tensor]:
    """Return the seeds, and the placeholder that makes a dataset keep its own seed generator."""
    return [*_int64(attrs.get("seed", 0), attrs.get("seed2", 0)), tf.raw_ops.DummySeedGenerator()]
