"""The problem classes that come with the package, and finding a class by its name."""

from collections.abc import Iterable
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.hooks import hook
from maxagree.problems.balls import DOB
from maxagree.problems.boolean import MaxE2Sat
from maxagree.problems.decision import Decision
from maxagree.problems.graphs import MaxCut
from maxagree.problems.halfspaces import BSH, BSHH, BSHem, DHem
from maxagree.problems.meaning import behaves_as, overridden
from maxagree.problems.problem import USERS_CLASSES, Problem
from maxagree.problems.qubo import QUBO

# The classes by the names that files and the command line use.
PROBLEMS: dict[str, type[Problem]] = {
    kind.name: kind for kind in (BSH, BSHH, BSHem, DHem, DOB, MaxE2Sat, MaxCut, QUBO)
}


def problem_class(given: Any) -> type[Problem]:
    """A problem class, or the one that has this name in any letter case."""
    if isinstance(given, type) and issubclass(given, Problem):
        return given
    # A user's own Clique comes before the textbook's.
    others = sorted(
        USERS_CLASSES.values(), key=lambda kind: kind.__module__.startswith("maxagree.")
    )
    kind = _named(str(given), [*PROBLEMS.values(), *others])
    if kind := kind or _named(str(given), hook("textbook").PROBLEMS):
        return kind
    if str(given).endswith("-decision"):
        return Decision.of(problem_class(given.removesuffix("-decision")))
    raise InputError(f"there is no problem {quoted(given)}; there are {', '.join(PROBLEMS)}")


def _named(name: str, kinds: Iterable[type[Problem]]) -> type[Problem] | None:
    spellings = ((kind, (kind.name.casefold(), kind.__name__.casefold())) for kind in kinds)
    return next((kind for kind, names in spellings if name.casefold() in names), None)


def shipped_class(problem: Problem | type[Problem]) -> type[Problem] | None:
    """The package's class whose meaning this problem has, if there is one."""
    kind = problem if isinstance(problem, type) else type(problem)
    shipped = (base for base in kind.__mro__ if base in PROBLEMS.values())
    return next((base for base in shipped if behaves_as(problem, base)), None)


def known_class(problem: Problem, task: str) -> type[Problem]:
    """`shipped_class`, for a task that needs one. The error says that it `cannot be {task}`."""
    if (kind := shipped_class(problem)) is None:
        raise InputError(f"a {type(problem).__name__} cannot be {task}: {why_unknown(problem)}")
    return kind


def why_unknown(problem: Problem) -> str:
    for base in PROBLEMS.values():
        if isinstance(problem, base):
            names = ", ".join(f"`{name}`" for name in overridden(problem, base))
            return f"it overrides {names} of {base.__name__}, so it may mean another problem"
    return "it is not one of the package's problems"
