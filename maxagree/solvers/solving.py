"""`solve`: reduce, search, pull back, recount."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache, partial
from os.path import realpath
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.numbers import quoted
from maxagree.files import FilePath, check_writable
from maxagree.problems import HalfspaceProblem, Problem, Result, known_class, shipped_class
from maxagree.problems.constraints import FeatureConstraint
from maxagree.problems.objective import is_feasible, plain_bound, sign
from maxagree.problems.predicting import in_column_order
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import ProofWriter
from maxagree.reductions import Reduced, Reduction
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Engine, Options, Outcome
from maxagree.solvers.enumeration import enumerable, enumerate_solutions
from maxagree.solvers.infeasibility import with_clash
from maxagree.solvers.own_models import has_model, solve_model, solve_own
from maxagree.solvers.processing.postsolve import postsolve
from maxagree.solvers.progress import Goal, Watch
from maxagree.solvers.registry import ENGINES
from maxagree.solvers.rounded_weights import needs_rounding, solve_rounded
from maxagree.solvers.routing import route, shipped_name
from maxagree.solvers.searching import search
from maxagree.solvers.simplest import simplest
from maxagree.solvers.starting import is_small, obstacle_for
from maxagree.solvers.ties import checked_tolerance, moved_note, thin_gap_notes, with_ties_restored
from maxagree.solvers.trusting import cross_check, users_own


def solve(
    problem: Problem,
    method: str | Engine = "auto",
    margin: Any = 0,
    time_limit: float | None = None,
    threads: int = 1,
    *,
    seed: int = 0,
    solver: str | None = None,
    certificate: FilePath | None = None,
    checkpoint: FilePath | None = None,
    client: Any = None,
    progress: Callable[..., Any] | None = None,
    start: Any = None,
    target: int | None = None,
    gap: int | None = None,
    tie_tolerance: float = 0,
    extra: Iterable[Reduction] = (),
) -> Result:
    """Find a solution with the greatest count, and prove that it is the greatest.

    The time limit and Ctrl-C end the search early, with the best solution and a sound bound.

    Args:
        problem: An instance of any of the problem classes.
        method: `auto`, which lets the methods race; the name of one, as `maxagree list methods`
            gives them; or an `Engine` of your own.
        margin: Count only points with at least this margin, which gives opt_mu.
        time_limit: In seconds, not counting the time in which code is compiled or loaded.
        threads: For the tree searches. On one thread, a finished call repeats its solution.
        seed: For the heuristics.
        solver: For `milp`: HiGHS, SCIP, or any solver that PuLP or cvxpy has.
        certificate: A file to write the proof of the bound to.
        checkpoint: A file to save the search in as it runs, and to resume from if it exists.
        client: A `dask.distributed.Client` whose workers share the search.
        progress: Called now and then with a `Progress`. It may raise `Stop` to end the search.
        start: A feasible solution, or a result, to begin from. The answer is at least as good.
        target: Stop once the count reaches this, or the bound shows that none can.
        gap: Stop once the bound is within this of the count.
        tie_tolerance: For halfspaces on data that was scaled in floats, such as 1e-9. To restore
            ties, each value may move by its rounding error and this share of its column's range.
            The result, its `problem` and its proof are then of the moved points.
        extra: Reductions of your own, which may lead the problem to an engine.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"solve takes a problem, such as BSH(X, y), not {quoted(problem)}")
    if (
        certificate is not None
        and checkpoint is not None
        and realpath(certificate) == realpath(checkpoint)
    ):
        raise InputError(f"{certificate}: the certificate and the checkpoint need a file each")
    if checkpoint is not None:
        check_writable(checkpoint, "checkpoint")
    if solver is not None and shipped_name(method) != "milp":
        raise InputError(f"solver {solver}: only method milp takes a solver")
    watch = Watch(problem, progress, Goal(target, gap))
    budget = Budget(time_limit, watch)
    options = Options(
        margin=problem.exact_margin(margin),
        threads=threads,
        seed=seed,
        solver=solver,
        checkpoint=checkpoint,
        client=client,
    )
    settings = {
        "method": method.name if isinstance(method, Engine) else method,
        "solver": solver,
        "seed": options.seed,
        "threads": options.threads,
        "time_limit": None if budget.time_limit == math.inf else budget.time_limit,
        **asdict(watch.goal),
        "start": start is not None,
    }
    with budget.catching_ctrl_c():
        solved = problem
        if checked_tolerance(tie_tolerance) and (checkpoint or _may_be_searched(problem, budget)):
            solved = with_ties_restored(problem, tie_tolerance)
        if start is not None:
            options = replace(options, start=_checked_start(solved, start, options.margin))
            watch.known = solved.count(options.start, options.margin)
        if watch.goal.reached(solved, watch.known, plain_bound(solved)):
            budget.stop()
        result = _run(solved, options, budget, method=method, extra=extra, certificate=certificate)
        result = with_clash(result, budget, _run)
        notes = [*problem._provenance.notes, *result.notes, *_broken_hard_clauses(result)]
        if result.status == "stopped" and (
            why := watch.goal.reached(solved, result.count, result.bound)
        ):
            notes.append(f"{why}, so the optimum is left unproved")
        if solved is not problem:
            settings["tie_tolerance"] = float(tie_tolerance)
            notes.append(moved_note(problem, result.solution, options.margin, tie_tolerance))
        if not options.margin:
            notes += thin_gap_notes(solved, result.solution, advise=not tie_tolerance)
    result = result._with(notes=tuple(notes), settings=settings)
    return watch.finish(with_unsaved(result, budget.unsaved))


