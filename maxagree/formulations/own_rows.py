"""A user's own constraints and variables, written so that they mean what they say.

A counting model takes two liberties that the optimum does not notice. It limits the length of the
weights, and it lets z be 0 for an item that is right. A further constraint can notice either.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import combinations, product
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted, to_fraction
from maxagree.formulations import direction, printing
from maxagree.formulations.program import Affine, Number, Program, Row, Terms

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,49}")
_RESERVED = re.compile(
    r"(inf|nan|e\d).*|e|end|free|bounds?|bin(ary|aries)?|gen(erals?)?|int(egers?)?|semis?|sos|st"
    r"|subject|such|(max|min)(imi[sz]e|imum)?|objective|scale|wrong\d.*",
    re.IGNORECASE,
)
"""The names that a reader of LP files takes for a number or a keyword, and the model's own."""
_MOST_SUBSETS = 1000


def check_name(name: Any, taken: Any) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InputError(f"{quoted(name)} is no name: use a letter, then letters, digits and _")
    if name in taken or _RESERVED.fullmatch(name):
        raise InputError(f"the name {quoted(name)} is taken: choose another")


def add_row(program: Program, name: str, terms: Any, sense: str, bound: Any) -> Row:
    """Add the row, with whatever else it needs. If it is refused, the program is unchanged."""
    if sense not in ("<=", ">=", "=", "=="):
        raise InputError(f"the sense of a constraint is <=, >= or =, not {quoted(sense)}")
    if not isinstance(terms, Mapping) or not terms:
        raise InputError(f"the terms must be like {{'w1': 1}}, not {quoted(terms)}")
    form = _in_variables(program, terms)
    row = Row(name, form.terms, sense[0] if sense == "==" else sense, to_fraction(bound, "bound"))
    row = row._replace(bound=row.bound - form.constant)
    if any(name in row.terms for name in program.direction):
        return direction.add_row(program, row)
    if "t" in row.terms and "t" in program.meanings and (len(terms) > 1 or row.bound):
        raise InputError(
            "under IntegerWeights the model keeps t halfway between scores, so t can only be "
            "compared with 0"
        )
    converse = _converse_for(program, row)
    if program.widen is not None and any(name in program.meanings for name in row.terms):
        program.widen(program)
    program.rows += [*converse, row]
    return row


def _in_variables(program: Program, terms: Mapping[Any, Any]) -> Affine:
    variables = {variable.name for variable in program.variables()}
    exact: dict[str, Number] = {}
    constant: Number = 0
    for given, value in terms.items():
        name = str(given)
        if name in variables:
            form = program.meanings.get(name, Affine({name: 1}))
        elif name in program.columns:
            form = program.columns[name]
        else:
            known = ", ".join(map(printing.span, program.blocks.values()))
            also = ", and the columns' names" if program.columns else ""
            raise InputError(f"there is no variable {quoted(given)}; there are {known}{also}")
        factor = to_fraction(value, quoted(given))
        constant += factor * form.constant
        for variable, share in form.terms.items():
            exact[variable] = exact.get(variable, 0) + factor * share
    return Affine({name: value for name, value in exact.items() if value}, constant)


def _converse_for(program: Program, row: Row) -> list[Row]:
    """The rows that stop the model from meeting this one by not counting an item that is right."""
    # The signs of the coefficients for which a lower value of the variable helps to meet the row.
    signs = {sign for sign in (1, -1) if _can_fail(program, row, sign)}
    helps = {name: 1 if value > 0 else -1 for name, value in row.terms.items()}
    if any(-helps.get(u.name, 0) in signs for u in program.blocks.get("u", ())):
        raise InputError("u = 1 allows a weight and does not force one, so u can only be limited")
    z = program.blocks.get("z", ())
    items = [i for i, each in enumerate(z) if helps.get(each.name) in signs]
    if not items or program.order:  # The semidefinite model defines each z by an equation.
        return []
    if program.converse is not None:
        present = {each.name for each in program.rows}
        return [each for each in program.converse(items) if each.name not in present]
    if _always_holds(program, row, items):
        return []
    raise InputError(
        f"in this model {z[items[0]].name} = 0 cannot force its point to be wrong, so the "
        "constraint would be void; only the compact model of a halfspace without a margin can"
    )


def _can_fail(program: Program, row: Row, sign: int) -> bool:
    """Whether the row can fail by a sum that is too large, or for the sign -1 too small."""
    if row.sense == (">=" if sign > 0 else "<="):
        return False
    most = Fraction(0)
    for name, lower, upper, _ in program.variables():
        if value := sign * row.terms.get(name, 0):
            if (end := upper if value > 0 else lower) is None:
                return True
            most += value * end
    return most > sign * row.bound


def _always_holds(program: Program, row: Row, items: Sequence[int]) -> bool:
    """Whether the row is a cut that every solution meets: k + 1 of its items always conflict."""
    is_count = len(items) == len(row.terms) and set(row.terms.values()) == {1}
    if program.is_conflict is None or row.sense != "<=" or not is_count or row.bound < 0:
        return False
    size = math.floor(row.bound) + 1
    if math.comb(len(items), size) > _MOST_SUBSETS:
        return False
    return all(map(program.is_conflict, combinations(items, size)))


def binary_converse(rows: Sequence[Row], items: Sequence[int]) -> list[Row]:
    """For a model in binary x: z is 1 wherever the item's own rows allow that."""
    own: dict[str, list[Row]] = {f"z{i + 1}": [] for i in items}
    for row in rows:
        counted = [name for name in row.terms if name.startswith("z")]
        if len(counted) == 1 and counted[0] in own and row.sense == "<=":
            own[counted[0]].append(row)
    converse = []
    for z, limits in own.items():
        names = sorted({name for row in limits for name in row.terms} - {z})
        for k, values in enumerate(product((0, 1), repeat=len(names)), 1):
            point = dict(zip(names, values, strict=True))
            if all(_value(row.terms, point | {z: 1}) <= row.bound for row in limits):
                # The sum is the distance of x from this point.
                away = {name: 1 - 2 * value for name, value in point.items()}
                converse.append(Row(f"wrong{k}_{z[1:]}", {z: 1, **away}, ">=", 1 - sum(values)))
    return converse


def _value(terms: Terms, point: Mapping[str, int]) -> Number:
    return sum(value * point[name] for name, value in terms.items())
