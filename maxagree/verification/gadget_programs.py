"""The linear program for the best gadget, after Trevisan, Sorkin, Sudan and Williamson (2000).

Its variables are a weight for each candidate item, the offset b and the scale k. Each solution s
of the target gives a row: count(s) <= b + k if the source's item holds when s is mapped back, and
count(s) <= b if not. The rows of the forward map's images are equations. With b + k <= 1, the
greatest k has the least b / k. HiGHS finds the optimal basis, which is then solved exactly.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any

import flint
import highspy
import numpy as np
from scipy.sparse import csr_array

from maxagree.errors import InputError
from maxagree.exact.numbers import over_one_denominator

Images = tuple[int, ...]
"""The rows that are equations: the images of some or all of the source's assignments."""
MOST_CASES = 5000
_DIGITS = 9  # Optima that agree this far are taken for equal. The exact dual would expose an error.
_FIRST = 2  # The row of the first solution.
_AT_ONCE = 512  # rows. The first of them must include every image.
_FREE = highspy.kHighsInf


class GadgetProgram:
    """`right[s, j]` says whether solution s gets candidate j right, and `holds[s]` is as above."""

    def __init__(self, right: np.ndarray, holds: np.ndarray) -> None:
        solutions, self._items = right.shape
        # The first two rows are b + k <= 1, and one that later holds k in place.
        self._matrix = np.zeros((_FIRST + solutions, self._items + 2), dtype=np.int8)
        self._matrix[:_FIRST, -2:] = [[1, 1], [0, 1]]
        self._matrix[_FIRST:, :-2], self._matrix[_FIRST:, -2] = right, -1
        self._matrix[_FIRST:, -1] -= holds
        self._limits: dict[int, Any] = {0: 1}
        self._equations: Images = ()
        self._rows: list[int] = []
        self._highs, width = highspy.Highs(), self._items + 2
        self._highs.setOptionValue("output_flag", False)
        self._highs.addVars(width, np.zeros(width), np.full(width, _FREE))
        self._highs.changeColCost(width - 1, -1)
        self._add(range(min(len(self._matrix), _FIRST + _AT_ONCE)))
        self._highs.changeRowBounds(0, -_FREE, 1)
        self._highs.changeRowBounds(1, -_FREE, _FREE)

    def search(
        self, starts: Iterable[Images], branches: Callable[[Images], Sequence[Images]]
    ) -> tuple[Images, list[Images]]:
        """The best forward map, by branch and bound, and partial maps that cover all the others."""

        def node(images: Images) -> tuple[float, int, Images]:
            return -round(self._solve(images), _DIGITS), -len(images), images

        heap = sorted(map(node, starts))
        while children := branches(heap[0][-1]):
            if len(heap) > 2 * MOST_CASES:
                raise InputError("the auxiliaries have too many meanings: ask for fewer")
            heapq.heappop(heap)
            for child in children:
                heapq.heappush(heap, node(child))
        return heap[0][-1], [images for *_, images in heap]

    def scale(self, images: Images) -> Fraction:
        """The greatest k."""
        self._solve(images)
        return self._vertex()[-1]

    def dual(self, images: Images, scale: Fraction) -> dict[int, Fraction]:
        """Multipliers of the rows whose sum shows that k is at most `scale`, checked exactly."""
        self._solve(images)
        rows, columns = self._basis()
        costs = [int(column == self._items + 1) for column in columns]
        multipliers = _solved(self._matrix[np.ix_(rows, columns)].T, costs)
        dual = {row - _FIRST: y for row, y in zip(rows, multipliers, strict=True) if y}
        whole, one = over_one_denominator(multipliers)
        sums = np.array(whole, dtype=object) @ self._matrix[rows]
        signs_fit = all(y > 0 or row in images for row, y in dual.items())
        total = dual.pop(-_FIRST, 0)
        if not (signs_fit and min(sums) >= 0 and sums[-1] >= one and total <= scale):
            raise ArithmeticError("the gadget's program was not solved exactly: please report this")
        return dual

    def lightest(self, images: Images, scale: Fraction) -> list[Fraction]:
        """The weights, b and k of the gadget with this scale and the least total weight.

        This changes the program, so it comes last.
        """
        self._limits[1] = scale
        self._highs.changeRowBounds(1, float(scale), float(scale))
        for item in range(self._items):
            self._highs.changeColCost(item, 1)
        self._solve(images)
        return self._vertex()

    def _solve(self, images: Images) -> float:
        for row in set(self._equations) ^ set(images):
            self._highs.changeRowBounds(_FIRST + row, 0 if row in images else -_FREE, 0)
        self._equations = images
        while True:  # Of very many rows, only those that turn out to be broken are added.
            self._highs.run()
            values = np.array(self._highs.getSolution().col_value)
            excess = self._matrix[:, values > 0] @ values[values > 0]
            excess[self._rows] = 0
            broken = np.flatnonzero(excess > 10**-_DIGITS)
            if not len(broken):
                return values[-1]
            self._add(broken[np.argsort(-excess[broken])][:: 1 + len(broken) // _AT_ONCE].tolist())

    def _add(self, rows: Sequence[int]) -> None:
        sparse, count = csr_array(self._matrix[rows].astype(float)), len(rows)
        entries = sparse.nnz, sparse.indptr, sparse.indices, sparse.data
        self._highs.addRows(count, np.full(count, -_FREE), np.zeros(count), *entries)
        self._rows += rows

    def _basis(self) -> tuple[list[int], list[int]]:
        """The rows that are tight, and as many variables that may be positive."""
        basis, basic = self._highs.getBasis(), highspy.HighsBasisStatus.kBasic
        rows = [
            i for i, status in zip(self._rows, basis.row_status, strict=True) if status != basic
        ]
        return rows, [j for j, status in enumerate(basis.col_status) if status == basic]

    def _vertex(self) -> list[Fraction]:
        rows, columns = self._basis()
        limits = [self._limits.get(row, 0) for row in rows]
        values = _solved(self._matrix[np.ix_(rows, columns)], limits)
        known = dict(zip(columns, values, strict=True))
        return [known.get(j, Fraction(0)) for j in range(self._items + 2)]


def _solved(matrix: np.ndarray, sides: Sequence[Any]) -> list[Fraction]:
    column = flint.fmpq_mat([[flint.fmpq(*side.as_integer_ratio())] for side in sides])
    solution = flint.fmpq_mat(matrix.tolist()).solve(column)
    return [Fraction(int(entry.p), int(entry.q)) for entry in solution.entries()]
