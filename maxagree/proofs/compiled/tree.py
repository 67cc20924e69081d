"""The plain checker's `ConeTree`, with its common lines left to kernels and to threads.

The reading thread only outlines a stretch of lines: that tells it the claims, and the cones that
are left open for later jobs. Verifying the leaves of the stretch is a task for any thread.
"""

from __future__ import annotations

import copy
import io
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from maxagree.exact.matrix import magnitude
from maxagree.proofs.compiled import arrays
from maxagree.proofs.compiled.arrays import MOST_VALUE, Rows, Walk
from maxagree.proofs.compiled.text import BlockLines
from maxagree.proofs.compiled.walking import OPEN, PAUSED, STOPPED, UNDECIDED, outline, verify
from maxagree.proofs.cone_walk import halves, replacing
from maxagree.proofs.cones import ConeTree, FilteredCone, values_at
from maxagree.proofs.stream import FORMAT, VERSION, Lines, ProofError

_TASKS_PER_THREAD = 16
"""Reading runs this far ahead. Each task keeps a block of text in memory."""
_FEW_ROWS = 16
"""So few rows are evaluated exactly as quickly as in floats."""
_PRECISION = 2.0**-36
"""A value with a larger relative error is worked out exactly. Searches allow for far more."""
_HEADER = f'{{"format": "{FORMAT}", "version": {VERSION}}}\n'.encode()


