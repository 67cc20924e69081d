"""Whether a `Gadget` is derived from its local rule and from nothing else, as its proof assumes.

The lists here name what a subclass may replace. Whatever else it replaces forfeits the proof.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from inspect import getattr_static, isfunction
from itertools import product
from types import CodeType, ModuleType
from typing import Any

from maxagree.problems import BooleanProblem, Formula, Parity, shipped_class
from maxagree.problems.meaning import overrides
from maxagree.reductions import NO_REPEATS, ClauseGadget, EdgeClauses, Gadget, Reduction, Term

_SETTINGS = ("source", "target", "guarantee", "auxiliaries", "reference", "threshold", "weights")
_OF_A_GADGET = {*_SETTINGS, "gadget", "roles", "carries", "carried", "__init__", "name"}
_OF_A_GADGET |= {"title", "citation", "idea", "construction", "proof"}
_OF_A_FORMULA = {"width", "holds", "name", "goal", "items", "verb", "random", "solution_text"}
_OF_A_FORMULA |= {"picture"}
_OF_ANY_CLASS = {"__module__", "__doc__", "__dict__", "__weakref__", "__annotations__", "__repr__"}
_OF_ANY_CLASS |= {"__abstractmethods__", "_abc_impl", "__firstlineno__", "__static_attributes__"}
_OF_ANY_CLASS |= {"__slotnames__"}  # Copying an object leaves this on its class.
_SHIPPED = (Gadget, ClauseGadget, EdgeClauses)
_UNREPEATABLE = {"random", "secrets", "time", "datetime", "os", "uuid"}


def obstacle_to_proof(reduction: Reduction) -> str:
    """Why the reduction is not derived from a local rule alone. It is empty if it is."""
    if not isinstance(reduction, Gadget) or not issubclass(reduction.source, BooleanProblem):
        return "it is no Gadget"
    if names := _replaced(reduction, _SHIPPED, _OF_A_GADGET):
        return f"it overrides `{names[0]}`"
    for name in _SETTINGS:
        if hasattr(type(getattr_static(reduction, name)), "__get__"):
            return f"`{name}` is a property, which could answer differently later"
    for kind in (reduction.source, reduction.target):
        if why := _why_no_sum_over_items(kind):
            return f"{kind.__name__} {why}"
    promise = reduction.guarantee
    if not promise.exact or promise.alpha is not None or isinstance(promise.offset, Term):
        return "a Term, `alpha` or `beta` need not add up over the items"
    if promise.dimension is not None and reduction.auxiliaries:
        return "with auxiliaries, the `dimension` depends on the number of items"
    if any(map(_is_unrepeatable, _reachable(reduction))):
        return "its rule can reach a source of chance or of the time"
    return ""


def is_own(reduction: Reduction) -> bool:
    """Whether the user wrote it. The package's own reductions are verified by its tests."""
    return not type(reduction).__module__.startswith("maxagree.")


def has_local_assumption(reduction: Reduction) -> bool:
    """Whether the floor's assumption is known to be a condition on each item alone."""
    assumes = reduction.guarantee.assumes
    local = (NO_REPEATS, *(shipped.guarantee.assumes for shipped in _SHIPPED))
    return not assumes or any(assumes is condition for condition in local)


def state_of(reduction: Reduction) -> list[str]:
    """All that the rule can remember between calls, as text."""
    return list(map(repr, _reachable(reduction)))


def _replaced(subject: Any, bases: tuple[type, ...], allowed: set[str]) -> list[str]:
    names = sorted(set(dir(bases[0])) - allowed - _OF_ANY_CLASS)
    return [name for name in names if all(overrides(subject, base, name) for base in bases)]


def _why_no_sum_over_items(kind: Any) -> str:
    if shipped_class(kind) is kind:
        return ""
    if not issubclass(kind, Formula):
        return "is not one of the package's problems, and no Formula"
    if names := _replaced(kind, (Formula, Parity), _OF_A_FORMULA):
        return f"overrides `{names[0]}`"
    try:  # A rule that reads the instance fails on an object without data.
        for truths in product((False, True), repeat=kind.width):
            object.__new__(kind).holds(*truths)
    except AttributeError:
        return "reads the instance in `holds`"
    return ""


def _reachable(reduction: Reduction) -> Iterator[Any]:
    """The attributes of the user's classes, and the values that their functions name or enclose."""
    waiting: list[Any] = [reduction, reduction.source, reduction.target]
    seen = set()
    while waiting:
        if id(value := waiting.pop()) in seen:
            continue
        seen.add(id(value))
        yield value
        if isfunction(value) and _is_the_users(value):
            names = sorted(_names(value.__code__) & value.__globals__.keys())
            waiting += [value.__globals__[name] for name in names]
            waiting += [cell.cell_contents for cell in value.__closure__ or ()]
            waiting += value.__defaults__ or ()
        elif isinstance(value, type) and _is_the_users(value):
            skipped = {*_OF_ANY_CLASS, "random"}
            waiting += [part for name, part in vars(value).items() if name not in skipped]
            waiting += value.__bases__
        elif isinstance(value, staticmethod | classmethod):
            waiting.append(value.__func__)
        elif value is reduction or (_is_the_users(type(value)) and not callable(value)):
            waiting += [type(value), *getattr(value, "__dict__", {}).values()]


def _names(code: CodeType) -> set[str]:
    inner = (_names(part) for part in code.co_consts if isinstance(part, CodeType))
    return set(code.co_names).union(*inner)


def _is_the_users(value: Any) -> bool:
    package = str(value.__module__).partition(".")[0]
    return package not in ("maxagree", "numpy") and package not in sys.stdlib_module_names


def _is_unrepeatable(value: Any) -> bool:
    """Whether this is a source of chance or of the time, or a function of one."""
    if isinstance(value, ModuleType):
        return value.__name__ in _UNREPEATABLE
    owner = getattr(value, "__self__", value)
    home = owner.__name__ if isinstance(owner, ModuleType) else type(owner).__module__
    return not _UNREPEATABLE.isdisjoint(home.split("."))