def _may_be_searched(problem: Problem, budget: Budget) -> bool:
    """Ties matter only to an exact search, and restoring them would take the heuristic's time."""
    if not isinstance(problem, HalfspaceProblem) or problem.constraints:
        return True
    return _has_time_for_exact_work(problem, budget)


def _has_time_for_exact_work(problem: HalfspaceProblem, budget: Budget) -> bool:
    return is_small(problem.points.shape) or not obstacle_for(problem.points, budget)


def with_unsaved(result: Result, causes: Mapping[str, str]) -> Result:
    """The result with a note for each kind of file that could not be written."""
    if not causes:
        return result
    details = {**result.details, "unsaved": [*result.details.get("unsaved", ()), *causes]}
    return result._with(notes=(*result.notes, *causes.values()), details=details)


def _broken_hard_clauses(result: Result) -> list[str]:
    weight = result.problem._provenance.hard_weight
    if not weight or not result.wrong:
        return []
    broken = int((result.problem.weights[result.wrong] == weight).sum())
    clauses = "a hard clause is" if broken == 1 else f"{broken} hard clauses are"
    unavoidable = ", so no assignment satisfies them all" if result.status == "optimal" else ""
    return [f"{clauses} broken{unavoidable}"] if broken else []


def _checked_start(problem: Problem, start: Any, margin: Margin) -> Any:
    if isinstance(start, Result):
        if start.solution is None:
            raise InputError("start: this result has no solution")
        own, wanted = (getattr(each, "columns", ()) for each in (start.problem, problem))
        start = in_column_order(start.solution, own, wanted)
    try:
        problem.count(start, margin)
    except InputError as error:
        raise InputError(f"start: {error}") from None
    if not is_feasible(problem, start, margin):
        raise InputError("start: this solution is not feasible")
    return start


def _run(
    problem: Problem,
    options: Options,
    budget: Budget,
    *,
    method: str | Engine = "auto",
    extra: Iterable[Reduction] = (),
    certificate: FilePath | None = None,
) -> Result:
    if needs_rounding(problem):
        result = solve_rounded(problem, options, budget, partial(_run, method=method, extra=extra))
        cause = "no certificate was written: the weights have more digits than one can hold"
        return result if certificate is None else replace(result, notes=(*result.notes, cause))
    reduced = route(problem, method, options.margin, extra).apply(problem, options.margin)
    if certificate is None:
        return _solve(reduced, method, options, budget)
    if names := users_own(reduced, method):
        raise InputError(f"a certificate cannot vouch for {names[0]}, which is your own")
    with ProofWriter(certificate, Statement.of(reduced.source, options.margin)) as proof:
        result = _solve(reduced, method, replace(options, proof=proof), budget)
        return _certified(result, proof, budget)


