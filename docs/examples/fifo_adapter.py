"""A complete adapter for a FIFO queue of single elements. See docs/adapters.md."""

import json
import re
import sys
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]
OPS = ["FIFOQueue", "QueueEnqueue", "QueueDequeue", "QueueClose", "QueueSize"]


def end(call: Json, **result: object) -> None:
    print(json.dumps({"event": "return", "id": call["id"], **result}), flush=True)


@dataclass
class Queue:
    types: list[str]
    shapes: list[list[int] | None]
    capacity: int
    buffer: list[list[Json]] = field(default_factory=list, compare=False)
    putters: list[Json] = field(default_factory=list, compare=False)
    takers: list[Json] = field(default_factory=list, compare=False)
    closed: bool = field(default=False, compare=False)

    def arrive(self, call: Json) -> None:
        op, inputs = call["op"], call.get("inputs", [])
        fits = [t["dtype"] for t in inputs] == self.types and self.shapes in (
            [],
            [t["shape"] for t in inputs],
        )
        if op == "QueueEnqueue" and not fits:
            end(call, code="INVALID_ARGUMENT")
        elif op == "QueueSize":
            end(call, outputs=[{"dtype": "int32", "shape": [], "data": [len(self.buffer)]}])
        elif call.get("attrs", {}).get("cancel_pending_enqueues"):
            self.closed = True  # serve() now cancels the putters
            end(call)
        else:
            (self.takers if op == "QueueDequeue" else self.putters).append(call)

    def cancel(self, call_id: int) -> None:
        for line in self.putters, self.takers:
            for call in [c for c in line if c["id"] == call_id and c["op"] != "QueueClose"]:
                line.remove(call)
                end(call, code="CANCELLED")

    def serve(self) -> None:
        while True:
            if self.putters and self.closed:
                end(self.putters.pop(0), code="CANCELLED")
            elif self.putters and self.putters[0]["op"] == "QueueClose":
                self.closed = True
                end(self.putters.pop(0))
            elif self.putters and len(self.buffer) < self.capacity:
                self.buffer.append(self.putters[0]["inputs"])
                end(self.putters.pop(0))
            elif self.takers and self.buffer:
                end(self.takers.pop(0), outputs=self.buffer.pop(0))
            elif self.takers and self.closed:
                end(self.takers.pop(0), code="OUT_OF_RANGE")
            else:
                return


def make(call: Json, queues: dict[object, Queue]) -> None:
    attrs = call.get("attrs", {})
    types, shapes = attrs.get("component_types", []), attrs.get("shapes", [])
    container, name = attrs.get("container", ""), attrs.get("shared_name", "")
    capacity = attrs.get("capacity", -1)
    new = Queue(types, shapes, capacity if capacity >= 0 else 2**31 - 1)
    shaped = len(shapes) in (0, len(types)) and all(s is not None and -1 not in s for s in shapes)
    named = not name.startswith("_") and re.fullmatch(r"[\w./-]*", container)
    key = (container, name) if name else call["id"]
    if types and shaped and named and queues.setdefault(key, new) == new:
        queues[call["id"]] = queues[key]
        end(call)
    else:
        end(call, code="INVALID_ARGUMENT")


def main() -> None:
    queues: dict[object, Queue] = {}  # by the id of a constructor call, and by shared name
    for event in map(json.loads, sys.stdin.buffer):
        if event["event"] == "begin":
            queues.clear()
            print(json.dumps({"event": "begin", "ops": OPS, "dialects": ["tf2"]}), flush=True)
        elif event["event"] == "idle":  # with one thread, nothing can be running
            print(json.dumps({"event": "idle"}), flush=True)
        elif event["event"] == "cancel":
            for queue in queues.values():
                queue.cancel(event["id"])
        elif event.get("cancelled"):
            end(event, code="CANCELLED")
        elif event["op"] == "FIFOQueue":
            make(event, queues)
        else:
            queues[event["on"]].arrive(event)
        for queue in queues.values():
            queue.serve()


if __name__ == "__main__":
    main()
