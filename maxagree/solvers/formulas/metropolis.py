"""The kernels of simulated annealing, on a formula written as a quadratic polynomial.

Annealing tracks several *sums* of wrong weight: first that of all clauses, which is the cost, and
then that of each cap, less its limit. The energy is the cost, plus a multiple of each cap's excess.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maxagree.numerics.kernels import inner, kernel
from maxagree.solvers.formulas.literals import Ints, merged, numbered
from maxagree.stopping import Poll

Indices = NDArray[np.uint32]  # Unsigned, since numba tests a signed index for being negative.
Floats = NDArray[np.float64]
Caps = Sequence[tuple[Ints, int]]
"""The rows of each, and the most weight that may be wrong in them."""

_STRIDE = 1_000_003
"""A prime, so that the sweeps start from every place in the table of noise in turn."""
_MULTIPLIER_STEP = 1.15
"""After each sweep a multiplier grows or shrinks by this factor, to keep a run near the limit."""
_LOWEST_MULTIPLIER, _HIGHEST_MULTIPLIER = 2.0**-6, 2.0**60


class Polynomial(NamedTuple):
    """Each sum as a constant, plus linear terms, plus the couplings of pairs that are both true.

    A *field* is what true costs more than false, for one variable in one sum, while the others
    stay. Field v is that of variable v in the cost. The fields in the caps come after those.
    """

    constant: Ints
    linear: Ints
    """The fields while every variable is false."""
    first: Indices
    """Variable v is coupled to the fields at ``first[v] : first[v + 1]``."""
    target: Indices
    coupling: Ints
    first_in_caps: Indices
    """Its own fields in the caps are ``first_in_caps[v] : first_in_caps[v + 1]``."""
    sum_of: Indices
    """For each field, its sum."""

    @classmethod
    def of(cls, n: int, clauses: Ints, weights: Ints, caps: Caps, poll: Poll) -> "Polynomial":
        members = [np.arange(len(clauses)), *(rows for rows, _ in caps)]
        rows, sums = np.concatenate(members), len(members)
        own_sum = np.repeat(np.arange(sums), [len(each) for each in members])
        weight, variables = weights[rows], (np.abs(clauses) - 1).take(rows, axis=0)
        fields, in_caps = variables.copy(), slice(len(clauses), None)
        poll()
        keys, places = numbered((variables[in_caps] * sums + own_sum[in_caps, None]).ravel())
        fields[in_caps] = n + places.reshape(-1, 2)
        poll()

        # A literal is false to the degree base + slope * x, and a clause to the product of two.
        base = (clauses > 0).take(rows, axis=0).astype(np.int8)
        slope = 1 - 2 * base
        constant = -np.array([0, *(most for _, most in caps)], np.int64)
        np.add.at(constant, own_sum, weight * base[:, 0] * base[:, 1])
        poll()
        linear = np.zeros(n + len(keys), np.int64)
        np.add.at(linear, fields.ravel(), (weight[:, None] * slope * base[:, ::-1]).ravel())
        product, is_square = weight * slope[:, 0] * slope[:, 1], fields[:, 0] == fields[:, 1]
        np.add.at(linear, fields[is_square, 0], product[is_square])
        poll()

        arcs = (variables * len(linear) + fields[:, ::-1]).compress(~is_square, axis=0).ravel()
        poll()
        arcs, coupling = merged(arcs, product[~is_square].repeat(2))
        poll()
        tail, target = np.divmod(arcs, len(linear))
        return cls(
            constant,
            linear,
            first=np.searchsorted(tail, np.arange(n + 1)).astype(np.uint32),
            target=target.astype(np.uint32),
            coupling=coupling,
            first_in_caps=(n + np.searchsorted(keys, sums * np.arange(n + 1))).astype(np.uint32),
            sum_of=np.concatenate([np.zeros(n), keys % sums]).astype(np.uint32),
        )


@kernel
def anneal(polynomial: Polynomial, values: Ints, temperatures: Floats, noise: Floats) -> None:
    """One Metropolis sweep over `values` at each temperature.

    A flip is made unless its rise exceeds the temperature times a number of `noise`, whose
    distribution is exponential. Each sweep reads that table from another place, which is as good
    as drawing new numbers and costs nothing.
    """
    field, _ = _evaluate(polynomial, values)
    for sweep in range(len(temperatures)):
        own = noise[sweep * _STRIDE % (len(noise) - len(values)) :]
        temperature = temperatures[sweep]
        for variable in range(len(values)):
            if (1 - 2 * values[variable]) * field[variable] <= temperature * own[variable]:
                _flip(polynomial, values, field, variable)


@kernel
def anneal_under_caps(
    polynomial: Polynomial,
    values: Ints,
    best: Ints,
    multipliers: Floats,
    temperatures: Floats,
    noise: Floats,
    is_lagrangian: bool,
) -> Ints:
    """The same, while `best` takes each better feasible assignment. Returns the last sums.

    A cap's multiplier rises while it is passed. If `is_lagrangian`, they are fixed instead, and
    paid below the limits too. Only a flip that goes uphill uses up a number of `noise`.
    """
    n = len(values)
    _, sums = _evaluate(polynomial, best)
    least = sums[0] if _is_feasible(sums) else 2**62
    field, sums = _evaluate(polynomial, values)
    # Only the variables flipped since the last record are copied, or a descent would be quadratic.
    changed, is_changed, changes, draw = np.arange(n), np.ones(n, np.int64), n, 0
    for sweep in range(len(temperatures)):
        if draw + n > len(noise):
            draw = sweep * _STRIDE % (len(noise) - n)
        for variable in range(n):
            step = 1 - 2 * values[variable]
            rise = float(step * field[variable])
            for own in _fields_in_caps(polynomial, variable):
                cap, change = polynomial.sum_of[own], step * field[own]
                if not is_lagrangian:
                    change = max(sums[cap] + change, 0) - max(sums[cap], 0)
                rise += multipliers[cap] * change
            if rise > 0:
                draw += 1
                if rise > temperatures[sweep] * noise[draw - 1]:
                    continue
            _flip(polynomial, values, field, variable)
            _add_to_sums(polynomial, field, sums, variable, step)
            if not is_changed[variable]:
                changed[changes], is_changed[variable] = variable, 1
                changes += 1
            if sums[0] < least and _is_feasible(sums):
                for place in range(changes):
                    best[changed[place]], is_changed[changed[place]] = values[changed[place]], 0
                least, changes = sums[0], 0
        if not is_lagrangian:
            _adapt_multipliers(multipliers, sums)
    return sums


@kernel
def partition_crossover(polynomial: Polynomial, best: Ints, other: Ints) -> None:
    """Copy into `best` each connected part of the difference that does not raise its cost.

    The parts share no clause, so a large formula gains from a run that is worse as a whole.
    There must be no caps.
    """
    field, _ = _evaluate(polynomial, best)
    part = np.empty(len(best), np.int64)
    seen = np.zeros(len(best), np.int64)
    for start in range(len(best)):
        if seen[start] or best[start] == other[start]:
            continue
        part[0], seen[start] = start, 1
        size = done = rise = 0
        while done <= size:
            variable = part[done]
            rise += (1 - 2 * best[variable]) * field[variable]
            _flip(polynomial, best, field, variable)
            done += 1
            for place in range(polynomial.first[variable], polynomial.first[variable + 1]):
                neighbour = polynomial.target[place]
                if not seen[neighbour] and best[neighbour] != other[neighbour]:
                    size += 1
                    part[size], seen[neighbour] = neighbour, 1
        for place in range(done if rise > 0 else 0):
            _flip(polynomial, best, field, part[place])


@kernel
def _evaluate(polynomial: Polynomial, values: Ints) -> tuple[Ints, Ints]:
    """The fields and the sums of an assignment."""
    field, sums = polynomial.linear.copy(), polynomial.constant.copy()
    so_far = np.zeros(len(values), np.int64)
    for variable in range(len(values)):
        if values[variable]:
            _flip(polynomial, so_far, field, variable)
            _add_to_sums(polynomial, field, sums, variable, 1)
    return field, sums


@inner
def _flip(polynomial: Polynomial, values: Ints, field: Ints, variable: int) -> None:
    step = 1 - 2 * values[variable]
    values[variable] += step
    for place in range(polynomial.first[variable], polynomial.first[variable + 1]):
        field[polynomial.target[place]] += step * polynomial.coupling[place]


@inner
def _add_to_sums(polynomial: Polynomial, field: Ints, sums: Ints, variable: int, step: int) -> None:
    sums[0] += step * field[variable]
    for own in _fields_in_caps(polynomial, variable):
        sums[polynomial.sum_of[own]] += step * field[own]


@inner
def _fields_in_caps(polynomial: Polynomial, variable: int) -> range:
    return range(polynomial.first_in_caps[variable], polynomial.first_in_caps[variable + 1])


@inner
def _adapt_multipliers(multipliers: Floats, sums: Ints) -> None:
    """Multipliers fall only while no cap is passed, or else many caps would never all hold."""
    is_feasible = _is_feasible(sums)
    for cap in range(1, len(multipliers)):
        if is_feasible:
            multipliers[cap] = max(multipliers[cap] / _MULTIPLIER_STEP, _LOWEST_MULTIPLIER)
        elif sums[cap] > 0:
            multipliers[cap] = min(multipliers[cap] * _MULTIPLIER_STEP, _HIGHEST_MULTIPLIER)


@inner
def _is_feasible(sums: Ints) -> bool:
    cap = 1
    while cap < len(sums) and sums[cap] <= 0:
        cap += 1
    return cap == len(sums)
