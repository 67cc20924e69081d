"""The graph or set system in the data of a user's problem, for a picture and in words."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Set
from numbers import Real
from typing import Any

from maxagree.display.boolean import literal_text
from maxagree.display.canvas import distinct_labels, label
from maxagree.lessons.listings import MOST_ENTRIES, Choices, in_order
from maxagree.problems import Problem
from maxagree.problems.decision import DecisionVersion


def _fields(problem: Problem) -> dict[str, Any]:
    if isinstance(problem, DecisionVersion):
        return _fields(problem.problem) | {"k": problem.k}
    return {name.lstrip("_"): value for name, value in problem._data().items()}


def _is_collection(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str)


def _edges(name: str, value: Any) -> list[tuple[Any, ...]] | None:
    """The edges, if the field is a graph of networkx, lists of neighbours, or a list of pairs."""
    if hasattr(value, "edges"):
        return list(value.edges())
    if not _is_collection(value) or re.search("set|clause", name):
        return None
    if isinstance(value, Mapping) and re.search("adj|neighb|graph", name):
        arcs = [(u, v) for u in value for v in value[u]]
        return [(u, v) for k, (u, v) in enumerate(arcs) if (v, u) not in arcs[:k]]
    sizes = {len(member) if _is_collection(member) else 0 for member in value}
    is_named = re.search("edge|arc|pair|link|conflict|^e$", name, re.IGNORECASE)
    has_weights = sizes == {3} and not any(isinstance(x, Set) for x in value)
    return list(map(tuple, value)) if is_named and (sizes <= {2} or has_weights) else None


def _sets(name: str, value: Any) -> dict[Any, Any] | None:
    """The sets by their names or indices, if the field is a family of sets or of clauses."""
    if not _is_collection(value) or not len(value):
        return None
    family = dict(value if isinstance(value, Mapping) else enumerate(value))
    is_named = re.search("set|clause|famil|triple|edge", name)
    fits = (isinstance(x, Set) or (is_named and _is_collection(x)) for x in family.values())
    return family if all(fits) else None


def _are_clauses(name: str, family: dict[Any, Any]) -> bool:
    return "clause" in name and all(isinstance(x, int) and x for c in family.values() for x in c)


def plain(value: Any) -> str:
    """A value without Python's own notation."""
    if isinstance(value, Set):
        return f"{{{', '.join(map(plain, in_order(value)))}}}"
    if isinstance(value, Mapping):
        return ", ".join(f"{plain(key)}: {plain(one)}" for key, one in value.items())
    if _is_collection(value):
        return f"({', '.join(map(plain, value))})"
    return str(value).lower() if isinstance(value, bool) else str(value)


def data_text(problem: Problem) -> str:
    """Such as `n = 3; edges 1–2, 2–3`."""
    texts = []
    for name, value in _fields(problem).items():
        if (edges := _edges(name, value)) is not None:
            pairs = (f"{plain(u)}–{plain(v)}{f' {plain(w)}' if w else ''}" for u, v, *w in edges)
            texts.append(f"edges {', '.join(pairs)}" if edges else "no edges")
        elif (family := _sets(name, value)) and _are_clauses(name, family):
            texts.append(f"{name} {', '.join(plain(list(map(literal_text, c))) for c in value)}")
        elif _is_collection(value) and not isinstance(value, Set | Mapping):
            texts.append(f"{name} {', '.join(map(plain, value))}")
        else:
            texts.append(f"{name} = {plain(value)}")
    return "; ".join(label(text, 400) for text in texts) or label(repr(problem), 300)


def numbers_text(problem: Problem) -> str:
    """The data that no picture shows, such as a bound k."""
    fields = _fields(problem).items()
    return ", ".join(f"{name} = {x}" for name, x in fields if isinstance(x, Real) and name != "n")


