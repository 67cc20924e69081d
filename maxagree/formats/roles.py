"""Which columns of a table are the label, the weight and the coordinates."""

from typing import NamedTuple

from maxagree.errors import InputError
from maxagree.formats import guessing
from maxagree.formats.matching import match_columns
from maxagree.formats.options import Options
from maxagree.formats.table import LABEL, WEIGHT, Table
from maxagree.problems.columns import Feature


class Roles(NamedTuple):
    label: int | None
    weight: int | None
    inputs: list[int]
    features: list[Feature] | None = None
    """What to make of the inputs, if a saved answer has settled that."""
    guessed: bool = False
    """Whether neither the user nor the file has said which column is the label."""


def find_roles(table: Table, options: Options, labelled: bool) -> Roles:
    skipped = set() if options.skip is None else set(table.find_all(options.skip))
    weight = table.named(WEIGHT) if options.weight is None else table.find(options.weight)
    label = table.label if options.label is None else table.find(options.label)
    if label is None:
        label = table.named(LABEL)
    for role, j, given in (("label", label, options.label), ("weight", weight, options.weight)):
        if j in skipped and given is not None:
            raise InputError(f"{table.column(j)} is the {role}, so it cannot be skipped")
    label, weight = (None if j in skipped else j for j in (label, weight))
    if label is not None and label == weight:
        raise InputError(f"{table.column(label)} cannot be both the label and the weight")
    rest = [j for j in range(len(table.columns)) if j != weight and j not in skipped]
    if options.trained is not None and options.columns is None:
        return _trained_roles(table, options, Roles(label, weight, rest), labelled)

    chosen = [] if options.columns is None else table.find_all(options.columns)
    chosen = [j for j in chosen if j not in skipped]
    taken = set(chosen)
    free = [j for j in rest if j != label and j not in taken]
    if weight is None:
        weight = _weight_by_name(table, free)
    ids = [] if chosen else [j for j in free if guessing.is_id(table, j)]
    rest = [j for j in rest if j != weight and j not in ids]
    guessed = label is None
    if guessed and labelled and rest:
        label = guessing.guess_label(table, rest, taken, options.positive)
    elif guessed and not chosen:
        label = guessing.label_to_skip(table, rest)
    if guessed and label is not None and (label != rest[-1] or not labelled):
        table.notes.append(f"took {table.column(label)} as the label")
    if options.columns is None:
        chosen = _unasked_inputs(table, options, [j for j in rest if j != label], ids)
    for j in chosen:
        if j == weight or (j == label and labelled):
            role = "weight" if j == weight else "label (see --label)"
            raise InputError(f"{table.column(j)} is the {role}, so it is not a coordinate")
    if not chosen:
        unless = f", unless --columns names {table.column(ids[0])}" if ids else ""
        raise InputError(f"there is no column of coordinates beside the label{unless}")
    return Roles(label, weight, chosen, guessed=guessed)


def _weight_by_name(table: Table, columns: list[int]) -> int | None:
    if (j := next((j for j in columns if guessing.is_weight(table, j)), None)) is not None:
        table.notes.append(f"took {table.column(j)} as the rows' weights")
    return j


def _unasked_inputs(table: Table, options: Options, rest: list[int], ids: list[int]) -> list[int]:
    inputs = rest if table.inputs is None else sorted({*table.inputs} & {*rest})
    if len(inputs) > 1:
        if table.names is None:
            guessing.refuse_row_counter(table, inputs[0])
        encoded = [j for j in inputs if options.encodes_text or j in table.categorical]
        ids = ids + [j for j in encoded if guessing.holds_names(table, j)]
    for j in ids:
        table.notes.append(
            f"skipped {table.column(j)}, which only tells the rows apart; --columns brings it back"
        )
    return [j for j in inputs if j not in ids]


def _trained_roles(table: Table, options: Options, given: Roles, labelled: bool) -> Roles:
    assert options.trained is not None
    label, weight = given.label, given.weight
    usable = [j for j in given.inputs if j != label or options.label is None]
    match = match_columns(table, options.trained.encoding, usable)
    inputs = dict.fromkeys(feature.column for feature in match.features)
    if labelled and options.drop_missing:  # A gap in any input has cost the solve its row.
        inputs |= dict.fromkeys(match.uncut)
    if options.label is None and match.label is not None:
        label = match.label
    if weight is None and match.weight in given.inputs:
        weight = match.weight
    if label is None and labelled:
        spare = [j for j in given.inputs if j not in inputs and j != weight]
        label = spare[-1] if spare else None
    return Roles(None if label in inputs else label, weight, list(inputs), match.features)
