"""The MILP solvers behind one interface, and what each library really means by "optimal"."""

from __future__ import annotations

import inspect
import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

from maxagree.errors import InputError, require
from maxagree.exact.numbers import quoted
from maxagree.formulations import Formulation
from maxagree.formulations.libraries import found_values


class Request(NamedTuple):
    model: Formulation
    remaining: Callable[[], float]
    threads: int
    seed: int
    on_values: Callable[[Mapping[str, float]], None] | None
    """It is called with each better solution during the run, by the solvers that report them."""
    on_bound: Callable[[float], None]


class Answer(NamedTuple):
    values: Mapping[str, float]
    """This is empty if there is no solution."""
    optimal: bool = False
    bound: float = math.inf
    failure: str = ""
    infeasible: bool = False


class Solver(NamedTuple):
    name: str
    solve: Callable[[Request], Answer]
    takes_cones: bool = False


def find_solver(name: str | None, conic: bool) -> Solver:
    """HiGHS, SCIP, `pulp:NAME` or `cvxpy:NAME`. Any other name is looked up in PuLP, then cvxpy."""
    if name is None:
        name = "SCIP" if conic and find_spec("pyscipopt") else "HiGHS"
    library, _, wanted = str(name).upper().rpartition(":")
    if (library, wanted) == ("", "HIGHS"):
        return Solver("HiGHS", _highs)
    if (library, wanted) == ("", "SCIP"):
        require("pyscipopt", "scip")
        return Solver("SCIP", _scip, takes_cones=True)

    if library in ("", "PULP"):
        import pulp

        aliases = {"CBC": ("PULP_CBC_CMD", "COIN_CMD"), "SCIP": ("SCIP_PY",)}.get(wanted, (wanted,))
        for known in pulp.listSolvers():
            if known.upper() in aliases and pulp.getSolver(known, msg=False).available():
                return Solver(f"pulp:{known}", partial(_through_pulp, known))
    from cvxpy.reductions.solvers.defines import INSTALLED_MI_SOLVERS, MI_SOCP_SOLVERS

    if library in ("", "CVXPY") and wanted in INSTALLED_MI_SOLVERS:
        return Solver(f"cvxpy:{wanted}", partial(_through_cvxpy, wanted), wanted in MI_SOCP_SOLVERS)
    import pulp

    names = ["HiGHS", *(["SCIP"] if find_spec("pyscipopt") else [])]
    names += [f"pulp:{known}" for known in pulp.listSolvers(onlyAvailable=True)]
    names += [f"cvxpy:{known}" for known in INSTALLED_MI_SOLVERS]
    raise InputError(f"solver {quoted(name)} is no installed MILP solver; use {', '.join(names)}")


def load_solver(name: str | None) -> None:
    """Import what this solver needs, so that the clock can start afterwards."""
    import highspy  # noqa: F401

    find_solver(name, conic=True)


def _highs(request: Request) -> Answer:
    import highspy

    highs, names = request.model.to_highs(), request.model.variables
    highspy.Highs.resetGlobalScheduler(True)  # Otherwise a process has one `threads` for ever.
    highs.setOptionValue("threads", request.threads)
    highs.setOptionValue("random_seed", request.seed)
    highs.setOptionValue("time_limit", request.remaining())

    def improved(event: Any) -> None:
        if request.on_values is not None:
            request.on_values(dict(zip(names, event.data_out.mip_solution, strict=True)))

    def polled(event: Any) -> None:
        request.on_bound(event.data_out.mip_dual_bound)
        event.interrupt(not request.remaining())

    highs.cbMipImprovingSolution += improved
    highs.cbMipInterrupt += polled
    highs.run()
    status, values = highs.getModelStatus(), found_values(highs, request.model._program)
    if status.name in ("kOptimal", "kTimeLimit", "kInterrupt"):
        bound = highs.getInfo().mip_dual_bound if values else math.inf
        return Answer(values, status.name == "kOptimal", bound)
    if status.name == "kInfeasible":
        return Answer({}, infeasible=True)
    return Answer(values, failure=f"HiGHS gave up: {highs.modelStatusToString(status)}")