def shape(problem: Problem, choices: Choices) -> tuple[dict[str, Any] | None, list[str]]:
    """What the script draws, and a name for each entry of a solution.

    Each vertex, edge, set or element has the index of the entry that stands for it, or None.
    """
    fields, drawing = _fields(problem), None
    prefix = {"assignment": "x", "sequence": "place "}.get(choices.kind)
    names = [f"{prefix}{key + 1}" if prefix else plain(key) for key in choices.keys]
    for name, value in fields.items():
        if (edges := _edges(name, value)) is not None:
            drawing = drawing or _graph(edges, getattr(value, "nodes", None), fields, choices)
        elif family := _sets(name, value):
            drawing = drawing or _set_system(name, family, problem, choices)
        elif isinstance(value, list | tuple) and _are_indices(choices, value):
            names = [f"{text}: {plain(one)}" for text, one in zip(names, value, strict=True)]
    parts = [x for group in (drawing or {}).values() if isinstance(group, list) for x in group]
    for part in parts:
        if part["entry"] is not None and choices.kind != "assignment":
            names[part["entry"]] = part["name"]
    return drawing if len(parts) <= 10 * MOST_ENTRIES else None, distinct_labels(names, 24)


def _are_indices(choices: Choices, things: Collection[Any]) -> bool:
    return choices.kind == "subset" and choices.keys == list(range(len(things)))


def _named(things: list[Any], entries: Mapping[Any, int]) -> list[dict[str, Any]]:
    names = distinct_labels(list(map(plain, things)), 12)
    return [{"name": x, "entry": entries.get(one)} for x, one in zip(names, things, strict=True)]


def _graph(edges: list[Any], nodes: Any, fields: dict[str, Any], choices: Choices) -> Any:
    ends = [end for edge in edges for end in edge[:2]]
    entries = {key: j for j, key in enumerate(choices.keys)}
    by_key = choices.kind in ("subset", "mapping") and entries.keys() >= set(ends)
    nodes = nodes or fields.get("vertices") or fields.get("nodes") or fields.get("n")
    if isinstance(nodes, int):
        first = 0 if 0 in ends or (by_key and 0 in entries) else 1
        nodes = range(first, first + nodes)
    vertices = in_order([*(nodes or (entries if by_key else ())), *ends])
    by_key = by_key and len(entries) == len(vertices)
    # In a colouring the positions are the vertices. In a tour they are not.
    is_order = choices.kind == "sequence" and all(len(set(x)) == len(x) for x in choices.rows)
    linked = entries if by_key else {}
    if choices.kind in ("assignment", "sequence") and len(entries) == len(vertices):
        linked = {} if is_order else {vertex: j for j, vertex in enumerate(vertices)}
    by_index = not linked and _are_indices(choices, edges)
    drawn = [
        {
            "name": f"{plain(u)}–{plain(v)}",
            "ends": [vertices.index(u), vertices.index(v)],
            "entry": i if by_index else entries.get((u, v, *rest), entries.get(frozenset((u, v)))),
        }
        for i, (u, v, *rest) in enumerate(edges)
    ]
    return {"kind": "graph", "vertices": _named(vertices, linked), "edges": drawn}


def _set_system(name: str, family: dict[Any, Any], problem: Problem, choices: Choices) -> Any:
    entries = {key: j for j, key in enumerate(choices.keys)}
    if _are_clauses(name, family) and choices.kind == "assignment":
        columns = [{"name": literal_text(v + 1), "entry": v} for v in choices.keys]
        clauses = [
            {"name": f"clause {i + 1}", "entry": None, "members": [[abs(x) - 1, x < 0] for x in c]}
            for i, c in enumerate(family.values())
        ]
        return {"kind": "sets", "rows": clauses, "columns": columns, "clauses": True}
    members = [member for one in family.values() for member in one]
    is_keyed = choices.kind in ("subset", "mapping")
    of_sets = is_keyed and entries.keys() == family.keys()
    of_elements = is_keyed and entries.keys() >= set(members)
    if of_sets and of_elements:  # The sets have the same numbers as the elements.
        of_elements = not re.search("cover|pack", type(problem).__name__, re.IGNORECASE)
    elements = in_order([*members, *(entries if of_elements else ())])
    rows = [
        {
            "name": label(f"set {plain(key)}", 11),
            "entry": entries[key] if of_sets and not of_elements else entries.get(frozenset(one)),
            "members": [[elements.index(member), False] for member in one],
        }
        for key, one in family.items()
    ]
    return {
        "kind": "sets",
        "rows": rows,
        "columns": _named(elements, entries if of_elements else {}),
    }
