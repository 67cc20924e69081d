"""A reduced instance as a file: the target for any solver, and the way back as data.

The file is the target's instance file with one more key, `reduction`, which holds the source and
the names of the steps. Reading runs the steps again, so a file never holds code, and a target
that was edited is noticed.
"""

from collections.abc import Iterable

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.numbers import quoted
from maxagree.files import FilePath, check_writable
from maxagree.formats.instance_documents import json_text, problem_from_dict, unspelled
from maxagree.formats.json_objects import VERSION, check_format, member, read_json
from maxagree.formats.reading import SUFFIXES, suffix
from maxagree.formats.source import naming
from maxagree.formats.writing import save
from maxagree.reductions import Chain, Reduced, Reduction
from maxagree.reductions.routes import named

_FORMAT = "maxagree-reduction"


def check_reduced_path(path: FilePath) -> None:
    if str(path) == "-" or SUFFIXES.get(suffix(path), "json") != "json":
        raise InputError(f"{path}: a reduced instance is a JSON file, so name it like reduced.json")
    check_writable(path, "reduction")


def write_reduced(reduced: Reduced, path: FilePath) -> None:
    """Save what `apply` returned, as JSON. `read` and `maxagree solve` open its target."""
    if not isinstance(reduced, Reduced):
        raise InputError(f"write_reduced takes what apply() returns, not {quoted(reduced)}")
    check_reduced_path(path)
    way_back = {
        "format": _FORMAT,
        "version": VERSION,
        "steps": [step.reduction.name for step in reduced.steps],
        "margin": str(reduced.margin),
        "source_margin": str(reduced.source_margin),
        "source": unspelled(reduced.source),
    }
    # The first format that a file names tells its kind.
    save(path, json_text({"reduction": way_back} | unspelled(reduced.target)) + "\n")


def read_reduced(path: FilePath, *, extra: Iterable[Reduction] = ()) -> Reduced:
    """Open a reduced instance, to pull solutions back. `extra` has your own reductions in it."""
    document, extra = read_json(path), tuple(extra)
    with naming(path):
        if "reduction" not in document:
            raise InputError("this is not a reduced instance: the key 'reduction' is missing")
        target, way_back = problem_from_dict(document), member(document, "reduction", dict)
        with naming("reduction"):
            check_format(way_back, _FORMAT)
            source = problem_from_dict(member(way_back, "source", dict))
            steps: list[Reduction] = []
            for name in member(way_back, "steps", list):
                reached = steps[-1].target if steps else type(source)
                steps.append(named(name, extra=extra, source=reached))
            margin = Margin.of(member(way_back, "margin", str))
            chain = Chain(*steps, source=type(source))
            reduced = chain.apply(source, member(way_back, "source_margin", str))
        if reduced.target != target or reduced.margin != margin:
            raise InputError("the target or its margin is not what the steps make of the source")
        return reduced