def _solve(reduced: Reduced, method: str | Engine, options: Options, budget: Budget) -> Result:
    problem = reduced.source

    def in_source(bound: Any, solution: Any = None) -> Any:
        """For a count of items, -1 says that there is no solution."""
        is_none = bound is None or (reduced.target.has_items() and -math.inf < bound < 0)
        return None if is_none else reduced.source_bound(bound, solution)

    @lru_cache(maxsize=1)  # A search reports after every job, and mostly the same numbers.
    def translate(count: int, bound: int) -> tuple[int, int]:
        count, bound = (in_source(value) for value in (count, bound))
        return -1 if count is None else count, -1 if bound is None else bound

    scope = budget.child(translate=translate)
    in_target = replace(options, margin=reduced.margin, start=None)
    if options.start is not None:
        with suppress(InputError):  # A reduction need not map solutions forward.
            in_target = replace(in_target, start=reduced.push_forward(options.start))
    outcome = _search(reduced.target, method, in_target, scope)

    solution = None if outcome.solution is None else reduced.pull_back(outcome.solution)
    bound = in_source(outcome.bound, outcome.solution)
    if options.start is not None:  # Not every engine can make use of a start.
        known = [each for each in (solution, options.start) if each is not None]
        solution = max(known, key=lambda each: sign(problem) * problem.count(each, options.margin))
    if (
        solution is not None
        and isinstance(problem, HalfspaceProblem)
        and shipped_class(problem)
        and _has_time_for_exact_work(problem, budget.grace())
    ):
        if any(isinstance(each, FeatureConstraint) for each in problem.constraints):
            solution, caveats = simplest(problem, solution, bound, options, budget)
            outcome = replace(outcome, notes=(*outcome.notes, *caveats))
        elif not options.margin:
            solution = postsolve(problem, solution, budget)
    engine = method if isinstance(method, Engine) else ENGINES.get(method)
    notes = [*outcome.notes, *(engine.unused_options(options) if engine else ())]
    if names := users_own(reduced, method):
        cross_check(reduced, outcome.solution, solution, bound, " or ".join(names))
        notes.append(f"the bound rests on {' and '.join(names)}")
    return Result(
        problem,
        solution,
        bound if bound is None or abs(bound) == math.inf else int(bound),
        method=outcome.method,
        margin=options.margin,
        route=(type(problem).__name__, *(type(step.target).__name__ for step in reduced.steps)),
        seconds=budget.elapsed(),
        solver_bound=in_source(outcome.solver_bound, outcome.solution),
        solver_optimal=outcome.solver_optimal,
        interrupted=budget.interrupted,
        notes=tuple(notes),
        details=dict(outcome.pull_back_details(outcome.details, reduced)),
    )


def _search(
    problem: Problem,
    method: str | Engine,
    options: Options,
    budget: Budget,
) -> Outcome:
    if shipped_class(problem) is None and enumerable(problem):
        name = shipped_name(method)
        if name == "milp" and has_model(problem):
            return solve_model(problem, budget)
        if name == "auto":
            return solve_own(problem, options, budget)
        if name == "brute":
            return enumerate_solutions(problem, options, budget)
    if not isinstance(method, Engine) or method.run is None:
        known_class(problem, "solved")
        return search(problem, method, options, budget)
    if task := method.declines(problem, options.margin):
        raise InputError(f"method {quoted(method.name)} does not solve {task}")
    outcome = method.run(problem, options, budget)
    if not isinstance(outcome, Outcome):
        raise InputError(f"engine {method.name} must return an Outcome, not {quoted(outcome)}")
    return replace(outcome, method=method.name)


def _certified(result: Result, proof: ProofWriter, budget: Budget) -> Result:
    if result.count == proof.statement.plain_bound:
        proof.begin("plain")
    if proof.kind is not None:
        proof.finish(result.bound)
    if proof.failure is not None:
        budget.unsaved["certificate"] = f"no certificate was written: {proof.failure}"
    if proof.kind is not None or proof.failure is not None:
        return result
    cause = "the search was stopped" if budget.cut_short else f"method {result.method} has none"
    return replace(result, notes=(*result.notes, f"no certificate was written: {cause}"))
