"""From a problem that the engines take to an outcome: a primal heuristic, and then the race."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.problems import HalfspaceProblem, MaxE2Sat, Problem
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Engine, Options, Outcome, only_if_named, to_the_end
from maxagree.solvers.old_checkpoints import open_any_version
from maxagree.solvers.race import SHORTEST_TURN, race
from maxagree.solvers.registry import ENGINES, HEURISTICS
from maxagree.solvers.starting import with_a_primal_heuristic
from maxagree.solvers.task import Task


def search(
    problem: Problem,
    method: str | Engine,
    options: Options,
    budget: Budget,
    cutoff: int = -1,
) -> Outcome:
    """Run `auto` or one of the package's engines. The outcome names the one that ended the race.

    Only solutions that count more than `cutoff` are sought, and the bound is never below it.
    """
    engines = _entrants(problem, method, options)
    if method != "auto":
        options = engines[0].overriding(options)
    task = Task(problem, options.margin, budget)
    task.count = cutoff
    task.offer(options.start)
    if options.checkpoint is not None and any(engine.tree for engine in engines):
        trees = [each for each in _able(problem, options, list(ENGINES.values())) if each.tree]
        writers = [_joined([each])[0] for each in _with_rivals(trees, problem, options)]
        saved = open_any_version(options.checkpoint, task, options, writers)
        options = replace(options, saved=saved)

    def run(scope: Budget) -> Outcome:
        task.budget = scope
        scope.begin_turn(math.inf)  # The caller may itself be taking turns in another race.
        return to_the_end(race(task, _joined(engines), options, scope))

    if isinstance(problem, HalfspaceProblem) and options.heuristics:
        outcome = with_a_primal_heuristic(task, run, method == "auto", options.seed, budget)
    else:
        outcome = run(budget.child())
    if options.saved:
        options.saved.save(budget.unsaved)
    return outcome


def _entrants(problem: Problem, method: str | Engine, options: Options) -> list[Engine]:
    """The named engine or, for `auto`, every one that takes the problem and states a cost."""
    if method != "auto":
        engine = ENGINES[method] if isinstance(method, str) else method
        if task := engine.declines(problem, options.margin):
            raise InputError(f"method {quoted(engine.name)} does not solve {task}")
        return _with_rivals([engine], problem, options)
    able = [
        engine
        for engine in _able(problem, options, [*ENGINES.values(), *HEURISTICS])
        if engine.cost is not only_if_named
    ]
    if not any(engine in ENGINES.values() for engine in able):
        raise InputError(f"no method solves {problem!r} with these constraints at this margin")
    suited = [
        engine
        for engine in able
        if (engine.certificates or not options.proof)
        and (engine.tree or options.checkpoint is None)
    ]
    return _with_rivals(suited or able, problem, options)


def _with_rivals(engines: list[Engine], problem: Problem, options: Options) -> list[Engine]:
    """Each engine and then its rivals, but for those that have entered under their own names."""
    entrants = []
    for one in engines:
        others = {other.module for other in engines if other is not one}
        rivals = [rival for rival in one.rivals if rival.module not in others]
        entrants += [one, *_able(problem, options, rivals)]
    return entrants


def _able(problem: Problem, options: Options, engines: Sequence[Engine]) -> list[Engine]:
    """Constraints bind only some parts of a formula, so there each part asks for itself."""
    return [
        engine
        for engine in engines
        if engine.takes_class(type(problem))
        and (engine.by_parts or not engine.declines(problem, options.margin))
    ]


def _joined(engines: list[Engine]) -> list[Engine]:
    """The engines for the parts of a formula enter the race on the whole of it together."""
    whole = [engine for engine in engines if not engine.by_parts]
    if of_parts := [engine for engine in engines if engine.by_parts]:
        together = Engine("parts", MaxE2Sat, module="maxagree.solvers.by_parts", cost=_one_turn)
        whole.append(together.tuned(engines=of_parts))
    return whole


def _one_turn(task: Task) -> float:
    return SHORTEST_TURN
