"""Records histories again, by giving the adapter the steps of the committed ones."""

import gzip
import json
import subprocess
import sys
import threading
from collections.abc import Iterable
from pathlib import Path
from queue import Empty, SimpleQueue

import protocol
from protocol import Event

History = list[Event]  # starts with its begin


def read(path: Path) -> list[History]:
    """Return the histories of a gzipped file."""
    histories: list[History] = []
    with gzip.open(path) as lines:
        for event in map(protocol.parse, filter(bytes.strip, lines)):
            if event["event"] == "begin":
                histories.append([])
            histories[-1].append(event)
    return histories


def write(path: Path, histories: Iterable[History]) -> None:
    """Write histories to a new gzipped file, whose bytes do not depend on the time."""
    text = "".join(protocol.line_of(event) for history in histories for event in history)
    with path.open("xb") as file:
        file.write(gzip.compress(text.encode(), mtime=0))


def outcome(history: History) -> list[tuple[str, list[str]]]:
    """Return each step of a stepped history with the returns that follow it, in a fixed order.

    They are compared as text, in which -0.0 differs from 0.0.
    """
    steps: list[tuple[str, list[str]]] = []
    for event in history:
        text = json.dumps(event, sort_keys=True)
        if event["event"] in ("call", "cancel"):
            steps.append((text, []))
        elif event["event"] == "return":
            steps[-1][1].append(text)
    return [(step, sorted(returns)) for step, returns in steps]


class Recorder:
    """Drives one adapter process, and writes down what goes in and what comes out."""

    def __init__(self, source: str) -> None:
        self._source = source
        command = [sys.executable, str(Path(__file__).with_name("adapter.py"))]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._answers: SimpleQueue[Event | None] = SimpleQueue()  # None: the adapter has gone
        self._history: History = []
        self._open: set[int] = set()
        threading.Thread(target=self._listen, daemon=True).start()

    def close(self) -> None:
        """End the adapter."""
        self._process.kill()
        self._process.wait()

    def stepped(self, old: History) -> History:
        """Take the steps of old one at a time. Its results play no part."""
        self._begin(old[0])
        for event in old:
            if event["event"] in ("call", "cancel"):
                self._step(event)
                self._idle(write_always=False)
        return self._history

    def racing(self, old: History) -> History:
        """Take the steps of old, overlapping as they did there. The races may go another way."""
        self._begin(old[0])
        for event in old[1:]:
            if event["event"] == "return":
                self._await_return(event["id"])
            elif event["event"] == "idle":
                self._idle(write_always=True)
            else:
                self._step(event)
        return self._history

    def _begin(self, header: Event) -> None:
        self._send(header)
        while self._answer()["event"] != "begin":
            pass  # the last history's returns
        self._history, self._open = [{**header, "source": self._source}], set()

    def _step(self, event: Event) -> None:
        self._history.append(event)
        if event["event"] == "call":
            self._open.add(event["id"])
        self._send(event)

    def _await_return(self, call: int) -> None:
        """Wait for a call to end, or else to turn out parked this time."""
        try:
            while call in self._open:
                self._returned(self._answer(timeout=0.01))
        except Empty:
            self._idle(write_always=False)

    def _idle(self, *, write_always: bool) -> None:
        self._send({"event": "idle"})
        while (answer := self._answer())["event"] != "idle":
            self._returned(answer)
        if self._open or write_always:
            self._history.append(answer)

    def _returned(self, event: Event) -> None:
        self._history.append(event)
        self._open.remove(event["id"])

    def _send(self, event: Event) -> None:
        assert self._process.stdin
        self._process.stdin.write(protocol.line_of(event).encode())
        self._process.stdin.flush()

    def _answer(self, timeout: float | None = None) -> Event:
        answer = self._answers.get(timeout=timeout)
        if answer is None:
            raise ChildProcessError(f"the adapter ended with status {self._process.wait()}")
        return answer

    def _listen(self) -> None:
        assert self._process.stdout
        try:
            for line in self._process.stdout:
                self._answers.put(protocol.parse(line))
        finally:
            self._answers.put(None)
