"""An engine, what it is given, and what it returns."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from importlib import import_module
from typing import Any, Protocol, TypeVar

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.numbers import quoted, whole_number
from maxagree.files import FilePath
from maxagree.limits import MAX_THREADS
from maxagree.numerics.compile_clock import load_clock
from maxagree.problems import DOB, Problem, behaves_as
from maxagree.problems.constraints import Constraint, names_outside
from maxagree.solvers.budget import Budget

T = TypeVar("T")

Resumable = Generator[float | None, None, T]
"""Work that pauses, by yielding, when `budget.turn_left` is used up, and in the end returns a T.

It may yield a new estimate of its whole cost. An infinite one says that it cannot finish, and it is
then resumed only to return what it has.
"""


def to_the_end(work: Resumable[T]) -> T:
    """Resume at every pause."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            return end.value


class ProofLines(Protocol):
    """Where the lines of a certificate go: the file itself, or one engine's draft of it."""

    path: Any

    def begin(self, kind: str) -> None: ...
    def line(self, tag: str, numbers: Any = ()) -> None: ...
    def raw(self, lines: bytes) -> None: ...
    def splice(self, members: Any) -> None: ...


@dataclass(frozen=True)
class Options:
    """The settings of one run. `dataclasses.replace` gives a changed copy."""

    margin: Margin = Margin.of(0)
    threads: int = 1
    seed: int = 0
    start: Any = None
    """A solution to start from, or None."""
    solver: str | None = None
    """The MILP solver that the user named."""
    proof: ProofLines | None = None
    """Where to write the certificate, if the user wants one."""
    checkpoint: FilePath | None = None
    saved: Any = None
    """That file as a `runtime.Checkpoint`, once it is open."""
    client: Any = None
    """A `dask.distributed.Client`, or None."""
    heuristics: bool = True
    """Without them a search must find every solution in its tree, which is a harder test of it."""
    slice: float | None = None
    """Milliseconds for every slice of a tree search. By default they grow with the work done."""
    save_interval: float | None = None
    """Seconds between two saves of the checkpoint. By default one, or more if saving is slow."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "threads", whole_number(self.threads, "threads", 1, MAX_THREADS))
        object.__setattr__(self, "seed", whole_number(self.seed, "seed", 0, 2**31 - 1))


def _unchanged(details: Mapping[str, Any], reduced: Any) -> Mapping[str, Any]:
    return details


@dataclass(frozen=True)
class Outcome:
    """An engine's answer. `solve` recounts the solution, but it has to trust the bound."""

    solution: Any
    """None if no feasible solution was found."""
    bound: int
    """Proved in exact or outward-rounded arithmetic. The problem's size is always safe, and -1
    says that nothing is feasible."""
    notes: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    solver_bound: int | None = None
    """A floating-point solver's bound on its own model, if there was one."""
    solver_optimal: bool = False
    method: str = ""
    """The name of the engine, which the race fills in."""
    pull_back_details: Callable[[Mapping[str, Any], Any], Mapping[str, Any]] = _unchanged
    """Given the details and the applied reductions, it restates those that name rows."""


Run = Resumable[Outcome]


def only_if_named(task: Any) -> float:
    """The cost of an engine that `auto` never enters in a race."""
    return math.inf


@dataclass(frozen=True)
class Engine:
    """A method for `solve`, and what it can do. `solve` reduces a problem to a class it `takes`."""

    name: str
    takes: type[Problem] | tuple[type[Problem], ...]
    run: Callable[[Any, Options, Budget], Outcome] | None = None
    """`run(problem, options, budget)` searches until it is done or `budget.should_stop()`."""
    summary: str = ""
    _: KW_ONLY
    module: str | None = None
    """In place of `run`, the package's engines name a module, which is imported only when needed.
    Its `start(task, options, budget)` gives a `Run`, which can take turns with others."""
    cost: Callable[[Any], float] = only_if_named
    """Roughly the milliseconds of counted work that a task needs. It may be infinite."""
    margins: bool = False
    """Whether it counts at `options.margin`. If not, it is never given a margin."""
    constraints: tuple[type[Constraint], ...] = ()
    """The constraints that it obeys. It is never given a problem with any other."""
    needs: type[Constraint] | None = None
    """A constraint without which it is never given a problem."""
    rays: bool = True
    """Whether a DOB may be made of rays."""
    exceptions: Callable[[Problem, Margin], str | None] | None = None
    """Names what it cannot do about a problem, although the fields above would allow it."""
    tree: bool = False
    """Whether it runs on the tree driver, and so has threads, clusters and checkpoints."""
    certificates: bool = False
    """Whether it writes one."""
    early_bound: tuple[type[Problem], ...] = ()
    """The classes on which its bound falls most at the start, however far off the proof is."""
    by_parts: bool = False
    """Whether its task is one connected part of a formula, and not the whole."""
    rivals: tuple[Engine, ...] = ()
    """Other searches of the same method, which enter every race that this one enters."""
    parameters: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Fields of `Options` to override, and keyword arguments for `start`."""

    def __post_init__(self) -> None:
        if self.module is None and not callable(self.run):
            raise InputError(f"engine {self.name}: run must be a function, not {quoted(self.run)}")

    def tuned(self, **parameters: Any) -> Engine:
        """The same engine with these `parameters`."""
        return replace(self, parameters={**self.parameters, **parameters})

    def overriding(self, options: Options) -> Options:
        """These options, with the fields that `parameters` set."""
        return replace(options, **{k: x for k, x in self.parameters.items() if hasattr(options, k)})

    def start(self, task: Any, options: Options, budget: Budget) -> Run:
        own = {name: x for name, x in self.parameters.items() if not hasattr(options, name)}
        with load_clock:
            module = import_module(str(self.module))
        options = replace(self.overriding(options), start=task.solution)
        return module.start(task, options, budget, **own)

    def takes_class(self, kind: type[Problem]) -> bool:
        takes = (self.takes,) if isinstance(self.takes, type) else self.takes
        return any(behaves_as(kind, base) for base in takes)

    def declines(self, problem: Problem, margin: Margin) -> str | None:
        """What this engine cannot do about the problem, whatever its class is reduced to."""
        if names := names_outside(problem.constraints, self.constraints):
            return f"a problem with {names}"
        if self.needs and not any(isinstance(c, self.needs) for c in problem.constraints):
            return f"a problem without {self.needs.__name__}"
        if margin and not self.margins:
            return f"{problem!r} with a margin"
        if isinstance(problem, DOB) and problem.of_rays and not self.rays:
            return repr(problem)
        return self.exceptions(problem, margin) if self.exceptions else None

    def unused_options(self, options: Options) -> list[str]:
        """A note for each thing that the user asked for and this engine cannot do."""
        asked = {
            "searches on one thread": options.threads > 1,
            "does not use the cluster": options.client is not None,
            "saves no checkpoint": options.checkpoint is not None,
        }
        return [] if self.tree else [f"method {self.name} {x}" for x in asked if asked[x]]
