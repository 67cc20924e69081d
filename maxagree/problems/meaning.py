"""Whether a subclass still means what its base class means.

Engines, models, reductions and proof checkers read a problem's data, and never call its
`satisfied`. Given a subclass that counts differently, they would solve another problem and call
the answer optimal. So each of them asks here first, where one might expect `isinstance`.
"""

from functools import cache
from inspect import get_annotations, getattr_static
from typing import Any

# These only name, show or make instances and solutions. To override anything else may change
# which solution is best. Of Python's special methods, only the three below can do that.
_HARMLESS = {
    "name",
    "goal",
    "items",
    "verb",
    "margins",
    "profit",
    "is_strict",
    "cut",
    "objective_at",
    "objective_name",
    "objective_sense",
    "formulate",
    "picture",
    "solution_text",
    "instance_text",
    "random",
    "solutions",
    "_repr_html_",
    "_abc_impl",
}
_SPECIAL = {"__len__", "__getattr__", "__getattribute__"}


def behaves_as(subject: Any, base: type) -> bool:
    """Whether a problem, or a problem class, is a `base` whose meaning has not been changed."""
    kind = subject if isinstance(subject, type) else type(subject)
    return issubclass(kind, base) and not overridden(subject, base)


def overrides(subject: Any, base: type, name: str) -> bool:
    """Whether an object, or a class, has an attribute of this name in place of the base's."""
    return getattr_static(subject, name, None) is not getattr_static(base, name, None)


def overridden(subject: Any, base: type) -> list[str]:
    """The attributes through which a problem, or a problem class, may differ from `base`."""
    if isinstance(subject, type):
        return _overridden_by_class(subject, base)
    own = [name for name in vars(subject) if callable(getattr(base, name, None))]
    return overridden(type(subject), base) + own


@cache
def _overridden_by_class(kind: type, base: type) -> list[str]:
    # A base without a name, such as `Problem`, leaves the meaning to its subclasses.
    if kind is base or not hasattr(base, "name"):
        return []
    return [
        name
        for name in sorted((attribute_names(base) | _SPECIAL) - _HARMLESS)
        if (name in _SPECIAL or not name.startswith("__")) and overrides(kind, base, name)
    ]


@cache
def attribute_names(kind: type) -> frozenset[str]:
    """The names of a class's methods and attributes, and of the data that it declares."""
    return frozenset(dir(kind)).union(*map(get_annotations, kind.__mro__))
