"""Iterative deepening, which makes the bound rise while the search runs.

A depth-first search proves no better bound until it ends. So once the slices have grown long, a job
is first probed: it is searched with a goal, a number of errors below the incumbent's. The work
grows like a high power of the goal, so low goals cost little. High ones would delay the proof, and
are tried only if the time limit rules out a proof anyway.
"""

from dataclasses import dataclass

# Goals up to the first share of the target add little to the time of a proof. Goals up to the
# second are nearly the proof itself.
_CHEAP_SHARE, _FULL_SHARE = 0.8, 0.99
# Each goal exceeds the last by this factor, so that a probe costs about as much as all before it.
_GROWTH = 1.08
# The estimate of a proof's work is mostly low, but on weighted rows it can be this much too high.
_SAFETY_FACTOR = 2


@dataclass
class Probes:
    """Times are milliseconds by the work counter."""

    dimension: int
    allowed: float
    """The time that the whole search may take."""
    spent: float = 0
    """The time that probes have taken so far."""
    from_effort: float = 20
    """A search whose slices are shorter has only just begun, and may end without probes."""
    from_dimension: int = 5
    """In fewer dimensions the first cones are too large a part of the work to repeat them."""

    def share(self, effort: float) -> float:
        """The highest goal for a slice of this length, as a share of its target."""
        if effort < self.from_effort or self.dimension < self.from_dimension:
            return 0
        proof = self.spent / _CHEAP_SHARE ** (self.dimension - 1)
        return _FULL_SHARE if proof > _SAFETY_FACTOR * self.allowed else _CHEAP_SHARE


def next_goal(lower_bound: int) -> int:
    return int(lower_bound * _GROWTH) + 1
