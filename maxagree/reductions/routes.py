"""The reductions that come with the package, and the ways through them."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.hooks import hook
from maxagree.problems import Decision, Problem, behaves_as, problem_class
from maxagree.problems.decision import DecisionVersion
from maxagree.reductions.base import Chain, Reduction, check_parts
from maxagree.reductions.best_gadgets import GADGETS
from maxagree.reductions.centring import CapToBall
from maxagree.reductions.cuts import EdgeClauses
from maxagree.reductions.deciding import optimising
from maxagree.reductions.lifting import Lift
from maxagree.reductions.nine_points import ClauseGadget
from maxagree.reductions.normalising import Normalise
from maxagree.reductions.projecting import Project
from maxagree.reductions.qubo import RootVertex
from maxagree.reductions.reflecting import Reflect
from maxagree.reductions.relaxing import RelaxMargin
from maxagree.reductions.standardising import Standardise

REDUCTIONS: tuple[Reduction, ...] = (
    RootVertex(),
    EdgeClauses(),
    ClauseGadget(),
    Standardise(),
    Lift(),
    Normalise(),
    Reflect(),
    CapToBall(),
    RelaxMargin(),
    Project(),
)

Kind = type[Problem] | str


def chain(source: Kind, target: Kind, *, extra: Iterable[Reduction] = ()) -> Chain:
    """The shortest chain between two problem classes, or their names.

    `extra` adds reductions of your own to those that come with the package. The textbook's and the
    gadgets from parity equations are used only where no other way leads.

    >>> chain("bsh", "dhem")
    Lift() >> Normalise() >> Reflect()
    """
    source, target = problem_class(source), problem_class(target)
    extra = _checked(extra)
    for is_wider in (False, True):
        chains = (
            _breadth_first(source, extra, _for_teaching()) if is_wider else reachable(source, extra)
        )
        for way in chains:
            if behaves_as(way.target, target):
                return way
    others = ", ".join(way.target.__name__ for way in chains[1:]) or "no other problem"
    raise InputError(
        f"no chain leads from {source.__name__} to {target.__name__}; "
        f"{source.__name__} reduces to {others}"
    )


def reachable(source: type[Problem], extra: Iterable[Reduction] = ()) -> tuple[Chain, ...]:
    """A shortest chain to each class that has one, the nearest first: so the first is empty."""
    extra = _checked(extra)
    return _breadth_first(source, extra) if extra else _shipped_chains(source)


def _checked(extra: Iterable[Reduction]) -> tuple[Reduction, ...]:
    extra = tuple(extra.reductions if isinstance(extra, Reduction) else extra)
    for reduction in extra:
        check_parts(reduction)
    return extra


def _for_teaching() -> tuple[Reduction, ...]:
    """Reductions that `solve` never takes by itself, since they make an instance harder."""
    # From a formula or a cut the usual chains lead on, so the first two gadgets are enough.
    return (*GADGETS[:2], *hook("textbook").REDUCTIONS)


def _breadth_first(
    source: type[Problem], first: tuple[Reduction, ...] = (), last: tuple[Reduction, ...] = ()
) -> tuple[Chain, ...]:
    # This is written out because `solve` comes through here, and networkx is slow to import.
    chains = [Chain(source=source)]
    for way in chains:
        dropping_k = [optimising(way.target)] if issubclass(way.target, DecisionVersion) else []
        for reduction in (*first, *dropping_k, *REDUCTIONS, *last):
            is_new = not any(behaves_as(known.target, reduction.target) for known in chains)
            if is_new and behaves_as(way.target, reduction.source):
                with suppress(InputError):  # A threshold cannot pass through inequalities.
                    chains.append(way >> reduction)
    return tuple(chains)


_shipped_chains = cache(_breadth_first)


def graph(*, extra: Iterable[Reduction] = ()) -> Any:
    """A networkx MultiDiGraph: the nodes are problem classes, and each edge has a `reduction`."""
    import networkx as nx

    network = nx.MultiDiGraph()
    for reduction in (*REDUCTIONS, *extra):
        network.add_edge(reduction.source, reduction.target, reduction.name, reduction=reduction)
    return network


def paths(source: Kind, target: Kind, *, extra: Iterable[Reduction] = ()) -> list[Chain]:
    """Every chain between two problems that uses no reduction twice, shortest first.

    >>> paths("dhem", "dob")[:2]
    [CapToBall(), CapToBall() >> RelaxMargin()]
    """
    source, target = problem_class(source), problem_class(target)
    network = graph(extra=extra)
    network.add_node(source)
    chains = [Chain(source=source)]
    for start in chains:
        for _, _, reduction in network.out_edges(start.target, data="reduction"):
            if reduction not in start.reductions:
                chains.append(start >> reduction)
    return [found for found in chains if found.target is target]


def named(
    name: str, *, extra: Iterable[Reduction] = (), source: type[Problem] | None = None
) -> Reduction:
    """The single reduction with this name, in any letter case.

    A user's class may have the name of one in the textbook. The `source` then says which is meant.
    """
    own = [part for whole in extra for part in whole.reductions]
    known = [*reversed(own), *REDUCTIONS, *GADGETS]
    if not any(reduction.name.lower() == str(name).lower() for reduction in known):
        known += hook("textbook").REDUCTIONS
    for reduction in known:
        if reduction.name.lower() == str(name).lower():
            return reduction
    if str(name).startswith("Optimise"):
        if source is None or f"{name}Decision" != f"Optimise{source.__name__}":
            source = Decision.of(problem_class(name.removeprefix("Optimise")))
        return optimising(source)
    names = ", ".join(reduction.name for reduction in known)
    raise InputError(f"{quoted(name)} is not one of the reductions {names}")
