"""Puts real TensorFlow behind sluice's adapter protocol, on standard input and output.

    sluice replay --adapter 'python vectors/tensorflow/adapter.py'

docs/tensorflow.md has the rest.
"""

import argparse
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from typing import NoReturn

import protocol
from ops import OPS, PARKING, Action, Resources
from protocol import Event
from runtime import CancellationManager, forget_kernels, status_of, tf
from tensors import from_tensorflow
from threads import Job, Workers

# Kernels stay cached for this many histories. The cache grows with every
# queue, but a call that has to build its kernel comes too late for any race.
_HISTORIES_PER_CACHE = 200


class Adapter:
    """Acts on the driver's events, one at a time, and runs each call on a thread of its own."""

    def __init__(self, *, free_managers: bool) -> None:
        self._free_managers = free_managers
        self._workers = Workers()
        self._ready: list[Job] = []  # calls and cancels that wait for release
        self._histories = 0
        self._resources = Resources(self._histories)
        # TensorFlow knows a parked call by the address of its cancellation
        # manager, and can list a cancelled call long after it has returned.
        # A new manager at that address loses its cancel, so managers are kept
        # until their history ends.
        self._managers: dict[int, CancellationManager] = {}
        self._lock = threading.Lock()  # guards standard output and _open
        self._open: dict[int, str] = {}  # the op of each call whose return is owed

    def handle(self, event: Event) -> None:
        """Act on one event. A call or a cancel is only made ready."""
        match event["event"]:
            case "begin":
                self._abandon()
                self._write({"event": "begin", "ops": list(OPS), "dialects": ["tf2"]})
            case "call":
                self._call(event)
            case "cancel":
                if event["id"] in self._open:
                    self._ready.append(self._managers[event["id"]].start_cancel)
            case "idle":
                self._settle()
                self._write({"event": "idle"})
            case other:
                raise ValueError(f"an adapter takes no {other!r} event")

    def release(self) -> None:
        """Start the calls and cancels that are ready, all together so that they race."""
        for job in self._ready:
            self._workers.start(job)
        self._ready.clear()

    def _call(self, event: Event) -> None:
        call = event["id"]
        action = self._resources.prepare(event)
        if self._free_managers:
            # Freed just here, the last manager's address goes to the next.
            self._managers = {c: m for c, m in self._managers.items() if c in self._open}
        manager = self._managers[call] = CancellationManager()
        if event.get("cancelled"):
            manager.start_cancel()
        with self._lock:
            self._open[call] = event["op"]
        self._ready.append(lambda: self._run(call, action, manager))

    def _run(self, call: int, action: Action, manager: CancellationManager) -> None:
        result: Event = {"event": "return", "id": call}
        try:
            outputs = action(manager)
        except tf.errors.OpError as error:
            result["code"], message = status_of(error)
            if message:
                result["message"] = message
        else:
            if outputs:
                result["outputs"] = [from_tensorflow(t) for t in outputs]
        with self._lock:
            if self._open.pop(call, None):
                _write(result)

    def _settle(self) -> None:
        """Wait until every open call is parked in a queue."""
        self.release()
        while True:
            self._workers.settle()
            with self._lock:
                if all(PARKING.match(op) for op in self._open.values()):
                    return

    def _abandon(self) -> None:
        """End the open calls without writing their returns, and drop every resource."""
        self._ready.clear()
        with self._lock:
            self._open.clear()
        for manager in self._managers.values():
            manager.start_cancel()
        self._workers.settle()
        while not self._workers.all_done():
            self._resources.close_queues()
            self._workers.settle()
        self._workers.retire()
        self._resources.destroy()
        self._managers.clear()
        self._histories += 1
        self._resources = Resources(self._histories)
        if self._histories % _HISTORIES_PER_CACHE == 0:
            forget_kernels()

    def _write(self, event: Event) -> None:
        with self._lock:
            _write(event)


def _write(event: Event) -> None:
    sys.stdout.write(protocol.line_of(event))
    sys.stdout.flush()


def _lines(before_waiting: Callable[[], None]) -> Iterator[bytes]:
    """Yield the lines of standard input, with a call of before_waiting whenever they run out."""
    unfinished: list[bytes] = []
    while chunk := os.read(sys.stdin.fileno(), 1 << 20):
        unfinished.append(chunk)
        if b"\n" in chunk:
            *lines, rest = b"".join(unfinished).split(b"\n")
            unfinished = [rest]
            yield from lines
            before_waiting()
    yield b"".join(unfinished)


def _die(message: str) -> NoReturn:
    print(f"adapter.py: {message}", file=sys.stderr, flush=True)
    os._exit(2)


def _die_with_worker(failure: threading.ExceptHookArgs) -> NoReturn:
    """Stop the adapter when it fails in a call, which would otherwise look parked."""
    _die("".join(traceback.format_exception(failure.exc_value)))


def main() -> NoReturn:
    """Serve the protocol until standard input ends."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--free-cancellation-managers",
        action="store_true",
        help="free each call's cancellation manager once the call has returned, "
        "as ordinary programs do, which shows TensorFlow's lost cancel",
    )
    arguments = parser.parse_args()
    threading.excepthook = _die_with_worker
    try:
        adapter = Adapter(free_managers=arguments.free_cancellation_managers)
    except OSError as error:
        _die(str(error))
    for number, line in enumerate(_lines(before_waiting=adapter.release), start=1):
        try:
            if line.strip():
                adapter.handle(protocol.parse(line))
        except KeyError as error:
            _die(f"line {number}: missing field {error}")
        except (ValueError, TypeError, OverflowError, OSError) as error:
            _die(f"line {number}: {error}")
    # An orderly exit would have to end the calls that are still parked.
    os._exit(0)


if __name__ == "__main__":
    main()
