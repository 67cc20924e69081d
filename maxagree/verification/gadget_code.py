"""A gadget that was found, as Python. It is made from this very text, so the text is proved."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np

from maxagree.problems import BSH, BooleanProblem
from maxagree.reductions import NO_REPEATS, Gadget, Guarantee

_OWN, _AUXILIARY, _REFERENCE = "abcd", "vwxyz", "true"


def gadget_code(frame: Any, pool: Any, weights: Sequence[int], scale: int, offset: int) -> str:
    """A module that defines the gadget with these weights on the candidates in `pool`."""
    source, target = frame.source, frame.target
    chosen = pool.take(np.flatnonzero(weights))
    weights = [weight for weight in weights if weight]
    auxiliaries = list(_AUXILIARY[len(_AUXILIARY) - frame.auxiliaries :])
    names = [*_OWN[: source.width], *auxiliaries, *([_REFERENCE] if frame.reference else [])]
    item = source.of_literals(source.width, [range(1, source.width + 1)])
    floor = Fraction(sum(map(item.count, item.solutions())), 2**source.width)
    ratio = Fraction(offset, scale)
    lines = [
        f'"""On {len(pool)} candidates, no offset / scale is below {ratio}."""',
        "",
        f"source, target = {source.__name__}, {target.__name__}",
        "guarantee = Guarantee(",
        f"    scale={scale}, offset={offset}, size={sum(weights)},",
        f"    floor={floor!r}, assumes=NO_REPEATS,",
        ")",
    ]
    if auxiliaries:
        lines.append(f"auxiliaries = {len(auxiliaries)}")
    if frame.reference:
        lines.append("reference = True")
    if target is BSH:
        lines.append(f"threshold = {frame.threshold!r}")
    if max(weights) > 1:
        lines += fill(f"weights = {weights}", 96, subsequent_indent="    ").splitlines()
    lines += ["", f"def gadget(self, {', '.join(names)}):"]
    lines += [f"    yield {text}" for text in _items(chosen, names)]
    homes = {kind.__name__: _home(kind) for kind in (source, target)}
    imports = {
        f"from {home} import {', '.join(sorted(name for name in homes if homes[name] == home))}"
        for home in homes.values()
    }
    imports.add("from maxagree.reductions import NO_REPEATS, Gadget, Guarantee")
    header = "\n".join(["from fractions import Fraction", "", *sorted(imports)])
    body = "".join(f"    {line}".rstrip() + "\n" for line in lines)
    return f"{header}\n\n\nclass {source.__name__}To{target.__name__}(Gadget):\n{body}"


def gadget_of_code(code: str, frame: Any) -> Any:
    """Run the class statement alone, since a notebook's own problem could not be imported."""
    known = (Fraction, Gadget, Guarantee, frame.source, frame.target)
    names: dict[str, Any] = {kind.__name__: kind for kind in known} | {
        "NO_REPEATS": NO_REPEATS,
        "__name__": "found",
    }
    exec(code[code.index("\nclass ") :], names)
    return names[f"{frame.source.__name__}To{frame.target.__name__}"]()


def _home(kind: type) -> str:
    """The module from which a user imports this class."""
    if kind.__module__.startswith("maxagree.problems."):
        return "maxagree"
    if kind.__module__.startswith("users_file_"):
        return Path(str(sys.modules[kind.__module__].__file__)).stem
    return kind.__module__


def _items(chosen: Any, names: list[str]) -> Iterable[str]:
    if isinstance(chosen, BooleanProblem):
        rows = chosen.literals.tolist()
        texts = ([_term(np.sign(x), names[abs(x) - 1]) for x in row] for row in rows)
        return (", ".join(row) + ("," if len(row) == 1 else "") for row in texts)
    points = [_point(point, names) for point in chosen.points]
    if isinstance(chosen, BSH):
        return (f"{point}, {label:+}" for point, label in zip(points, chosen.labels, strict=True))
    return points


def _point(point: Sequence[Fraction], names: list[str]) -> str:
    terms = [_term(x, name) for x, name in zip(point, names, strict=True) if x]
    return " + ".join(terms).replace("+ -", "- ") or f"0 * {names[0]}"


def _term(factor: Any, name: str) -> str:
    above, below = Fraction(factor).as_integer_ratio()
    times = {1: "", -1: "-"}.get(above, f"{above} * ")
    return f"{times}{name}" + (f" / {below}" if below > 1 else "")
