"""From the cells of a table to exact points. Training rows and new rows take the same path."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.matrix import SPARSE_SHARE, Matrix
from maxagree.exact.numbers import quoted, whole_number
from maxagree.formats.categories import category_codes, find_categories, find_text
from maxagree.formats.cells import (
    MISSING_NUMBERS,
    MISSING_WORDS,
    TRUTH_VALUES,
    Ratios,
    column_ratios,
    looks_numeric,
    ordinary,
    untypeset,
    unusual,
)
from maxagree.formats.gaps import (
    Gaps,
    drop_gaps,
    find_gaps,
    listed_spellings,
    overwrite,
    refuse_gaps,
)
from maxagree.formats.marks import settle_decimal_mark
from maxagree.formats.options import Options
from maxagree.formats.roles import Roles
from maxagree.formats.source import check_size
from maxagree.formats.table import Table
from maxagree.formats.thresholds import at_most, find_cuts
from maxagree.limits import MAX_CELLS, MAX_COLUMNS
from maxagree.problems import item_weights
from maxagree.problems.columns import AT_MOST, EQUALS, IS_MISSING, Encoding, Feature


class Numbers(NamedTuple):
    points: Matrix
    weights: np.ndarray | None
    encoding: Encoding


def read_numbers(table: Table, roles: Roles, options: Options) -> Numbers:
    """The coordinates and weights of the rows. Those that `drop_missing` skips leave the table."""
    trained = options.trained.encoding if options.trained and roles.features else None
    thresholds, missing = _gap_options(roles, options, trained)
    used = [j for j in (*roles.inputs, roles.label, roles.weight) if j is not None]
    table.fill_all(used if "0" in (missing or ()) else used[len(roles.inputs) :])
    if thresholds:  # A column of nothing but zeros gets no cut.
        table.fill_all([j for j in roles.inputs if table.columns[j] or roles.features])
    if missing:
        listed = {spelling.casefold() for spelling in missing}
        for j in used:
            overwrite(table, j, find_gaps(table, j, listed), "")

    text = _text_columns(table, roles, options)
    table.fill_all(text)
    numeric = [j for j in used if j not in text and j != roles.label]
    spellings = _gap_spellings(table, roles, text, missing is None)
    found = {j: find_gaps(table, j, spellings[j]) for j in spellings}
    found |= {j: _clean(table, j) for j in numeric if table.columns[j]}
    found = {j: places for j, places in found.items() if places}
    gaps = _settle_gaps(table, found, roles, text, options, keep=thresholds is not None)
    for j in gaps:  # A gap passes no test, so any number can stand in for it.
        overwrite(table, j, gaps[j], "" if j in text else "0")

    mark = settle_decimal_mark(
        table, numeric, options.decimal, trained.decimal if trained else None
    )
    converted = column_ratios(
        [table.columns[j] for j in numeric], lambda k, i: table.place(k, numeric[i])
    )
    cells = _Cells(table, gaps, dict(zip(numeric, converted, strict=True)))
    weights = None if roles.weight is None else _weights(cells, roles.weight)
    features = roles.features or _choose_features(cells, roles.inputs, text, thresholds, weights)
    encoding = trained or Encoding(
        columns=tuple(map(table.name, range(len(table.columns)))),
        inputs=tuple(roles.inputs),
        features=tuple(features),
        named=table.names is not None and not table.positional,
        label=roles.label,
        weight=roles.weight,
        decimal=mark,
        missing=missing,
        header=options.header,
        thresholds=thresholds,
    )
    return Numbers(_points(cells, features), weights, encoding)


def _gap_options(
    roles: Roles, options: Options, trained: Encoding | None
) -> tuple[int | None, tuple[str, ...] | None]:
    """The options `thresholds` and `missing`, which new rows take from the training rows."""
    missing = listed_spellings(options.missing)
    if trained is None:
        if options.thresholds is None:
            return None, missing
        return whole_number(options.thresholds, "--thresholds", 1, MAX_COLUMNS), missing
    if any(f.test for f in trained.features) and not any(f.test for f in roles.features or ()):
        return None, missing  # These rows are encoded already.
    return trained.thresholds, trained.missing if missing is None else missing


def _text_columns(table: Table, roles: Roles, options: Options) -> set[int]:
    if roles.features is not None:
        return {j for j, test, _ in roles.features if test == EQUALS}
    numeric = set() if options.numeric is None else set(table.find_all(options.numeric))
    free = set(roles.inputs) - numeric
    text = free & table.categorical
    if options.encodes_text:
        text |= find_text(table, sorted(free - text), options.thresholds is not None)
    return text


def _gap_spellings(
    table: Table, roles: Roles, text: set[int], by_default: bool
) -> dict[int, frozenset[str]]:
    """For the columns of words. NA is no gap if it is declared, or was a category in training."""
    known = defaultdict(set)
    for j, _, value in roles.features or ():
        known[j].add(value.casefold())
    spellings = {}
    for j in text if roles.label is None else text | {roles.label}:
        usual = MISSING_WORDS if by_default and j not in table.categorical else frozenset()
        spellings[j] = usual - known[j] | {""}
    return spellings


def _settle_gaps(
    table: Table, gaps: Gaps, roles: Roles, text: set[int], options: Options, keep: bool
) -> Gaps:
    """The gaps that stay, if `keep` lets them. A row without its label or weight never does."""
    if gaps and options.drop_missing:
        drop_gaps(table, gaps, roles.label)
        return {}
    keep = keep and not _starts_with_units(table, gaps, roles)
    if refused := {j: gaps[j] for j in gaps if not keep or j in (roles.label, roles.weight)}:
        advice = "--drop-missing skips such rows"
        if roles.features is not None and table.values is not None:
            advice = "drop such rows"
        elif roles.features is None and refused.keys() <= set(roles.inputs):
            advice += ", and --thresholds keeps them"
        raise refuse_gaps(
            table, refused, text if roles.label is None else text | {roles.label}, advice
        )
    return gaps


def _starts_with_units(table: Table, gaps: Gaps, roles: Roles) -> bool:
    """Whether a file of new rows starts with one of nothing but `-`, as a row of units may."""
    if roles.features is None or table.lines is None or not gaps:
        return False
    return {table.columns[j][0].strip() for j in roles.inputs} - {""} == {"-"}


def _clean(table: Table, j: int) -> list[int]:
    """Clear a numeric column of padding, typographic signs and truth values; return its gaps."""
    cells = table.columns[j]
    if ordinary(cells):
        return []
    clean = {cell: untypeset(cell) for cell in unusual(cells)}
    present = {old: new for old, new in clean.items() if new.casefold() not in MISSING_NUMBERS}
    first, is_all_unusual = next(iter(present), None), all(map(clean.__contains__, cells))
    if present and is_all_unusual and all(x.casefold() in TRUTH_VALUES for x in present.values()):
        if table.values is None:
            table.notes.append(f"{table.column(j)}: read true as 1 and false as 0")
        clean |= {old: TRUTH_VALUES[new.casefold()] for old, new in present.items()}
    elif first is not None and is_all_unusual and not any(map(looks_numeric, present)):
        raise InputError(
            f"{table.place(cells.index(first), j)}: {quoted(clean[first])} is not a number, nor "
            "is anything else in the column; name it with --label, encode it with --one-hot, "
            "or leave it out of --columns with --skip"
        )
    elif table.names is None and cells[0] == first and not looks_numeric(cells[0]):
        raise InputError(
            f"{table.place(0, j)}: {quoted(clean[cells[0]])} is not a number; "
            "if this row names the columns, give --header"
        )
    table.columns[j] = list(map(clean.get, cells, cells))
    absent = clean.keys() - present.keys()
    return [k for k, cell in enumerate(cells) if cell in absent] if absent else []


class _Cells(NamedTuple):
    """A table whose cells are clean, with the numbers of its numeric columns."""

    table: Table
    gaps: Gaps
    numbers: dict[int, Ratios]

    def present(self, j: int) -> np.ndarray:
        mask = np.ones(len(self.table), dtype=bool)
        mask[self.gaps.get(j, [])] = False
        return mask


def _weights(cells: _Cells, j: int) -> np.ndarray:
    table, (above, below) = cells.table, cells.numbers[j]
    bad = (above <= 0) | (above % below != 0)
    if bad.any():
        i = int(bad.argmax())
        raise InputError(
            f"{table.place(i, j)}: the weight {quoted(table.columns[j][i])} is not a positive "
            "integer; scale the weights, or leave them out with --skip"
        )
    return item_weights((above // below).tolist(), len(table))


def _choose_features(
    cells: _Cells,
    inputs: list[int],
    text: set[int],
    thresholds: int | None,
    weights: np.ndarray | None,
) -> list[Feature]:
    rows = len(cells.table)
    weights = np.ones(rows, dtype=np.int64) if weights is None else weights
    features = []
    for j in inputs:
        if j in text:
            features += [Feature(j, EQUALS, name) for name in find_categories(cells.table, j)]
        elif thresholds is None:
            features.append(Feature(j))
        elif cells.table.columns[j]:
            (above, below), present = cells.numbers[j], cells.present(j)
            cuts = find_cuts(above[present], below[present], weights[present], thresholds)
            features += [Feature(j, AT_MOST, cut) for cut in cuts]
        if 0 < len(cells.gaps.get(j, ())) < rows:
            features.append(Feature(j, IS_MISSING))
        check_size(1, len(features))
    if not features:
        raise InputError("no column has two values, so there is nothing to cut")
    return features


def _points(cells: _Cells, features: list[Feature]) -> Matrix:
    table, passed = cells.table, _rows_that_pass(cells, features)
    plain = {k: j for k, (j, test, _) in enumerate(features) if not test}
    shape = len(table), len(features)
    entries = sum(map(len, passed.values())) + sum(len(table.columns[j]) for j in plain.values())
    is_dense = SPARSE_SHARE * math.prod(shape) < entries and math.prod(shape) <= MAX_CELLS
    if is_dense and table.support.keys().isdisjoint(plain.values()):
        ones, marks = np.ones(len(table), np.int8), np.zeros(shape[::-1], np.int8)
        for k, rows in passed.items():
            marks[k, rows] = 1
        return Matrix.of_ratios(
            [cells.numbers[plain[k]] if k in plain else (marks[k], ones) for k in range(shape[1])]
        )
    plain = {k: j for k, j in plain.items() if table.columns[j]}
    places = {
        k: np.array(table.support.get(j, range(len(table)))) for k, j in plain.items()
    } | passed
    rows = np.concatenate([np.zeros(0, np.int64), *places.values()])
    owners = np.array(list(places), np.int64).repeat(list(map(len, places.values())))
    ones = np.ones(sum(map(len, passed.values())), np.int64)
    parts = zip(*(cells.numbers[j] for j in plain.values()), (ones, ones), strict=True)
    above, below = map(np.concatenate, parts)
    return Matrix.of_entries(shape, (rows, owners), (above, below))


def _rows_that_pass(cells: _Cells, features: list[Feature]) -> dict[int, np.ndarray]:
    """For each yes/no feature, the rows in which it is 1. A gap passes only the test for gaps."""
    table, rows, entries = cells.table, {}, 0
    categories: dict[int, dict[int, str]] = defaultdict(dict)
    for k, (j, test, value) in enumerate(features):
        if test == EQUALS:
            categories[j][k] = value
        elif test:
            present = cells.present(j)
            passed = present & at_most(*cells.numbers[j], value) if test == AT_MOST else ~present
            rows[k] = np.flatnonzero(passed)
            check_size(len(table), len(features), entries := entries + len(rows[k]))
    for j, names in categories.items():
        codes = category_codes(table.columns[j], list(names.values()))
        order = np.argsort(codes, kind="stable")
        unmatched, *groups = np.split(order, np.searchsorted(codes[order], range(len(names))))
        rows |= zip(names, groups, strict=True)
        if len(new := unmatched[cells.present(j)[unmatched]]):
            cause = f"the category {quoted(table.columns[j][new[0]].strip())} is new"
            _note(table, j, new.tolist(), f"{cause}, and counts as none of the known")
    unmarked = {f.column for f in features} - {f.column for f in features if f.test == IS_MISSING}
    for j, places in cells.gaps.items():
        if j in unmarked:
            cause = "the value is missing, as none was in training"
            _note(table, j, places, f"{cause}, and meets no condition")
    return rows


def _note(table: Table, j: int, places: list[int], text: str) -> None:
    others = f" ({len(places)} such rows)" if len(places) > 1 else ""
    table.notes.append(f"{table.place(places[0], j)}: {text}{others}")
