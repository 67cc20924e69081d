"""Graphs for MAX-CUT, and QUBOs: the edge lists of Gset and Biq Mac, and DIMACS graphs.

An edge list has the line `vertices edges`, and then a line `u v weight` for each edge. A QUBO has
the same form, with the entries of a symmetric matrix. A DIMACS graph has `p edge vertices edges`,
and then lines `e u v`. All number the vertices from 1.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from maxagree import limits
from maxagree.errors import InputError
from maxagree.exact.numbers import quoted, to_fraction
from maxagree.formats.options import Reading
from maxagree.formats.source import split_lines
from maxagree.problems import QUBO, MaxCut
from maxagree.problems.graphs import Edge

_COMMENT = re.compile(r"[#%].*|^\s*c(?:\s.*)?$")
_WHOLE = re.compile(r"[+-]?[0-9]{1,18}")
_DIMACS_HEADER = re.compile(r"^[ \t]*p[ \t]+(?:edges?|col)\b", re.M)
_DIAGONAL = re.compile(r"^[ \t]*+(\d++)[ \t]++\1[ \t]++[-+.\d]", re.M)
_LONGEST_PREAMBLE = 1_000_000
"""Characters of comments before the header. Searching further would slow every large table."""
_TWO_COUNTS = r"\s*+\d++[ \t]++\d++[ \t]*+"
_EDGE_LIST_START = re.compile(
    rf"(?:\s*+[#%].*+)*+{_TWO_COUNTS}\n{_TWO_COUNTS}[-+.\deE]++[ \t]*+$", re.M
)


def is_dimacs_graph(text: str) -> bool:
    return _DIMACS_HEADER.search(text, 0, _LONGEST_PREAMBLE) is not None


def is_edge_list(text: str) -> bool:
    """Whether a line of two numbers is followed by one of three, which no table is."""
    return _EDGE_LIST_START.match(text) is not None


def advice_on_edge_list(text: str) -> str:
    if _DIAGONAL.search(text, 0, _LONGEST_PREAMBLE):
        return "this looks like a QUBO, as it has entries on the diagonal: give --problem qubo"
    return "this looks like an edge list: give --problem maxcut, or --problem qubo for a matrix"


class _Listing(NamedTuple):
    n: int
    announced: int
    edges: list[Edge]
    lines: list[int]
    weighted: bool
    notes: list[str]


def _listing(text: str, dimacs: bool) -> _Listing:
    lines = _fields(text)
    if (first := next(lines, None)) is None:
        raise InputError("the file is empty")
    n, announced = _header(*first, dimacs)
    edges, numbers, notes, weighted = [], [], [], False
    for number, fields in lines:
        if dimacs and fields[0] == "n":
            notes = ["the weights of vertices (lines that start with n) play no part in a cut"]
            continue
        edges.append(_edge(number, fields, n, dimacs))
        numbers.append(number)
        weighted |= len(fields) > 2 + dimacs
        if len(edges) > limits.MAX_ROWS:
            raise InputError(f"there are more edges than the limit of {limits.MAX_ROWS}")
    return _Listing(n, announced, edges, numbers, weighted, notes)


def read_graph(text: str, *, loops: bool = False) -> Reading:
    """A graph in either format. `loops` says that entries on the diagonal do not mean a QUBO."""
    dimacs = is_dimacs_graph(text)
    n, announced, edges, lines, weighted, notes = _listing(text, dimacs)
    diagonal = next((k for k, (u, v, weight) in enumerate(edges) if u == v and weight), None)
    if diagonal is not None and weighted and not dimacs and not loops:
        raise InputError(
            f"line {lines[diagonal]}: an entry on the diagonal belongs to a QUBO, so give "
            "--problem qubo; for a graph with loops, give --input-format graph"
        )
    if dimacs and not weighted:  # Such a graph is simple, however often it lists an edge.
        copies, effect = _repeats(edges), "each counts once"
    else:
        copies, effect = _mirror_images(edges), "an edge and its mirror image are one"
    distinct = len(edges) - len(copies)
    # The headers of DIMACS graphs count an edge once or twice, however it is listed.
    if announced not in (len(edges), distinct, 2 * distinct if dimacs else distinct):
        cause = f"the header announces {announced} edges, but there are {len(edges)}"
        if not dimacs or announced > len(edges):
            raise InputError(f"{cause}; the file is cut short, or its header is wrong or missing")
        notes.append(cause)
    if copies:
        notes.append(f"some edges are listed again, from line {lines[min(copies)]}: {effect}")
    kept = [k for k, (_, _, weight) in enumerate(edges) if weight and k not in copies]
    if parallel := _repeats([edges[k] for k in kept]):
        line = lines[kept[min(parallel)]]
        notes.append(f"some edges are parallel, from line {line}: their weights add up")
    graph = MaxCut.of_edges(range(1, n + 1), [edges[k] for k in kept])
    return Reading(graph, [k + 1 for k in kept] if len(kept) < len(edges) else None, notes)


def read_qubo(text: str) -> Reading:
    """As in Biq Mac and MQLib, an entry off the diagonal stands for its mirror image too."""
    if is_dimacs_graph(text):
        raise InputError("this is a DIMACS graph, which cannot be read as qubo")
    n, announced, entries, lines, _, notes = _listing(text, dimacs=False)
    copies = _mirror_images(entries)
    kept = [k for k in range(len(entries)) if k not in copies]
    if announced not in (len(entries), len(kept)):
        raise InputError(
            f"the header announces {announced} entries, but there are {len(entries)}; "
            "the file is cut short, or its header is wrong or missing"
        )
    if repeats := _repeats([entries[k] for k in kept]):
        k = kept[min(repeats)]
        raise InputError(
            f"line {lines[k]}: the pair {entries[k][0] + 1} {entries[k][1] + 1} is listed again; "
            "Q is symmetric, so give each pair one value"
        )
    if copies:
        notes.append(f"from line {lines[min(copies)]}, an entry and its mirror image are one pair")
    return Reading(QUBO.of_entries(n, [entries[k] for k in kept]), None, notes)


def _mirror_images(edges: list[Edge]) -> set[int]:
    """The positions of the edges that list an earlier one backwards, with the same weight."""
    unpaired: Counter[Edge] = Counter()
    images = set()
    for k, (u, v, weight) in enumerate(edges):
        if u != v and unpaired[v, u, weight]:
            unpaired[v, u, weight] -= 1
            images.add(k)
        else:
            unpaired[u, v, weight] += 1
    return images


def _repeats(edges: list[Edge]) -> set[int]:
    """The positions of the edges that have the ends of an earlier one."""
    first: dict[tuple[int, int], int] = {}
    pairs = ((min(u, v), max(u, v)) for u, v, _ in edges)
    return {k for k, pair in enumerate(pairs) if first.setdefault(pair, k) != k}


def _fields(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(split_lines(text), start=1):
        if fields := _COMMENT.sub("", line).split():
            yield number, fields


def _header(number: int, fields: list[str], dimacs: bool) -> tuple[int, int]:
    counts = fields[2:] if dimacs and fields[:1] == ["p"] else fields
    if len(counts) != 2 or not all(_WHOLE.fullmatch(x) and int(x) >= 0 for x in counts):
        form = "p edge vertices edges" if dimacs else "vertices edges"
        raise InputError(f"line {number}: expected `{form}`, found {quoted(' '.join(fields))}")
    if int(counts[0]) > limits.MAX_VARIABLES:
        raise InputError(
            f"line {number}: there are more vertices than the limit of {limits.MAX_VARIABLES}"
        )
    return int(counts[0]), int(counts[1])


def _edge(number: int, fields: list[str], n: int, dimacs: bool) -> Edge:
    values = fields[dimacs:]
    if len(values) not in (2, 3) or (dimacs and fields[0] != "e"):
        form = "e u v" if dimacs else "u v weight"
        raise InputError(f"line {number}: expected `{form}`, found {quoted(' '.join(fields))}")
    for end in values[:2]:
        if not _WHOLE.fullmatch(end) or not 1 <= int(end) <= n:
            raise InputError(f"line {number}: {quoted(end)} is not one of the vertices 1 to {n}")
    weight: Any = values[2] if values[2:] else "1"
    weight = int(weight) if _WHOLE.fullmatch(weight) else to_fraction(weight, f"line {number}")
    return int(values[0]) - 1, int(values[1]) - 1, weight
