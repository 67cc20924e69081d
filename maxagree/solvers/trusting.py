"""A user's own reductions and engines, which `solve` has to take on trust."""

from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.problems.objective import is_feasible, sign
from maxagree.reductions import REDUCTIONS, Reduced
from maxagree.solvers.engine import Engine


def users_own(reduced: Reduced, method: str | Engine) -> list[str]:
    """The reductions and the engine that do not come with the package, and are taken on trust."""
    names = [
        f"the reduction {s.reduction.name}" for s in reduced.steps if s.reduction not in REDUCTIONS
    ]
    if isinstance(method, Engine) and method.run is not None:
        names.append(f"the engine {method.name}")
    return names


def cross_check(reduced: Reduced, found: Any, solution: Any, bound: Any, blamed: str) -> None:
    """Catch what little can be seen of a fault in the user's own code from one answer."""
    if solution is None or found is None:
        return
    problem, margin = reduced.source, reduced.source_margin
    if not is_feasible(problem, solution, margin):
        raise InputError(f"{blamed} is wrong: the solution {quoted(solution)} is not feasible")
    value = problem.count(solution, margin)
    promised = reduced.source_bound(reduced.target.count(found, reduced.margin), found)
    if bound is None or sign(problem) * (value - bound) > 0:
        raise InputError(f"{blamed} is wrong: a solution has the value {value}, past {bound}")
    if sign(problem) * (promised - value) > 0:
        raise InputError(f"{blamed} is wrong: the way back gives {value}, and not {promised}")
