"""When work must stop: the time limit, Ctrl-C, or the word of whoever watches its progress."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from numbers import Real
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.numerics.compile_clock import compile_clock, load_clock
from maxagree.solvers.signals import handling_ctrl_c
from maxagree.stopping import Stop

Report = Callable[[int, int, float], None]
"""Called now and then with the best count, the bound, and the seconds so far."""

Translation = Callable[[int, int], tuple[int, int]]
"""Turns the count and the bound of a subproblem into those of the whole."""

WORK_PER_POLL = 0.3
"""The usual milliseconds between two polls, which is what one poll is charged."""

GRACE = 0.2
"""The seconds after the time limit or Ctrl-C that all the steps of finishing up share."""
_LEAST_GRACE = 0.2
"""The share of its grace that a step still gets if the earlier steps have used all of it."""


class CompilerInterrupted(KeyboardInterrupt):
    """The first Ctrl-C came while numba was compiling, which never asks whether to stop."""


def _now() -> float:
    """A clock that stands still while code is compiled or loaded."""
    return time.monotonic() - load_clock.seconds


class Budget:
    """The time that a piece of work may take, and its line for reporting progress.

    A step with limits of its own gets a `child`, which ends no later than its parent.
    """

    def __init__(self, time_limit: float | None = None, progress: Report | None = None) -> None:
        if time_limit is not None and not (
            isinstance(time_limit, Real | Decimal) and time_limit == time_limit and time_limit >= 0
        ):
            raise InputError(f"time limit: {quoted(time_limit)} is not a number of seconds")
        is_endless = time_limit is None or time_limit > sys.float_info.max
        self.time_limit = math.inf if is_endless else float(time_limit)  # type: ignore[arg-type]
        self.cut_short = False
        """Whether `should_stop` has ever said yes, so that some work was left undone."""
        self.unsaved: dict[str, str] = {}
        """A note for each kind of file that could not be written. Children share it."""
        self.spent = 0.0
        """The milliseconds of counted work so far."""
        self._turn_ends: float | None = None
        self._progress = progress
        self._parent: Budget | None = None
        self._began = _now()
        self._deadline = self._began + self.time_limit
        self._work = math.inf
        self._ctrl_c = False

    def child(
        self,
        seconds: float = math.inf,
        *,
        work: float = math.inf,
        translate: Translation = lambda count, bound: (count, bound),
    ) -> Budget:
        """A budget for one step, whose reports reach this one through `translate`.

        `work` is in milliseconds too, but they are counted and not timed, so that runs repeat.
        """
        child = Budget(
            min(seconds, self.time_limit),
            lambda count, bound, _: self.report(*translate(count, bound)),
        )
        child._parent, child._work, child.unsaved = self, work, self.unsaved
        return child

    def grace(self, seconds: float = GRACE) -> Budget:
        """A budget for finishing up, which lasts until `seconds` after this one has run out."""
        return _Grace(self, seconds)

    def elapsed(self) -> float:
        """Seconds since this budget was made."""
        return _now() - self._began

    def remaining(self) -> float:
        """Seconds left: infinity without a time limit, and 0 after `stop` or Ctrl-C."""
        return max(0.0, self._end() - _now())

    def should_stop(self) -> bool:
        """Engines ask this several times a second, and return what they have if it is true."""
        parent_stops = self._parent is not None and self._parent.should_stop()
        if parent_stops or self.spent >= self._work or self._own_end() <= _now():
            self.cut_short = True
        return self.cut_short

    def poll(self) -> None:
        """Raise `Stop` if `should_stop`. This is for work that has no answer until it ends."""
        self.spend(WORK_PER_POLL)
        if self.should_stop():
            raise Stop

    def spend(self, work: float) -> None:
        """Charge these milliseconds of counted work."""
        self.spent += work
        if self._parent is not None:
            self._parent.spend(work)

    def begin_turn(self, work: float) -> None:
        """Ask the run that has this budget to pause after this much more counted work."""
        self._turn_ends = self.spent + work

    @property
    def turn_left(self) -> float:
        """The counted work until a run should pause. A step without turns has its parent's."""
        if self._turn_ends is not None:
            return self._turn_ends - self.spent
        return math.inf if self._parent is None else self._parent.turn_left

    def report(self, count: int, bound: int) -> None:
        """Show the progress, once there is a bound. The count is -1 while nothing is feasible."""
        if self._progress is not None and abs(bound) != math.inf:
            try:
                self._progress(int(count), int(bound), self.elapsed())
            except Stop:
                self.stop()

    def stop(self) -> None:
        """End this budget and its children now."""
        self._deadline = min(self._deadline, _now())

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C was pressed."""
        return self._ctrl_c or (self._parent is not None and self._parent.interrupted)

    @contextmanager
    def catching_ctrl_c(self) -> Iterator[None]:
        """Turn the first Ctrl-C into a request to stop. A second one raises as usual."""

        def request_stop(number: int, frame: Any) -> None:
            again, self._ctrl_c = self._ctrl_c, True
            self.stop()
            if again:
                raise KeyboardInterrupt
            if compile_clock.running:
                raise CompilerInterrupted

        with handling_ctrl_c(request_stop):
            yield

    def _end(self) -> float:
        return min(self._own_end(), math.inf if self._parent is None else self._parent._end())

    def _own_end(self) -> float:
        return self._deadline


class _Grace(Budget):
    """It has no parent, so running out does not mark the finished search as cut short."""

    def __init__(self, after: Budget, seconds: float) -> None:
        super().__init__()
        self._after, self._seconds = after, seconds

    def _own_end(self) -> float:
        end = max(self._after._end() + self._seconds, self._began + _LEAST_GRACE * self._seconds)
        return min(self._deadline, end)
