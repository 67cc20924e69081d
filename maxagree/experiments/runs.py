"""One run of a benchmark: a method and a seed on an instance, here or in another process."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maxagree.errors import InputError, MissingExtra
from maxagree.exact.margin import Margin
from maxagree.exact.numbers import quoted
from maxagree.files import check_writable
from maxagree.formats.documents import result_to_dict, solution_to_dict
from maxagree.formats.instance_documents import problem_to_dict
from maxagree.formats.json_objects import Document
from maxagree.margins.request import Request, standardised
from maxagree.margins.scheme import Scheme
from maxagree.problems import Problem, shipped_class
from maxagree.problems.progress import Progress
from maxagree.proofs.statement import Statement
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Engine
from maxagree.solvers.registry import ENGINES
from maxagree.solvers.solving import solve
from maxagree.stopping import Poll

_PEERS = ("milp", "rc2")
_SHORT = 0.25
"""A run of fewer seconds is made twice: first calls into numba and numpy cost some 30 ms more."""


@dataclass(frozen=True)
class Method:
    """A contestant: `auto`, an engine, `milp:SOLVER` or `approximate:MARGIN`."""

    name: str
    engine: str | Engine
    solver: str | None = None
    margin: Margin = Margin.of(0)

    @property
    def is_scheme(self) -> bool:
        """Whether this is the paper's margin algorithm."""
        return self.engine == "approximate"

    @staticmethod
    def of(given: str | Engine, margin: Any) -> Method:
        """Refuse a misspelt method now, and not after hours of other runs."""
        if isinstance(given, Engine):
            return Method(given.name, given, margin=Margin.of(margin))
        name = str(given).strip()
        engine, colon, detail = name.partition(":")
        if engine == "approximate":
            if not (mu := Margin.of(detail or margin)):
                raise InputError("method approximate needs a margin, as in approximate:0.1")
            return Method(name, engine, margin=mu)
        if engine not in ("auto", *ENGINES) or (colon and engine != "milp"):
            known = ", ".join(["auto", *ENGINES, "milp:SOLVER", "approximate:MARGIN"])
            raise InputError(f"method {quoted(name)} is unknown; use {known}")
        if colon:
            from maxagree.solvers.engines.milp.backends import find_solver

            find_solver(detail, conic=False)
        # The column of another's solver holds only what that solver has found.
        unaided = ENGINES[engine].tuned(heuristics=False) if engine in _PEERS else engine
        return Method(name, unaided, detail or None, Margin.of(margin))


@dataclass(frozen=True, eq=False)
class Run:
    instance: str
    problem: Problem
    method: Method
    seed: int
    time_limit: float | None
    threads: int
    standardize: bool

    def file_name(self, fingerprint: str) -> str:
        """It changes with the data and with every setting, so no stale answer is ever reused."""
        settings = self.method.name, str(self.method.margin), self.time_limit, self.threads
        everything = self.instance, fingerprint, settings, self.standardize
        digest = hashlib.sha256(repr(everything).encode()).hexdigest()
        return f"{file_stem(self.instance)}-{file_stem(self.method.name)}-{self.seed}-{digest[:12]}"

    def measure(self, poll: Poll) -> Document:
        """What `solve --json` prints, with a `trace` of seconds, objectives and bounds."""
        first = self._once(poll)
        seconds = first.get("seconds", _SHORT)
        fits_twice = self.time_limit is None or 2 * seconds < self.time_limit
        is_short = seconds < _SHORT and fits_twice and not first["interrupted"]
        return self._once(poll) if is_short else first

    def _once(self, poll: Poll) -> Document:
        changes: list[Progress] = []

        def watch(now: Progress) -> None:
            poll()
            if not changes or (changes[-1].count, changes[-1].bound) != (now.count, now.bound):
                changes.append(now)

        try:
            document = self._approximate(watch) if self.method.is_scheme else self._solve(watch)
        except (InputError, MissingExtra) as error:
            return failure("declined", str(error))
        except Exception as error:  # One fault must not cost the rest of a night's runs.
            return failure("failed", f"{type(error).__name__}: {error}")
        trace = [(now.seconds, *map(self._objective, (now.count, now.bound))) for now in changes]
        return document | {"input": self.instance, "trace": trace}

    def _objective(self, count: int | None) -> float | None:
        return None if count is None or count == -1 else float(self.problem.objective_at(count))

    def _approximate(self, progress: Callable[[Progress], None]) -> Document:
        request = Request(self.problem, self.method.margin, None, "auto", self.standardize)
        budget = Budget(self.time_limit)
        with budget.catching_ctrl_c():
            return result_to_dict(Scheme(request, budget, progress).run().result())

    def _solve(self, progress: Callable[[Progress], None]) -> Document:
        method, budget = self.method, Budget(self.time_limit)
        # Without a margin, standardising changes no count.
        is_moved = self.standardize and method.margin
        moved = standardised(self.problem) if is_moved else None
        result = solve(
            moved.target if moved else self.problem,
            method.engine,
            method.margin,
            budget.remaining() if moved else self.time_limit,
            self.threads,
            seed=self.seed,
            solver=method.solver,
            progress=progress,
        )
        document = result_to_dict(result)
        if moved and result.solution is not None:  # `predict` takes rows in the user's own units.
            document["solution"] = solution_to_dict(moved.pull_back(result.solution))
            document["settings"]["standardize"] = True
        return document


def failure(status: str, cause: str) -> Document:
    return {"status": status, "notes": [cause]}


def fingerprint(problem: Problem) -> str:
    if shipped_class(problem):
        return Statement.of(problem, Margin.of(0)).fingerprint
    return hashlib.sha256(json.dumps(problem_to_dict(problem)).encode()).hexdigest()


def file_stem(name: str) -> str:
    return re.sub(r"\W+", "_", name, flags=re.ASCII)[-60:]


def folder_at(path: Any) -> Path:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: a batch needs a folder here: {error.strerror}") from None
    check_writable(Path(path, "results"))
    return Path(path)
