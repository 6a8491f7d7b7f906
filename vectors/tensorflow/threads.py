"""Runs calls on threads of their own, and finds out when none of them can move.

TensorFlow does not say whether a call has parked, so this asks Linux. The
answer rests on no delay, which makes it as true on a loaded machine as on a
quiet one.
"""

import os
import platform
import threading
import time
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue

Job = Callable[[], None]
Inbox = SimpleQueue[Job | None]  # None ends the thread

_TASKS = Path("/proc/self/task")
_FUTEX = {"x86_64": "202", "aarch64": "98"}  # the number of the futex system call


class Workers:
    """Threads that start every job at once, however many earlier jobs are parked.

    ThreadPoolExecutor will not do: it can miscount its idle threads, and then
    leaves a job waiting behind a parked one. Nor will a new thread for each
    job, because starting one waits for it, which lines the calls up.
    """

    def __init__(self) -> None:
        if platform.system() != "Linux" or platform.machine() not in _FUTEX:
            raise OSError("the adapter needs Linux on x86-64 or arm64 to see when calls are parked")
        self._free: list[Inbox] = []  # the inboxes of the threads without a job
        self._threads: dict[Inbox, threading.Thread] = {}
        self._ids: set[int | None] = set()

    def start(self, job: Job) -> None:
        """Start job. Only one thread may call the methods of Workers."""
        if self._free:
            inbox = self._free.pop()
        else:
            inbox = SimpleQueue()
            thread = threading.Thread(target=self._work, args=[inbox], daemon=True)
            thread.start()
            self._threads[inbox] = thread
            self._ids.add(thread.native_id)
        inbox.put(job)

    def _work(self, inbox: Inbox) -> None:
        while job := inbox.get():
            job()
            del job  # and what it holds
            self._free.append(inbox)

    def retire(self, keep: int = 8) -> None:
        """End the threads that a crowd has left without a job, as each slows every survey."""
        while len(self._free) > keep:
            inbox = self._free.pop()
            thread = self._threads.pop(inbox)
            inbox.put(None)
            thread.join()
            self._ids.remove(thread.native_id)

    def all_done(self) -> bool:
        """Report whether every job has ended."""
        return len(self._free) == len(self._ids)

    def settle(self) -> None:
        """Return once every job has ended or waits for something that only a new job can do.

        If two surveys find every other thread asleep, and none has been on a
        processor in between, then at one moment all slept together. Nobody
        was left to wake anybody.
        """
        previous = None
        while not self.all_done():
            survey = self._survey()
            if survey is None:
                time.sleep(0.0002)  # only leaves the processor to the others
            elif survey == previous:
                return
            previous = survey

    def _survey(self) -> dict[int, list[str]] | None:
        """Return each other thread's counts of context switches, or None if one is awake."""
        switches = {}
        for task in _TASKS.iterdir():
            thread = int(task.name)
            if thread == threading.get_native_id():
                continue
            try:
                if thread in self._ids and not _waits_without_limit(task):
                    return None
                status = (task / "status").read_text()
            except (FileNotFoundError, ProcessLookupError):
                return None  # it has just exited, so it was awake
            if "\nState:\tS" not in status:  # a thread that waits for a processor is R
                return None
            switches[thread] = [line for line in status.splitlines() if "ctxt_switches" in line]
        return switches


def _waits_without_limit(task: Path) -> bool:
    """Report whether a thread is in a futex wait with no timeout, as a parked call is.

    This tells parking from the sleeps that end by themselves: waiting for the
    interpreter lock, backing off from a mutex, and writing to a full pipe.
    """
    fields = (task / "syscall").read_text().split()  # the call's number, then its arguments
    return fields[0] == _FUTEX[os.uname().machine] and fields[4] == "0x0"
