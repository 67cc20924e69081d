"""The reductions that come with the package, and the ways through them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.problems import Problem, means, problem_class
from maxagree.reductions.base import Chain, Reduction, check_parts
from maxagree.reductions.centring import CapToBall
from maxagree.reductions.cuts import EdgeClauses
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

    `extra` adds reductions of your own to those that come with the package.

    >>> chain("bsh", "dhem")
    Lift() >> Normalise() >> Reflect()
    """
    source, target = problem_class(source), problem_class(target)
    chains = reachable(source, extra)
    for way in chains:
        if means(way.target, target):
            return way
    others = ", ".join(way.target.__name__ for way in chains[1:]) or "no other problem"
    raise InputError(
        f"no chain leads from {source.__name__} to {target.__name__}; "
        f"{source.__name__} reduces to {others}"
    )


def reachable(source: type[Problem], extra: Iterable[Reduction] = ()) -> tuple[Chain, ...]:
    """A shortest chain to each class that has one, the nearest first: so the first is empty."""
    extra = tuple(extra.reductions if isinstance(extra, Reduction) else extra)
    for reduction in extra:
        check_parts(reduction)
    return _breadth_first(source, extra) if extra else _shipped_chains(source)


def _breadth_first(source: type[Problem], extra: tuple[Reduction, ...] = ()) -> tuple[Chain, ...]:
    # This is written out because `solve` comes through here, and networkx is slow to import.
    chains = [Chain(source=source)]
    for way in chains:
        for reduction in (*extra, *REDUCTIONS):
            is_new = not any(means(known.target, reduction.target) for known in chains)
            if is_new and means(way.target, reduction.source):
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


def named(name: str, *, extra: Iterable[Reduction] = ()) -> Reduction:
    """The single reduction with this name, in any letter case."""
    known = {part.name: part for whole in (*REDUCTIONS, *extra) for part in whole.reductions}
    for spelled, reduction in known.items():
        if spelled.lower() == str(name).lower():
            return reduction
    raise InputError(f"{quoted(name)} is not one of the reductions {', '.join(known)}")
