"""Finding, among the columns of new rows, those that a saved answer was trained on."""

from typing import NamedTuple

from maxagree.errors import InputError
from maxagree.formats.table import Table
from maxagree.problems.columns import Encoding, Feature, absent, find_by_name


class Match(NamedTuple):
    """In terms of the new table's columns."""

    features: list[Feature]
    label: int | None
    weight: int | None
    uncut: list[int]
    """The inputs that gave no feature, as `thresholds` found only one value in them."""


def match_columns(table: Table, encoding: Encoding, usable: list[int]) -> Match:
    """By name. Position decides only if the new or the old table has no names to go by."""
    if table.open_ended:
        wanted = {encoding.columns[j] for j in encoding.inputs} - set(table.names or ())
        table.add_zeros([name for name in wanted if name[:1] == "x" and name[1:].isdecimal()])
    if table.names is not None:
        found = _by_name(table, encoding)
        features = [feature for feature in found if feature is not None]
        if len(features) == len(found):
            label, weight = (_find(table, encoding, j) for j in (encoding.label, encoding.weight))
            uncut = (_find(table, encoding, j) for j in _uncut(encoding))
            return Match(features, label, weight, [j for j in uncut if j is not None])
        if not table.positional and (encoding.named or features):
            raise absent(encoding.columns[encoding.features[found.index(None)].column])
    if encoding.named or not (table.names is None or table.positional):
        table.notes.append("the columns are matched by position, for want of names")
    return _by_position(encoding, usable)


def _uncut(encoding: Encoding) -> list[int]:
    return sorted({*encoding.inputs} - {feature.column for feature in encoding.features})


def _names(table: Table) -> list[str]:
    return [table.name(j) for j in range(len(table.columns))]


def _by_name(table: Table, encoding: Encoding) -> list[Feature | None]:
    """Each feature comes from its raw column, unless the table holds it encoded already."""
    names = _names(table)
    encoded = [None if j is None else Feature(j) for j in find_by_name(encoding.names, names)]
    if None not in encoded:
        return encoded
    inputs = find_by_name([encoding.columns[j] for j in encoding.inputs], names)
    raw = {old: new for old, new in zip(encoding.inputs, inputs, strict=True) if new is not None}
    return [
        feature._replace(column=raw[feature.column]) if feature.column in raw else otherwise
        for feature, otherwise in zip(encoding.features, encoded, strict=True)
    ]


def _find(table: Table, encoding: Encoding, j: int | None) -> int | None:
    return None if j is None else find_by_name([encoding.columns[j]], _names(table))[0]


def _by_position(encoding: Encoding, usable: list[int]) -> Match:
    """The width tells whether the rows hold the inputs alone, or all that the old table held."""
    whole = list(range(len(encoding.columns)))
    label = len(whole) if encoding.label is None else encoding.label
    as_trained = [whole, [j for j in whole if j != label]]
    inputs_first = [[*encoding.inputs], [*encoding.inputs, label]]
    if encoding.named:
        layouts = [inputs_first[0], *as_trained, inputs_first[1]]
    else:
        layouts = [*as_trained, *inputs_first]
    matches, uncut = [], _uncut(encoding)
    for layout in layouts:
        if len(layout) == len(usable):
            place: dict[int | None, int] = dict(zip(layout, usable, strict=True))
            features = [each._replace(column=place[each.column]) for each in encoding.features]
            label_at, weight_at = (place.get(j) for j in (label, encoding.weight))
            matches.append(Match(features, label_at, weight_at, [place[j] for j in uncut]))
    if encoding.named and any(match.features != matches[0].features for match in matches):
        raise InputError(
            f"there are no names to say which of the {len(usable)} columns is which; add a header"
        )
    if matches:
        return matches[0]
    dimension = len(encoding.features)
    if len(usable) in (dimension, dimension + 1):  # The rows are encoded already.
        return Match(list(map(Feature, usable[:dimension])), [*usable, None][dimension], None, [])
    raise InputError(
        f"there are {len(usable)} columns, for a solution that reads {len(encoding.inputs)}, "
        "and no names to match them by"
    )
