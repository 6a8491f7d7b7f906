"""Tests what replaying the vectors through the adapter cannot show.

python -m unittest discover -s vectors/tensorflow
"""

import contextlib
import io
import itertools
import os
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from pathlib import Path
from unittest import mock

import histories
import protocol
import record
from protocol import Event
from threads import Workers

QUEUE: Event = {"event": "call", "id": 1, "op": "FIFOQueue", "attrs": {"component_types": ["bool"]}}


def run_adapter(events: list[Event], *flags: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, os.fspath(Path(__file__).with_name("adapter.py")), *flags]
    lines = "".join(map(protocol.line_of, events))
    return subprocess.run(command, input=lines, capture_output=True, text=True)


class SettleTest(unittest.TestCase):
    def test_waits_for_a_job_that_is_busy_or_sleeps_and_not_for_one_that_is_parked(self) -> None:
        workers, gate, reached = Workers(), threading.Event(), []

        def job() -> None:
            sum(range(2_000_000))  # wants the interpreter lock
            time.sleep(0.05)  # asleep, but not for good
            threading.Event().wait(0.05)  # in a futex, but not for good
            reached.append(True)
            gate.wait()

        for _ in range(4):
            workers.start(job)
        workers.settle()
        self.assertEqual((len(reached), workers.all_done()), (4, False))
        gate.set()
        workers.settle()
        self.assertTrue(workers.all_done())

    def test_waits_for_a_wake_up_that_is_passed_from_job_to_job(self) -> None:
        workers = Workers()
        for _ in range(50):
            gates = [threading.Event() for _ in range(9)]
            for mine, following in itertools.pairwise(gates):

                def job(mine: threading.Event = mine, then: threading.Event = following) -> None:
                    mine.wait()
                    then.set()

                workers.start(job)
            workers.settle()
            gates[0].set()
            workers.settle()
            self.assertTrue(gates[-1].is_set())


class ProtocolTest(unittest.TestCase):
    def test_begin_abandons_open_calls_and_a_bad_line_is_named(self) -> None:
        events: list[Event] = [
            QUEUE,
            {"event": "idle"},
            {"event": "call", "id": 2, "op": "QueueDequeueV2", "on": 1},
            {"event": "idle"},
            {"event": "begin"},
            {"event": "call", "id": 2, "op": "QueueSize", "on": 1},
            {"event": "idle"},
            {"event": "call", "id": 3, "op": "ObtainNext"},
        ]
        ran = run_adapter(events)
        answers = [protocol.parse(line) for line in ran.stdout.splitlines()]
        self.assertEqual(
            [answer.get("code", answer["event"]) for answer in answers],
            ["return", "idle", "idle", "begin", "NOT_FOUND", "idle"],
        )
        self.assertIn("line 8: TensorFlow's adapter has no op 'ObtainNext'", ran.stderr)
        self.assertEqual(ran.returncode, 2)

    def test_a_cancel_is_lost_only_if_managers_are_freed(self) -> None:
        text = Path(__file__).with_name("lost-cancel.jsonl").read_text()
        steps: list[Event] = []
        for event in map(protocol.parse, text.splitlines()):
            if event["event"] in ("call", "cancel"):
                steps += [event, {"event": "idle"}]

        def returned(*flags: str) -> list[int]:
            answers = map(protocol.parse, run_adapter(steps, *flags).stdout.splitlines())
            return [answer["id"] for answer in answers if answer["event"] == "return"]

        self.assertEqual(returned(), [1, 3, 4])
        self.assertEqual(returned("--free-cancellation-managers"), [1, 3])


class RecordTest(unittest.TestCase):
    """Runs record.py with a temporary folder in the place of the committed recordings."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.committed = self.folder / "committed"
        self.committed.mkdir()
        self.enterContext(mock.patch.object(record, "COMMITTED", self.committed))
        self.printed = io.StringIO()
        self.enterContext(contextlib.redirect_stdout(self.printed))
        self.enterContext(contextlib.redirect_stderr(self.printed))

    def record(self, folder: Path, name: str = "queue-edges.jsonl.gz") -> int:
        with mock.patch.object(sys, "argv", ["record.py", os.fspath(folder), "--only", name]):
            return record.main()

    def test_a_different_result_is_reported_and_the_true_one_written(self) -> None:
        wrong: Event = {"event": "return", "id": 1, "code": "INTERNAL"}
        history: list[Event] = [{"event": "begin", "name": "wrong"}, QUEUE, wrong]
        histories.write(self.committed / "queue-edges.jsonl.gz", [history])
        self.assertEqual(self.record(self.folder / "new"), 1)
        self.assertIn("0 of 1 the same", self.printed.getvalue())
        [new] = histories.read(self.folder / "new" / "queue-edges.jsonl.gz")
        self.assertEqual(new[1:], [QUEUE, {"event": "return", "id": 1}])

    def test_a_different_answer_is_reported(self) -> None:
        (self.committed / "optional-wire.json").write_text(
            '{"source":"","cases":[],"unusual":[{"name":"junk","bytes":"AA==","code":"INTERNAL"}]}'
        )
        self.assertEqual(self.record(self.folder / "new", "optional-wire.json"), 1)
        self.assertIn("unusual: 0 of 1 the same", self.printed.getvalue())

    def test_nothing_is_overwritten(self) -> None:
        (self.folder / "link").symlink_to(self.committed)
        for folder in self.committed, self.folder / "link" / "new", self.folder:
            with self.subTest(folder), self.assertRaises(SystemExit):
                self.record(folder)
        self.assertEqual(list(self.committed.iterdir()), [])
