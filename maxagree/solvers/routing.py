"""From a problem and a method to the chain of reductions that leads to an engine."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.numbers import quoted
from maxagree.problems import DOB, DHem, MaxE2Sat, Problem, behaves_as, shipped_class
from maxagree.problems.registry import why_unknown
from maxagree.reductions import Chain, Reduction
from maxagree.reductions.routes import reachable
from maxagree.solvers.engine import Engine
from maxagree.solvers.enumeration import enumerable
from maxagree.solvers.own_models import has_model
from maxagree.solvers.registry import ENGINES

SEARCHED = (DHem, DOB, MaxE2Sat)
"""The classes that `auto` has searches for. Every other problem is reduced to the nearest."""


def route(
    problem: Problem, method: str | Engine, margin: Margin, extra: Iterable[Reduction] = ()
) -> Chain:
    """The reductions to apply before this method runs."""
    extra = (extra,) if isinstance(extra, Reduction) else tuple(extra)
    if (found := _route(problem, method, margin, extra)) is not None:
        return found
    usable = [
        name
        for name in ("auto", *sorted(ENGINES))
        if _route(problem, name, margin, extra) is not None
    ]
    kind = type(problem).__name__
    if not usable and not isinstance(method, Engine):
        raise InputError(
            f"no method solves a {kind}: {why_unknown(problem)}; define its `solutions`, "
            "or give solve a reduction from it in `extra`"
        )
    engine = ENGINES.get(method) if isinstance(method, str) else method
    if not isinstance(engine, Engine):
        raise InputError(f"method {quoted(method)} is unknown; use {', '.join(usable)}")
    task = engine.declines(problem, margin) or repr(problem)
    advice = f"; use {', '.join(usable)}" if usable else ""
    raise InputError(f"method {quoted(engine.name)} does not solve {task}{advice}")


def shipped_name(method: str | Engine) -> str | None:
    """The name of one of the package's methods, even if it is tuned. None for a user's engine."""
    if not isinstance(method, Engine):
        return method
    return method.name if method.run is None else None


def _route(
    problem: Problem, method: str | Engine, margin: Margin, extra: Sequence[Reduction]
) -> Chain | None:
    chains = reachable(type(problem), extra)
    name = shipped_name(method)
    is_own_method = name == "brute" or (name == "milp" and has_model(problem))
    if is_own_method and shipped_class(problem) is None and enumerable(problem):
        return chains[0]
    if margin:
        chains = tuple(way for way in chains if way.guarantee.margins == "kept")
    usual = next((way for way in chains if any(behaves_as(way.target, k) for k in SEARCHED)), None)
    if method == "auto":
        return _route(problem, "brute", margin, extra) if usual is None else usual
    engine = ENGINES.get(method) if isinstance(method, str) else method
    if not isinstance(engine, Engine) or engine.declines(problem, margin):
        return None
    if isinstance(method, str) and not extra:
        # A longer chain, as from a formula to the cone search, is exact but hopelessly slow.
        chains = chains[:1] if usual is None else (chains[0], usual)
    return next((way for way in chains if engine.takes_class(way.target)), None)
