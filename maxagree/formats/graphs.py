"""Graphs for MAX-CUT, and QUBOs: the edge lists of Gset and Biq Mac, and DIMACS graphs.

An edge list has the line `vertices edges`, and then a line `u v weight` for each edge. A QUBO has
the same form, with the entries of a symmetric matrix. A DIMACS graph has `p edge vertices edges`,
and then lines `e u v`. All number the vertices from 1.
"""

import re
from typing import NamedTuple

import numpy as np

from maxagree import limits
from maxagree.errors import InputError
from maxagree.exact.numbers import quoted
from maxagree.formats.cells import leading_integers, ratios
from maxagree.formats.options import Reading
from maxagree.formats.source import first_words, words_by_line
from maxagree.problems import QUBO, MaxCut
from maxagree.problems.signed_weights import Entries

_COMMENT, _COMMENT_LINE = re.compile(r"[#%].*"), re.compile(r"^[^\S\n]*+c(?!\S).*", re.M)
_VERTEX_WEIGHTS = "the weights of vertices (lines that start with n) play no part in a cut"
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
    edges: Entries
    lines: np.ndarray
    weighted: bool
    notes: list[str]


def _listing(text: str, dimacs: bool) -> _Listing:
    text = _COMMENT_LINE.sub("", _COMMENT.sub("", text))
    if not text.strip():
        raise InputError("the file is empty")
    n, announced = _header(*first_words(text), dimacs)
    words, lines, widths = words_by_line(text)
    starts = np.cumsum(widths) - widths
    is_edge = (words[starts] != "n") | (not dimacs)
    notes = [] if is_edge.all() else [_VERTEX_WEIGHTS]
    lines, starts, widths = (part[is_edge][1:] for part in (lines, starts, widths))
    if len(lines) > limits.MAX_ROWS:
        raise InputError(f"there are more edges than the limit of {limits.MAX_ROWS}")
    fits = np.isin(widths - dimacs, (2, 3)) & ((words[starts] == "e") | (not dimacs))
    if not fits.all():
        k, form = fits.argmin(), "e u v" if dimacs else "u v weight"
        found = quoted(" ".join(words[starts[k] : starts[k] + widths[k]]))
        raise InputError(f"line {lines[k]}: expected `{form}`, found {found}")
    ends = words[(starts + dimacs)[:, None] + [0, 1]].ravel()
    vertices = leading_integers(ends.tolist())
    is_vertex = np.append((vertices >= 1) & (vertices <= n), False)
    if (k := is_vertex.argmin()) < len(ends):
        raise InputError(
            f"line {lines[k // 2]}: {quoted(ends[k])} is not one of the vertices 1 to {n}"
        )
    has_weight = widths > 2 + dimacs
    weights = np.where(has_weight, words[starts + widths - 1], "1").tolist()
    pairs = vertices.astype(np.int64).reshape(-1, 2) - 1
    edges = Entries.of_ratios(pairs, *ratios(weights, lambda k: f"line {lines[k]}"))
    return _Listing(n, announced, edges, lines, bool(has_weight.any()), notes)


def read_graph(text: str, *, loops: bool = False) -> Reading:
    """A graph in either format. `loops` says that entries on the diagonal do not mean a QUBO."""
    dimacs = is_dimacs_graph(text)
    n, announced, edges, lines, weighted, notes = _listing(text, dimacs)
    counts = edges.numerators != 0
    diagonal = counts & (edges.pairs[:, 0] == edges.pairs[:, 1])
    if diagonal.any() and weighted and not dimacs and not loops:
        raise InputError(
            f"line {lines[diagonal][0]}: an entry on the diagonal belongs to a QUBO, so give "
            "--problem qubo; for a graph with loops, give --input-format graph"
        )
    if dimacs and not weighted:  # Such a graph is simple, however often it lists an edge.
        copies, effect = _repeats(edges), "each counts once"
    else:
        copies, effect = _mirror_images(edges), "an edge and its mirror image are one"
    distinct = len(lines) - copies.sum()
    # The headers of DIMACS graphs count an edge once or twice, however it is listed.
    if announced not in (len(lines), distinct, 2 * distinct if dimacs else distinct):
        cause = f"the header announces {announced} edges, but there are {len(lines)}"
        if not dimacs or announced > len(lines):
            raise InputError(f"{cause}; the file is cut short, or its header is wrong or missing")
        notes.append(cause)
    if copies.any():
        notes.append(f"some edges are listed again, from line {lines[copies][0]}: {effect}")
    kept = np.flatnonzero(counts & ~copies)
    if len(parallel := kept[_repeats(edges.take(kept))]):
        notes.append(
            f"some edges are parallel, from line {lines[parallel[0]]}: their weights add up"
        )
    graph = MaxCut.of_edges(range(1, n + 1), edges.take(kept))
    return Reading(graph, (kept + 1).tolist() if len(kept) < len(lines) else None, notes)


