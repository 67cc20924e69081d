"""The data and solutions of a user's own problem, as JSON that reads back equal and runs no code.

JSON's own values stand for themselves. Anything else is an object with one key, its type.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, fields, is_dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted, to_fraction
from maxagree.limits import MAX_FILE_BYTES
from maxagree.problems import Assignment, Ball, Halfspace, Problem, problem_class
from maxagree.problems.problem import USERS_CLASSES

_GRAPHS = ("Graph", "DiGraph", "MultiGraph", "MultiDiGraph")
_BUILDERS: dict[str, Callable[[Any], Any]] = {
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "dict": dict,
    "range": lambda ends: range(*ends),
    "float": float,
    "Fraction": to_fraction,
    "ndarray": lambda parts: _array(*parts),
    "Assignment": lambda parts: Assignment(*parts),
    "Ball": lambda parts: Ball(*parts),
    "Halfspace": lambda parts: Halfspace(*parts),
}


def problem_data(problem: Problem) -> dict[str, Any]:
    """Every attribute of the instance, by name."""
    data = {}
    for name, value in problem._data().items():
        try:
            data[name] = encode(value)
        except InputError as error:
            raise InputError(f"{type(problem).__name__}.{name}: {error}") from None
    if not data:
        raise InputError(f"a {type(problem).__name__} cannot be saved: it has no attributes")
    return data


def problem_of(name: str, data: dict[str, Any]) -> Problem:
    """The instance of the user's class of this name. Its `__init__` is not run again."""
    if name not in USERS_CLASSES:
        with suppress(InputError):  # This defines the textbook's classes and decision versions.
            problem_class(name)
    if name not in USERS_CLASSES:
        raise InputError(
            f"the problem {quoted(name)} is not one of the package's: first import the file that "
            "defines it, or name that file with --load"
        )
    kind = USERS_CLASSES[name]
    declared: list[str] = [field.name for field in fields(kind)] if is_dataclass(kind) else []
    if missing := [key for key in declared if key not in data]:
        raise InputError(f"the key {missing[0]!r} is missing from 'data'")
    problem = object.__new__(kind)
    problem._set(**{key: decode(value) for key, value in data.items()})
    return problem


def encode(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    kind = type(value)
    if value is None or kind in (bool, int, str):
        return value
    if kind is list:
        return list(map(encode, value))
    if isinstance(value, Problem) and USERS_CLASSES.get(value.name) is kind:
        return {"Problem": [value.name, problem_data(value)]}
    return {kind.__name__: encode(_parts(value))}


def _parts(value: Any) -> Any:
    kind = type(value)
    if kind in (tuple, set, frozenset):
        return list(value)
    if kind in (float, Fraction):
        return str(value)
    if kind is dict:
        return list(map(list, value.items()))
    if kind is range:
        return [value.start, value.stop, value.step]
    if kind is np.ndarray:
        return [value.ravel().tolist(), value.dtype.str, list(value.shape)]
    if kind in (Assignment, Ball, Halfspace):
        return list(astuple(value))
    if kind.__name__ in _GRAPHS and kind.__module__.startswith("networkx."):
        edges = value.edges(keys=True, data=True) if value.is_multigraph() else value.edges.data()
        return [list(value.nodes.data()), list(edges), value.graph]
    raise InputError(
        f"a {kind.__name__} cannot be saved; use numbers, text, lists, tuples, sets, "
        "dictionaries, arrays and networkx graphs"
    )


def decode(data: Any) -> Any:
    if isinstance(data, list):
        return list(map(decode, data))
    if not isinstance(data, dict):
        return float(data) if isinstance(data, Decimal) else data
    try:
        ((name, parts),) = data.items()
        if name == "Problem":
            return problem_of(*parts)
        return _graph(name, *decode(parts)) if name in _GRAPHS else _BUILDERS[name](decode(parts))
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, OverflowError):
        raise InputError(f"{quoted(data)} is not a value that maxagree wrote") from None


def _array(values: list[Any], kind: str, shape: list[int]) -> np.ndarray:
    if np.dtype(kind).itemsize * len(values) > MAX_FILE_BYTES:  # A type of text has any size.
        raise InputError(f"an array is larger than the limit of {MAX_FILE_BYTES} bytes")
    return np.array(values, dtype=kind).reshape(shape)


def _graph(name: str, nodes: list[Any], edges: list[Any], attributes: dict[Any, Any]) -> Any:
    import networkx as nx

    graph = getattr(nx, name)()
    graph.graph.update(attributes)
    graph.add_nodes_from(nodes)
    graph.add_edges_from(edges)
    return graph
