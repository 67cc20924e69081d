"""The search as the tree driver sees it. A job is a range of subsets, or a node within one."""

from __future__ import annotations

from collections.abc import Sequence
from math import comb
from typing import Any

import numpy as np

from maxagree.proofs.stream import line
from maxagree.solvers.engines.cones.constrained.columns import subset_at
from maxagree.solvers.engines.contingency.columns import Columns, most_cells
from maxagree.solvers.engines.contingency.labellings import Cells
from maxagree.solvers.engines.contingency.lagrangian import Lagrangian, choose_duals
from maxagree.solvers.engines.contingency.scanning import WORK_PER_MILLISECOND, Tables, scan
from maxagree.solvers.engines.contingency.subset_searches import IntegerSubsets, RealSubsets
from maxagree.solvers.engines.integer.table import Table
from maxagree.solvers.runtime import NOTHING, Found, Job, SliceResult
from maxagree.stopping import Poll

_RANGE, _WITHIN = 0, 1

_MOST_SUBSETS = 2**62  # The kernel counts in machine integers, and no slice comes near this.
_SUBSET_MS = 10  # What is left of a subset's search after this goes to the driver as jobs.
_HANDOVER_MS = 0.3
_HEURISTIC_MS, _SUBSETS_PER_HEURISTIC_MS = 30, 50_000_000
_NEIGHBOURS = 100_000  # The heuristic replaces as many columns as give at most this many subsets.


class ContingencySearch:
    """Its nodes are subsets, and its witnesses those of the search that settles them."""

    checkpoint_key = "contingency tables"

    def __init__(
        self, table: Table, subsets: IntegerSubsets | RealSubsets, seed: int, poll: Poll
    ) -> None:
        self._table, self._subsets, self._seed = table, subsets, seed
        self._total = comb(table.dimension, table.max_features)
        self._columns = Columns.of(table.points, table.inequalities, poll)
        self._cells = most_cells(np.diff(self._columns.starts), table.max_features)
        self.lagrangian = Lagrangian.of(table, self._columns, [1] + [0] * (len(table.caps) - 1))
        errors = table.lost + table.costs.min(axis=2).sum(axis=0)
        self.ceiling = table.total - int(errors[0]) if (errors <= table.caps).all() else -1
        """The bound of the table of all columns together."""

    def identity(self) -> list[Any]:
        return [*self._subsets.search.identity(), self._columns.order]

    def roots(self) -> list[Job]:
        return [Job((_RANGE, 0, self._total), self.ceiling)]

    def work(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> SliceResult:
        if job.node[0] == _WITHIN:
            return self._within(job._replace(node=job.node[1:]), best, effort, proving)
        _, first, end = job.node
        first, step = self._scan([], first, end, int(best[0]), effort, proving)
        # Two halves leave something for another thread.
        middle = (first + end) // 2
        halves = [(a, b) for a, b in ((middle, end), (first, middle)) if a < b]
        count = max(int(best[0]), step.found.count)
        return step._replace(
            open=step.open + [Job((_RANGE, *half), self.ceiling) for half in halves],
            proof=step.proof + line("scanned", [count, len(halves)]),
        )

    def improve(self, round: int, incumbent: Found) -> Found:
        """A scan that soon ends finds the best subset sooner than any heuristic."""
        effort = min(_HEURISTIC_MS, self._total // _SUBSETS_PER_HEURISTIC_MS)
        return self.exchange(incumbent, round, effort)

    def exchange(self, best: Found, round: int, effort: float) -> Found:
        """Large-neighbourhood search: keep some of the columns, and try all choices of the rest."""
        rng = np.random.default_rng([self._seed, round])
        size, features = self._table.max_features, self._table.dimension
        most = max(k for k in range(1, size + 1) if k == 1 or comb(features, k) <= _NEIGHBOURS)
        varying = 1
        while effort > 0 and best.count < self.ceiling:
            kept = rng.permutation(self._columns_of(best, rng))[varying:].tolist()
            _, step = self._scan(kept, 0, comb(features, varying), best.count, effort, False)
            effort -= step.spent or 0
            is_better = step.found.count > best.count
            best, varying = (step.found, 1) if is_better else (best, 1 + varying % most)
        return best

    def set_duals(self, incumbent: Found) -> None:
        """Choose those of the caps, for subsets like the incumbent's. This comes before any job."""
        good = self._columns_of(incumbent, np.random.default_rng(self._seed))
        duals = choose_duals(self._table, self._columns, good)
        self.lagrangian = Lagrangian.of(self._table, self._columns, duals)

    def _columns_of(self, found: Found, rng: np.random.Generator) -> list[int]:
        """The columns that a solution uses, filled up with random ones."""
        solution = self._subsets.solution_of(found) if found.witness else None
        used = [at for at, j in enumerate(self._columns.order) if solution and solution.w[j]]
        return self._filled(used + rng.permutation(self._table.dimension).tolist())

    def _filled(self, columns: Sequence[int]) -> list[int]:
        return list(dict.fromkeys(columns))[: self._table.max_features]

    def _scan(
        self, kept: list[int], first: int, end: int, count: int, effort: float, proving: bool
    ) -> tuple[int, SliceResult]:
        """Go through a range of the subsets with the `kept` columns. Returns where it ended."""
        table, lagrangian = self._table, self.lagrangian
        varying = table.max_features - len(kept)
        tables = Tables.of(
            lagrangian.nets, lagrangian.has_complement, table.max_features, self._cells
        )
        cells = Cells.of(lagrangian.costs, self._cells)
        left_open: list[Job] = []
        found, nodes, proof, spent = NOTHING, 0, [], 0.0
        while first < end and count < self.ceiling and (not spent or spent < effort):
            subset = np.array([*subset_at(first, varying, table.dimension), *kept])
            closed, passed, work = scan(
                self._columns,
                lagrangian.nets,
                lagrangian.costs,
                lagrangian.limits(table, count),
                tables,
                cells,
                subset,
                varying,
                min(end - first, _MOST_SUBSETS),
                int((effort - spent) * WORK_PER_MILLISECOND),
            )
            first, nodes = first + closed, nodes + closed
            spent += _HANDOVER_MS + work / WORK_PER_MILLISECOND
            if not passed:
                continue
            positions = self._filled([*subset.tolist(), *range(table.max_features)])
            features = sorted(self._columns.order[positions].tolist())
            for root in self._subsets.roots(features):
                step = self._within(root, np.array([count]), _SUBSET_MS, proving)
                spent += step.spent or 0
                if step.found.count > count:
                    break
            if step.found.count > count:
                # Against the better count the bounds mostly close this subset, so it comes again.
                found, count = step.found, step.found.count
            else:
                first, nodes = first + 1, nodes + 1
                left_open += step.open
                proof += [line("subset", features), step.proof]
        first = first if count < self.ceiling else end
        return first, SliceResult(left_open, found, nodes, b"".join(proof), spent)

    def _within(self, job: Job, best: np.ndarray, effort: float, proving: bool) -> SliceResult:
        step = self._subsets.search.work(job, best, effort, proving)
        jobs = [left._replace(node=(_WITHIN, *left.node)) for left in step.open]
        return step._replace(open=jobs, nodes=0)