def read_qubo(text: str) -> Reading:
    """As in Biq Mac and MQLib, an entry off the diagonal stands for its mirror image too."""
    if is_dimacs_graph(text):
        raise InputError("this is a DIMACS graph, which cannot be read as qubo")
    n, announced, entries, lines, _, notes = _listing(text, dimacs=False)
    copies = _mirror_images(entries)
    kept = np.flatnonzero(~copies)
    if announced not in (len(lines), len(kept)):
        raise InputError(
            f"the header announces {announced} entries, but there are {len(lines)}; "
            "the file is cut short, or its header is wrong or missing"
        )
    if len(again := kept[_repeats(entries.take(kept))]):
        i, j = entries.pairs[again[0]] + 1
        raise InputError(
            f"line {lines[again[0]]}: the pair {i} {j} is listed again; "
            "Q is symmetric, so give each pair one value"
        )
    if copies.any():
        notes.append(f"from line {lines[copies][0]}, an entry and its mirror image are one pair")
    return Reading(QUBO.of_entries(n, entries.take(kept)), None, notes)


def _mirror_images(edges: Entries) -> np.ndarray:
    """A mask of the edges that list an earlier one backwards, with the same weight."""
    numbers = edges.pair_numbers()
    order = np.lexsort((edges.numerators, numbers))
    numbers, weights = numbers[order], edges.numerators[order]
    is_new = np.ones(len(order), dtype=bool)
    is_new[1:] = (numbers[1:] != numbers[:-1]) | (weights[1:] != weights[:-1])
    # Among equal edges, count one direction as 1 and the other as -1. An edge is a mirror image
    # if the sum before it has the opposite sign.
    directions = np.sign(np.diff(edges.pairs[order]).ravel())
    before = np.cumsum(directions) - directions
    before -= before[is_new][np.cumsum(is_new) - 1]
    images = np.empty(len(order), dtype=bool)
    images[order] = before * directions < 0
    return images


def _repeats(edges: Entries) -> np.ndarray:
    """A mask of the edges that have the ends of an earlier one."""
    repeats = np.ones(len(edges.pairs), dtype=bool)
    repeats[np.unique(edges.pair_numbers(), return_index=True)[1]] = False
    return repeats


def _header(number: int, fields: list[str], dimacs: bool) -> tuple[int, int]:
    counts = fields[2:] if dimacs and fields[:1] == ["p"] else fields
    if len(counts) != 2 or not all(_WHOLE.fullmatch(x) and int(x) >= 0 for x in counts):
        form = "p edge vertices edges" if dimacs else "vertices edges"
        raise InputError(f"line {number}: expected `{form}`, found {quoted(' '.join(fields))}")
    n, announced = map(int, counts)
    edges = announced // 2 if dimacs else announced  # A DIMACS header may count each edge twice.
    for count, limit, what in (
        (n, limits.MAX_VARIABLES, "vertices"),
        (edges, limits.MAX_ROWS, "edges"),
    ):
        if count > limit:
            raise InputError(f"line {number}: there are more {what} than the limit of {limit}")
    return n, announced
