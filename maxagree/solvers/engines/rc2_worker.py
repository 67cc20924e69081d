"""RC2's side of the second process. It imports little, so that the process starts quickly."""

from array import array
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from maxagree.solvers.runtime.child import Link

_REPORT_INTERVAL = 0.03
"""Seconds between two messages."""
_SMALL = 1000
"""The most clauses for which it pays to minimise and exhaust each core."""


def solve(link: Link, table: bytes) -> None:
    """Solve the int64 triples (literal, literal, weight).

    Keeps sending the cost proved so far with None, and at last the least cost with the true
    variables of an assignment that has it.
    """
    proved = [0]
    # In the main thread, python-sat would take over Ctrl-C.
    answer = ThreadPoolExecutor(1).submit(_compute, table, proved)
    while not wait([answer], _REPORT_INTERVAL).done:
        link.send((proved[0], None))
    link.send(answer.result())


def _formula(table: bytes) -> Any:
    from pysat.formula import WCNF

    numbers = array("q", table)
    merged: Counter[frozenset[int]] = Counter()
    for a, b, weight in zip(numbers[::3], numbers[1::3], numbers[2::3], strict=True):
        if a != -b:
            merged[frozenset((a, b))] += weight
    formula = WCNF()
    for clause, weight in merged.items():
        formula.append(sorted(clause), weight=weight)
    return formula


def _compute(table: bytes, proved: list[int]) -> tuple[int, list[int]]:
    from pysat.examples.rc2 import RC2, RC2Stratified

    formula = _formula(table)
    solver: Any = RC2Stratified if len(set(formula.wght)) > 2 else RC2

    class Reporting(solver):
        def process_core(self) -> None:
            super().process_core()
            proved[0] = self.cost

    small = len(formula.soft) <= _SMALL
    with Reporting(formula, adapt=small, exhaust=small, minz=small) as rc2:
        _let_other_threads_run(rc2.oracle)
        model = rc2.compute()
        return rc2.cost, [literal for literal in model if literal > 0]


def _let_other_threads_run(oracle: Any) -> None:
    """Make every call of the SAT solver interruptible, as only such a call releases the GIL."""
    limited = oracle.solve_limited

    def solve_limited(assumptions: Sequence[int] = (), **ignored: Any) -> bool | None:
        return limited(assumptions, expect_interrupt=True)

    def solve(assumptions: Sequence[int] = ()) -> bool | None:
        oracle.conf_budget(-1)  # An earlier call may have left a limit behind.
        return solve_limited(assumptions)

    oracle.solve, oracle.solve_limited = solve, solve_limited
