"""The problem classes that come with the package, and finding a class by its name."""

from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.problems.balls import DOB
from maxagree.problems.base import USERS_CLASSES, Problem
from maxagree.problems.boolean import MaxE2Sat
from maxagree.problems.graphs import MaxCut
from maxagree.problems.halfspaces import BSH, BSHH, BSHem, DHem
from maxagree.problems.meaning import means, overridden
from maxagree.problems.qubo import QUBO

# The classes by the names that files and the command line use.
PROBLEMS: dict[str, type[Problem]] = {
    kind.name: kind for kind in (BSH, BSHH, BSHem, DHem, DOB, MaxE2Sat, MaxCut, QUBO)
}


def problem_class(given: Any) -> type[Problem]:
    """A problem class, or the one that has this name in any letter case."""
    if isinstance(given, type) and issubclass(given, Problem):
        return given
    for name, kind in (*PROBLEMS.items(), *USERS_CLASSES.items()):
        if str(given).casefold() in (name.casefold(), kind.__name__.casefold()):
            return kind
    raise InputError(f"there is no problem {quoted(given)}; there are {', '.join(PROBLEMS)}")


def shipped_class(problem: Problem | type[Problem]) -> type[Problem] | None:
    """The package's class whose meaning this problem has, if there is one."""
    kind = problem if isinstance(problem, type) else type(problem)
    shipped = (base for base in kind.__mro__ if base in PROBLEMS.values())
    return next((base for base in shipped if means(problem, base)), None)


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
