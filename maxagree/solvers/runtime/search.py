"""What a branch and bound offers to the driver.

A compiled loop cannot see Ctrl-C, so a search runs in short slices. Each slice hands back its
unexplored stack as jobs, and the same jobs feed threads, cluster workers and checkpoints.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np


class Job(NamedTuple):
    """An unexplored subtree."""

    node: tuple[int, ...]
    """Enough to rebuild the subtree's root in another process."""
    bound: int
    """No solution in the subtree has a greater count."""
    hint: Any = None
    """What speeds up the job, such as an LP basis, with its size as `nbytes`. It reaches threads
    and workers, but checkpoints leave it out, so the job and its proof must do without it too."""


class Found(NamedTuple):
    """A solution in the search's own terms, with a count that it is proved to reach."""

    count: int  # type: ignore[assignment]
    witness: tuple[int, ...]


NOTHING = Found(-1, ())
"""The incumbent until a feasible solution is found. If the bound falls to -1, there is none."""


class SliceResult(NamedTuple):
    """What one slice of work did."""

    open: list[Job]
    found: Found
    """`NOTHING` unless the slice found a better solution."""
    nodes: int
    proof: bytes = b""
    spent: float | None = None
    """Milliseconds by the work counter. If None: the whole slice if jobs are left open, else 0."""
    byproduct: Any = None
    """Whatever else the engine wants back. `explore` hands it to `collect`."""


class Explored(NamedTuple):
    found: Found
    bound: int
    nodes: int
    notes: tuple[str, ...] = ()
    """For the user. The engine passes them on in its outcome."""


class Incumbent(Protocol):
    """The best solution that any engine has found, in the problem's own terms, and its bound."""

    solution: Any
    bound: int

    @property
    def count(self) -> int: ...

    def offer(self, solution: Any) -> None: ...


class TreeSearch(Protocol):
    """Picklable, and safe to call from several threads at once."""

    checkpoint_key: str
    """Names the search in checkpoints. It must never change once released."""

    def identity(self) -> Sequence[Any]:
        """The integers and integer arrays that give nodes and witnesses their meaning.

        A checkpoint is resumed only by a search with the same identity.
        """

    def roots(self) -> list[Job]:
        """Subtrees that together hold an optimal solution. Of equal bounds, the last goes first."""

    def work(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> SliceResult:
        """Search depth first for about `effort` milliseconds, as told by a work counter.

        `best[0]` is the greatest count that any thread has found. It is only read here. The
        piece of proof may lean on the pieces of the job's ancestors, but on no others.
        """

    def improve(self, round: int, incumbent: Found) -> Found:
        """About 30 milliseconds of a primal heuristic. The incumbent may be `NOTHING`."""