class Tasks:
    """Runs the verification. The proof holds only once the `with` block has ended."""

    def __init__(self, threads: int) -> None:
        self.is_cancelled = False
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads)
        self._running: deque[Future[None]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        try:
            if error is None or isinstance(error, ProofError):  # An earlier line may fail too.
                self._wait(0)
        finally:
            self.is_cancelled = True
            self._pool.shutdown(cancel_futures=True)

    def add(self, task: Callable[[], None]) -> None:
        if self._threads == 1:
            task()
        else:
            self._running.append(self._pool.submit(task))
            self._wait(_TASKS_PER_THREAD * self._threads)

    def _wait(self, most: int) -> None:
        """Results are taken in the order of the lines, so the first false step is the one named."""
        while len(self._running) > most:
            if error := self._running.popleft().exception():
                self._running.clear()
                raise error

    def tree(self, *arguments: Any) -> ConeTree:
        tree = CompiledTree(*arguments)
        tree.tasks = self
        return tree


class CompiledTree(ConeTree):
    tasks: Tasks

    def check_next(self, stack: list[FilteredCone], left_open: list[FilteredCone]) -> int:
        """Take as many lines at once as the kernels can read, or else one in the plain way."""
        root, lines = stack[-1], self.lines
        if not isinstance(lines, BlockLines) or not self._fits(root):
            return super().check_next(stack, left_open)
        walk = Walk.at_start(lines.ahead(), root.free)
        path = _Path(root, walk)
        while (outcome := outline(walk, len(root.generators))) == OPEN:
            left_open.append(path.cone())
            self.limit_pending(len(left_open))
        size, count = int(walk.state[arrays.NEXT]), int(walk.state[arrays.LINE])
        if not count:
            return super().check_next(stack, left_open)
        stack[-1:] = path.unread() if outcome == STOPPED else []
        if walk.state[arrays.LEAVES]:
            self.tasks.add(partial(self._verify, root, walk.text[:size], lines.number))
        lines.skip(count, size)
        return self.count(int(walk.state[arrays.FEWEST]))

    def _verify(self, root: FilteredCone, text: np.ndarray, lines_before: int) -> None:
        root, upper, error = self._enclose(root)
        rows, walk = self._arrays(root, upper, error), Walk.at_start(text, root.free)
        path = _Path(root, walk)
        while walk.state[arrays.NEXT] < len(text) and not self.tasks.is_cancelled:
            outcome = verify(walk, rows)
            assert outcome in (PAUSED, UNDECIDED) or walk.state[arrays.NEXT] == len(text)
            if outcome == UNDECIDED:
                line = text[walk.state[arrays.LAST] : walk.state[arrays.NEXT]].tobytes()
                self._check_plainly(path.cone(), line, lines_before + int(walk.state[arrays.LINE]))

    def _check_plainly(self, cone: FilteredCone, line: bytes, number: int) -> None:
        plain = copy.copy(self)  # Other threads go on using this tree's lines.
        plain.lines = Lines(io.BytesIO(_HEADER + line))
        plain.lines.number = number - 1
        plain.check_job(cone)

    def _fits(self, cone: FilteredCone) -> bool:
        """Whether the cone's values are in the range of the kernels."""
        norm = max((sum(map(abs, generator)) for generator in cone.generators), default=0)
        return 0 < norm * self.largest < MOST_VALUE

    @cached_property
    def _floats(self) -> np.ndarray:
        return np.ascontiguousarray(self.rows.T, np.float64)

    def filter_rows(self, cone: FilteredCone) -> FilteredCone:
        """The plain result, sooner: exact values are needed only where floats leave a doubt."""
        if len(cone.rows) > _FEW_ROWS and self._fits(cone):
            cone = self._enclose(cone)[0]
        return super().filter_rows(cone)

    def _enclose(self, cone: FilteredCone) -> tuple[FilteredCone, np.ndarray, np.ndarray]:
        """The cone without the rows that are surely decided, and the others' values and errors."""
        points, rows = np.array(_points(cone), np.float64), self._floats.take(cone.rows, axis=1)
        values, sizes = points @ rows, np.abs(points) @ np.abs(rows)
        # Whole numbers below 2^53 are exact. Otherwise both factors of a term have been rounded,
        # and then d operations, in any order. Twice that much covers the rounding of the bounds.
        errors = np.where(sizes < 2.0**52, 0, np.ceil(sizes * ((len(rows) + 4) * 2.0**-52)))
        can_be_right = (values > -errors).any(axis=0)
        wrong = self.weights[cone.rows[~can_be_right]].sum(axis=0)
        # A row that is zero throughout is wrong, so a row is surely right only if it is positive.
        keep = can_be_right & ((values < errors).any(axis=0) | (values <= errors).all(axis=0))
        smaller = FilteredCone(cone.generators, cone.free, cone.rows[keep], cone.errors + wrong)
        return smaller, values.compress(keep, axis=1), errors.compress(keep, axis=1)

    def _arrays(self, root: FilteredCone, values: np.ndarray, errors: np.ndarray) -> Rows:
        d, size = len(root.generators), len(root.rows)
        if len(rough := np.flatnonzero((errors > _PRECISION * np.abs(values)).any(axis=0))):
            some = self.rows[root.rows[rough]]
            exact = values_at(some, magnitude(some), _points(root)).T.astype(float)
            values[:, rough] = exact
            errors[:, rough] = np.where(abs(exact) < 2.0**53, 0, np.ceil(abs(exact) * 2.0**-51))
        rows = Rows.empty(size, d, self.weights.shape[1], len(self.rows))
        rows.numbers[:], rows.weights[:] = root.rows, self.weights[root.rows]
        rows.limits[:], rows.errors[-1] = self.limits, root.errors
        rows.totals[:] = root.errors + rows.weights.sum(axis=0, dtype=float)
        rows.totals[1:] += abs(rows.limits)
        rows.scales[:] = self._float_scales[root.rows]
        rows.precedes_opposite[:] = self._precedes_opposite[root.rows]
        rows.at_root[: len(values)] = values + errors
        rows.norms[-1] = np.abs(np.array(root.generators, np.float64)).sum(axis=1)
        return rows

    @cached_property
    def _float_scales(self) -> np.ndarray:
        return self.scales.astype(np.float64)

    @cached_property
    def _precedes_opposite(self) -> np.ndarray:
        return np.isin(np.arange(len(self.rows)), list(self.pairs))


def _points(cone: FilteredCone) -> list[list[int]]:
    """The generators, and then the opposites of those that take either sign."""
    return cone.generators + [[-x for x in g] for g in cone.generators[: cone.free]]


class _Path:
    """The cones of a walk in exact integers, rebuilt from its steps."""

    def __init__(self, root: FilteredCone, walk: Walk) -> None:
        self._walk = walk
        self._known = [(0, root)]  # For each depth, the first line of a cone, and that cone.

    def cone(self) -> FilteredCone:
        """The current cone."""
        known, steps = self._known, self._walk.steps[: self._walk.state[arrays.DEPTH]]
        del known[len(steps) + 1 :]
        while len(known) > 1 and known[-1][0] != steps[len(known) - 2, arrays.ENTERED]:
            known.pop()
        for *split, half, entered in steps[len(known) - 1 :].tolist():
            known.append((entered, _half(known[-1][1], split, half)))
        return known[-1][1]

    def unread(self) -> list[FilteredCone]:
        """The cones that still need lines when the walk has stopped. The next comes last."""
        current = self.cone()
        steps = self._walk.steps[: len(self._known) - 1].tolist()
        above = zip(self._known[:-1], steps, strict=True)
        later = [_half(cone, split, 1) for (_, cone), (*split, half, _) in above if not half]
        return [*later, current]


def _half(cone: FilteredCone, split: list[int], half: int) -> FilteredCone:
    if cone.free:
        return halves(cone)[half]
    p, a, q, b = split
    point = [a * x + b * y for x, y in zip(cone.generators[p], cone.generators[q], strict=True)]
    return replacing(cone, q if half else p, point)
