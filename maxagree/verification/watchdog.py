"""Running a user's code so that a call which never returns cannot hang `verify`.

A second thread keeps the time, and interrupts an overdue call as Ctrl-C would. The call stays in
this process, where the classes of a notebook exist, and where `print` and a debugger work. Files
get a child process as well, in `grading`.

The limit is on processor time, so that a loaded machine does not make a sound map overdue.
"""

from __future__ import annotations

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from maxagree.solvers.budget import Budget
from maxagree.solvers.signals import handling_ctrl_c

Value = TypeVar("Value")
_PATIENCE = 20
"""However little of a processor a call gets, it ends after this many times its limit."""
_LOOK_EVERY = 0.05  # seconds
_IDLE_SHARE = 0.02  # A call that gets less of a processor than this is waiting, and not working.
_this_thread = threading.local()


class Overdue(Exception):
    """A watched call did not return in time, or the time limit has passed, as the message says."""


class ProcessorBudget(Budget):
    """It ends by processor time, so that a loaded machine does not test less."""

    def __init__(self, seconds: float) -> None:
        super().__init__(min(_PATIENCE * seconds, _watch().budget.remaining()))
        self._used_up = time.process_time() + seconds

    def should_stop(self) -> bool:
        self.cut_short |= time.process_time() > self._used_up
        return super().should_stop()


@contextmanager
def watched(seconds: float, what: Callable[[], str]) -> Iterator[None]:
    """Limit the time of the block, if this thread runs under `supervise`."""
    watch = _watch()
    if watch.is_out_of_time():
        raise KeyboardInterrupt  # No `except Exception` on the way may take this for a fault.
    outer, watch.call = watch.call, (seconds, what)
    try:
        yield
    finally:
        watch.call = outer
        if watch.overdue:  # The call may have caught the interrupt, and then its outcome is void.
            raise KeyboardInterrupt


def _watch() -> _Watch:
    return getattr(_this_thread, "watch", None) or _Watch(Budget())


def supervise(work: Callable[[], Value], budget: Budget) -> Value:
    """Return what `work` returns, or raise `Overdue` if a watched call is, or the budget ends."""
    watch = _Watch(budget)
    if threading.current_thread() is threading.main_thread():
        timer = threading.Thread(target=watch.interrupt_when_overdue, daemon=True)
        usual = signal.getsignal(signal.SIGINT)

        def on_interrupt(number: int, frame: Any) -> None:
            if watch.overdue and watch.call:
                raise KeyboardInterrupt
            if not watch.overdue and callable(usual):
                usual(number, frame)

        with handling_ctrl_c(on_interrupt):
            timer.start()
            watch.run(work)
            timer.join()
    else:  # Only the main thread gets signals, so here an overdue call is left behind.
        threading.Thread(target=watch.run, args=(work,), daemon=True).start()
        watch.keep_time()
    if watch.overdue:
        raise watch.overdue
    return watch.outcome.result()


class _Watch:
    """One piece of supervised work, and the watched call that it is in."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.call: tuple[float, Callable[[], str]] | None = None
        self.overdue: Overdue | None = None
        self.outcome: Future[Any] = Future()

    def run(self, work: Callable[[], Any]) -> None:
        outer, _this_thread.watch = getattr(_this_thread, "watch", None), self
        try:
            value = work()
            self.is_out_of_time()  # The limit may have cut the last search short.
            self.outcome.set_result(value)
        except BaseException as error:
            self.outcome.set_exception(error)
        finally:
            _this_thread.watch = outer

    def is_out_of_time(self) -> bool:
        if not self.overdue and self.budget.should_stop():
            self.overdue = Overdue(f"the time limit of {self.budget.time_limit:g} s has passed")
        return self.overdue is not None

    def keep_time(self) -> None:
        """Return when the work has ended, or a call is overdue."""
        seen, began, used = None, 0.0, 0.0
        while not self.overdue and not wait([self.outcome], _LOOK_EVERY).done:
            if self.call and self.is_out_of_time():
                return
            if (call := self.call) is not seen:
                seen, began, used = call, time.monotonic(), time.process_time()
            elif call and _is_over(call[0], time.monotonic() - began, time.process_time() - used):
                self.overdue = Overdue(f"{call[1]()} did not return within {call[0]:.0f} s")

    def interrupt_when_overdue(self) -> None:
        self.keep_time()
        # A bare `except` may swallow the interrupt, so it is sent until the work has ended.
        while not wait([self.outcome], _LOOK_EVERY).done:
            if sys.platform == "win32":
                signal.raise_signal(signal.SIGINT)
            else:
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def _is_over(limit: float, elapsed: float, used: float) -> bool:
    is_idle = used < _IDLE_SHARE * elapsed
    return used > limit or elapsed > limit * (1 if is_idle else _PATIENCE)
