"""An adapter for Python's asyncio.Queue, as an ordinary queue. See docs/adapters.md."""

import asyncio
import json
import os
import selectors
from typing import NotRequired, TypedDict

OPS = ["New", "Put", "Get", "TryPut", "TryGet", "Len"]


class Event(TypedDict):
    event: str
    id: int
    op: str
    inputs: list[int]
    cancelled: NotRequired[bool]


def write(**event: object) -> None:
    print(json.dumps(event), flush=True)


class Selector(selectors.DefaultSelector):
    """An event loop asks its selector to wait only when it has nothing left to run."""

    owes_idle = False

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout is None and self.owes_idle:
            self.owes_idle = False
            write(event="idle")
        return super().select(timeout)


class Adapter:
    def __init__(self) -> None:
        self.selector = Selector()
        self.loop = asyncio.SelectorEventLoop(self.selector)
        self.queue: asyncio.Queue[int] = asyncio.Queue()
        self.calls: dict[int, asyncio.Task[list[int]]] = {}
        self.unread = b""

    async def do(self, op: str, inputs: list[int]) -> list[int]:
        match op:
            case "New":
                self.queue = asyncio.Queue(inputs[0])
            case "Put":
                await self.queue.put(inputs[0])
            case "TryPut":
                self.queue.put_nowait(inputs[0])
            case "Get":
                return [await self.queue.get()]
            case "TryGet":
                return [self.queue.get_nowait()]
            case "Len":
                return [self.queue.qsize()]
        return []

    def finish(self, call: int, task: asyncio.Task[list[int]]) -> None:
        if self.calls.get(call) is not task:
            return  # it belongs to an earlier history
        if task.cancelled():
            write(event="return", id=call, code="CANCELLED")
        elif error := task.exception():
            write(event="return", id=call, code="UNKNOWN", message=type(error).__name__)
        else:
            write(event="return", id=call, outputs=task.result())

    def handle(self, event: Event) -> None:
        match event["event"]:
            case "begin":
                for task in self.calls.values():
                    task.cancel()
                self.calls = {}
                write(event="begin", ops=OPS)
            case "call":
                task = self.loop.create_task(self.do(event["op"], event["inputs"]))
                task.add_done_callback(lambda task: self.finish(event["id"], task))
                self.calls[event["id"]] = task
                if event.get("cancelled"):
                    task.cancel()
            case "cancel":
                self.calls[event["id"]].cancel()
            case "idle":
                self.selector.owes_idle = True

    def read(self) -> None:
        data = os.read(0, 1 << 16)
        *lines, self.unread = (self.unread + data).split(b"\n")
        for line in lines:
            self.handle(json.loads(line))
        if not data:
            self.loop.stop()


if __name__ == "__main__":
    adapter = Adapter()
    adapter.loop.add_reader(0, adapter.read)
    adapter.loop.run_forever()
