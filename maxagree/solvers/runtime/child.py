"""Running a function in a second process, so that it can be stopped whatever it is doing.

Solver libraries overrun their time limits and ignore Ctrl-C while they build or presolve. The
child therefore sends what it finds as it goes, and is killed if it is late.
"""

from __future__ import annotations

import atexit
import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import IO, Any

from maxagree.numerics.compile_clock import load_clock
from maxagree.solvers.budget import GRACE, Budget

_GRACE = 0.8
"""Seconds for a child to hand in its last answer, if the time limit is not short beside them."""
_SHORT_CALL = 5.0  # After a call this short, the child is kept: starting one would be felt.
_READY, _RETURNED = "ready", "returned"

_idle: list[_Child] = []


class ChildDied(RuntimeError):
    """The second process crashed or was killed."""


class Link:
    """The child's side: its clock, and its line to the parent."""

    def __init__(self, channel: IO[bytes], deadline: float) -> None:
        self._channel, self.deadline = channel, deadline

    def remaining(self) -> float:
        return max(0.0, self.deadline - time.time())

    def send(self, message: Any) -> None:
        self._channel.write(pickle.dumps(message))
        self._channel.flush()

    def interrupt(self, *_: Any) -> None:
        self.deadline = 0.0


def messages(
    function: Callable[..., None],
    arguments: tuple,
    budget: Budget,
    load: Callable[[], Any] | None = None,
) -> Generator[Any, None, None]:
    """Call `function(link, *arguments)` in a child, and yield what it sends.

    The budget's clock stands still until the child has started and has called `load`.
    """
    try:
        child = _idle.pop()
    except IndexError:
        child = _Child()
    if child.process.poll() is not None:  # It has died, or this process is a fork of its parent.
        child = _Child()
    began, kill_at, keep = None, None, False
    seconds = budget.remaining()
    call = pickle.dumps((seconds, load, function, arguments))
    threading.Thread(target=child.converse, args=(call,), daemon=True).start()
    try:
        with load_clock:
            if not child.get_ready(budget):
                return
        deadline = time.time() + seconds
        while kill_at is None or time.monotonic() < kill_at:
            if kill_at is None and budget.should_stop():
                kill_at = time.monotonic() + min(_GRACE, GRACE + budget.time_limit / 10)
                if time.time() < deadline - _GRACE:  # The child would not stop by itself.
                    child.interrupt()
            try:
                message = child.inbox.get(timeout=0.05)
            except queue.Empty:
                continue
            began = began or time.monotonic()
            if isinstance(message, ChildDied) and kill_at is not None:
                return
            if isinstance(message, Exception):
                raise message
            if message == _RETURNED:
                keep = kill_at is None and time.monotonic() - began < _SHORT_CALL
                return
            yield message
    finally:
        if keep:
            _idle.append(child)
        else:
            child.close()


class _Child:
    def __init__(self) -> None:
        self.inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.scratch = tempfile.mkdtemp(prefix="maxagree-")  # For the files that PuLP writes.
        path = os.pathsep.join(map(str, sys.path))  # Scripts append Path objects too.
        temporary = dict.fromkeys(("TMPDIR", "TMP", "TEMP"), self.scratch)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({self.scratch!a})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": path, **temporary},
            # In a group of its own it misses the terminal's Ctrl-C, and one signal of ours reaches
            # the solvers that it starts, too. Each system ignores the other's way to say so.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def converse(self, call: bytes) -> None:
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(call)
            self.process.stdin.flush()
            while (message := pickle.load(self.process.stdout)) != _RETURNED:
                self.inbox.put(message)
            self.inbox.put(_RETURNED)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.inbox.put(ChildDied("the solver's process ended without an answer"))

    def get_ready(self, budget: Budget) -> bool:
        """Wait for the child to load its code. False says that the budget ended first."""
        while not budget.should_stop():
            with suppress(queue.Empty):
                if isinstance(message := self.inbox.get(timeout=0.05), Exception):
                    raise message
                return True
        return False

    def interrupt(self) -> None:
        with suppress(OSError):
            if sys.platform == "win32":
                self.process.send_signal(signal.CTRL_BREAK_EVENT)
            else:
                os.killpg(self.process.pid, signal.SIGINT)

    def close(self) -> None:
        _kill(self.process.pid)
        with suppress(OSError), self.process:  # Closes the pipes and waits.
            pass
        shutil.rmtree(self.scratch, ignore_errors=True)


def _kill(pid: int) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            # /T takes in the solvers, and the interpreter that a venv's launcher has started.
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
        else:
            os.killpg(pid, signal.SIGKILL)


@atexit.register
def _close_idle() -> None:
    while _idle:
        if (child := _idle.pop()).process.poll() is None:
            child.close()


def serve(scratch: str) -> None:
    """The child's main loop."""
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a solver prints must not get into the channel.
    # On Windows, a read that waits on standard input can block the loading of any library that
    # looks at it. So the calls come through a copy, which no solver inherits either.
    incoming = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                calls.put(pickle.load(incoming))
        finally:  # The parent has gone.
            shutil.rmtree(scratch, ignore_errors=True)
            _kill(os.getpid())

    threading.Thread(target=listen, daemon=True).start()
    while True:
        seconds, load, function, arguments = calls.get()
        link = Link(channel, 0.0)
        signal.signal(getattr(signal, "SIGBREAK", signal.SIGINT), link.interrupt)
        try:
            if load is not None:
                load()
            link.deadline = time.time() + seconds
            link.send(_READY)
            function(link, *arguments)
        except Exception as error:
            link.send(error)
        link.send(_RETURNED)