def _scip(request: Request) -> Answer:
    scip = request.model.to_scip()
    scip.setParam("limits/time", min(request.remaining(), 1e20))
    scip.setParam("randomization/randomseedshift", request.seed)
    try:
        scip.optimizeNogil()
    except Exception as error:  # pyscipopt has no class of its own for numerical trouble.
        return Answer({}, failure=f"SCIP gave up: {error}")
    status, values = scip.getStatus(), found_values(scip, request.model._program)
    if status in ("optimal", "timelimit", "userinterrupt"):
        return Answer(values, status == "optimal", scip.getDualbound() if values else math.inf)
    if status == "infeasible":
        return Answer({}, infeasible=True)
    return Answer(values, failure=f"SCIP gave up: {status}")


def _through_pulp(name: str, request: Request) -> Answer:
    import pulp

    model, seconds = _converted(request.model.to_pulp, request)
    accepted = inspect.signature(type(pulp.getSolver(name, msg=False))).parameters
    limit = seconds if math.isfinite(seconds) else None
    if limit is not None and name.upper().endswith("GLPK_CMD"):  # It takes whole seconds only.
        seconds = limit = min(max(math.floor(limit), 1), 10**6)
    options = {
        "timeLimit": limit,
        "gapRel": 0.0,
        "threads": request.threads if request.threads > 1 else None,
    }
    options = {key: value for key, value in options.items() if key in accepted}
    began = time.monotonic()
    try:
        stats = model.solve(pulp.getSolver(name, msg=False, **options))
    except pulp.PulpSolverError as error:
        return Answer({}, failure=_failure(name, error, request))
    if hasattr(stats, "has_solution"):  # PuLP 4.
        optimal, infeasible = stats.status.name == "Optimal", stats.status.name == "Infeasible"
    else:  # PuLP 3's `status` says "Optimal" for any solution at all.
        optimal = model.sol_status == 1  # Its LpSolutionOptimal, which PuLP 4 does not have.
        infeasible = model.status == -1  # Its LpStatusInfeasible.
    return _answer(name, model, optimal, infeasible, began + seconds, request)


def _through_cvxpy(name: str, request: Request) -> Answer:
    import cvxpy

    model, seconds = _converted(request.model.to_cvxpy, request)
    began = time.monotonic()
    try:
        model.solve(solver=name, **_cvxpy_options(name, min(seconds, 1e6)))
    except cvxpy.SolverError as error:
        return Answer({}, failure=_failure(name, error, request))
    # The objective is bounded, so a model that is infeasible or unbounded is infeasible.
    infeasible = model.status in (cvxpy.INFEASIBLE, cvxpy.settings.INFEASIBLE_OR_UNBOUNDED)
    return _answer(name, model, model.status == cvxpy.OPTIMAL, infeasible, began + seconds, request)


def _cvxpy_options(name: str, seconds: float) -> dict[str, Any]:
    """A time limit and no gap, which every solver spells in its own way."""
    spellings: dict[str, dict[str, Any]] = {
        "HIGHS": {"time_limit": seconds, "mip_rel_gap": 0.0},
        "SCIP": {"scip_params": {"limits/time": seconds}},
        "SCIPY": {"scipy_options": {"time_limit": seconds, "mip_rel_gap": 0.0}},
        "GUROBI": {"TimeLimit": seconds, "MIPGap": 0.0},
        "CPLEX": {"cplex_params": {"timelimit": seconds, "mip.tolerances.mipgap": 0.0}},
        "COPT": {"TimeLimit": seconds, "RelGap": 0.0},
        "MOSEK": {
            "mosek_params": {"MSK_DPAR_MIO_MAX_TIME": seconds, "MSK_DPAR_MIO_TOL_REL_GAP": 0.0}
        },
    }
    return spellings.get(name, {})


def _converted(convert: Callable[[], Any], request: Request) -> tuple[Any, float]:
    """A library's model and its solver's time limit: the library will convert it once more."""
    began = time.monotonic()
    model = convert()
    spent = time.monotonic() - began
    return model, max(request.remaining() - spent, request.remaining() / 2, 0.01)


def _answer(
    name: str, model: Any, optimal: bool, infeasible: bool, limit: float, request: Request
) -> Answer:
    """Whatever the library says, a run that reached its limit is not taken as finished."""
    in_time = time.monotonic() < limit and request.remaining() > 0
    if infeasible and in_time:
        return Answer({}, infeasible=True)
    values = found_values(model, request.model._program)
    failure = f"{name} gave up without a solution" if in_time and not values else ""
    return Answer(values, optimal and in_time, failure=failure)


def _failure(name: str, error: Exception, request: Request) -> str:
    """Some libraries raise an error at a time limit or Ctrl-C. That is no failure."""
    return f"{name} gave up: {' '.join(str(error).split())}" if request.remaining() > 0.5 else ""
