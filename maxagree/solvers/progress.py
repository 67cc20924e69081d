"""How a `progress` function is called, and the goals that end a search before its proof."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted, whole_number
from maxagree.limits import MAX_TOTAL_WEIGHT
from maxagree.problems import Problem, Result
from maxagree.problems.objective import sign
from maxagree.problems.progress import Progress
from maxagree.stopping import Stop


def listener(function: Callable[[Progress], Any] | None) -> Callable[[Progress], Any]:
    """The user's `progress` function, or one that does nothing."""
    if function is None:
        return lambda progress: None
    if not callable(function):
        raise InputError(f"progress must be a function, not {quoted(function)}")
    return function


@dataclass(frozen=True)
class Goal:
    """When an answer is good enough, although it may not be the best."""

    target: int | None = None
    gap: int | None = None

    def __post_init__(self) -> None:
        for name, least in (("target", -MAX_TOTAL_WEIGHT), ("gap", 0)):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, whole_number(value, name, least, MAX_TOTAL_WEIGHT))

    def reached(self, problem: Problem, count: int | None, bound: Any) -> str | None:
        """Why the search may stop here, if it may. A problem that minimises wants less."""
        up = sign(problem)
        if self.target is not None and count is not None and up * count >= up * self.target:
            return f"the target {self.target} is reached"
        if self.target is not None and up * bound < up * self.target:
            return f"the target {self.target} is out of reach"
        if self.gap is not None and count is not None and up * (bound - count) <= self.gap:
            return f"the gap is at most {self.gap}"
        return None


class Watch:
    """Receives a budget's reports, passes them on to the user, and stops at the goal."""

    def __init__(self, problem: Problem, progress: Callable[..., Any] | None, goal: Goal) -> None:
        self.goal = goal
        self.known: int | None = None
        """The count of the best solution so far, which may be the user's start."""
        self._problem, self._tell = problem, listener(progress)

    def __call__(self, count: int, bound: int, seconds: float) -> None:
        up = sign(self._problem)
        if count != -1 and (self.known is None or up * count > up * self.known):
            self.known = count
        self._tell(Progress(self.known, bound, seconds))
        # A search whose count meets its bound is about to end, and may yet write its proof.
        if bound not in (count, -1) and self.goal.reached(self._problem, self.known, bound):
            raise Stop

    def finish(self, result: Result) -> Result:
        """The last call gives the answer, and nothing that ends a search can lose it any more."""
        bound = -1 if result.bound is None else result.bound
        try:
            if math.isfinite(bound):
                self._tell(Progress(result.count, bound, result.seconds))
        except Stop:
            pass
        except KeyboardInterrupt:
            return result._with(interrupted=True)
        return result
