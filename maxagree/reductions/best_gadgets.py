"""The gadgets that lead from parity equations to formulas, cuts and hyperplanes.

`verify` proves each, and `find_gadget` finds gadgets with the same offset for their scale.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import permutations, product
from typing import Any

from maxagree.problems import BSH, MaxCut, MaxE2Sat, Parity
from maxagree.reductions.gadgets import NO_REPEATS, Gadget
from maxagree.reductions.guarantees import Guarantee


class ParityClauses(Gadget):
    """Parity -> MaxE2Sat: 11 of 12 clauses can hold if the equation does, and 10 if not."""

    source, target = Parity, MaxE2Sat
    guarantee = Guarantee(offset=10, size=12, floor=Fraction(1, 2))
    auxiliaries = 4

    title = "Turn each equation into twelve clauses"
    citation = "Trevisan, Sorkin, Sudan and Williamson 2000"
    idea = """
        Each of four new variables gets three clauses, for one way to negate an odd number of the
        literals. One of the three must fail for one new variable if the equation holds, and for two
        if it does not.
    """

    def gadget(self, a: int, b: int, c: int, *new: int) -> Iterator[tuple[int, int]]:
        for y, (s, t) in zip(new, product((1, -1), repeat=2), strict=True):
            yield from ((s * a, y), (t * c, y), (-s * t * b, -y))


class ParityEdges(Gadget):
    """Parity -> MaxCut: 12 of 16 signed edges can be right if the equation holds, and 10 if not."""

    source, target = Parity, MaxCut
    guarantee = Guarantee(scale=2, offset=10, size=16, floor=Fraction(1, 2))
    auxiliaries, reference = 4, True

    title = "Turn each equation into sixteen signed edges"
    citation = "Håstad 2001"
    idea = """
        Four new vertices are each joined to the three variables and to a reference, with an even
        number of negations. If the equation holds, each new vertex can get three of its four edges
        right. If not, one gets all four, and the others two each.
    """

    def gadget(self, a: int, b: int, c: int, *others: int) -> Iterator[tuple[int, int]]:
        *new, true = others
        for y, (s, t) in zip(new, product((1, -1), repeat=2), strict=True):
            yield from ((y, s * a), (y, t * b), (y, s * t * c), (y, -true))


class SevenPoints(Gadget):
    """MaxE2Sat -> BSH with opt' = opt + 4m, which gives the 3/418 of Theorem 4.2."""

    source, target = MaxE2Sat, BSH
    guarantee = Guarantee(offset=4, size=7, floor=Fraction(3, 4), assumes=NO_REPEATS)
    threshold = Fraction(-1, 2)

    title = "Turn each clause into seven points"
    idea = "The clause's point is the sum of its literals. The others keep the threshold near 0."

    def gadget(self, a: Any, b: Any) -> Iterator[tuple[Any, int]]:
        yield from ((a + b, +1), (0 * a, +1), (0 * a, +1))
        yield from ((point, -1) for point in (a, -a, b, -b))


class FourPoints(Gadget):
    """MaxE2Sat -> BSH with opt' = opt + 2m."""

    source, target = MaxE2Sat, BSH
    guarantee = Guarantee(offset=2, size=4, floor=Fraction(3, 4), assumes=NO_REPEATS)
    threshold = Fraction(-1, 2)

    title = "Turn each clause into four points"
    idea = """
        The four points form two pairs, one for each literal. A hyperplane gets both points of a
        pair right only if it makes that literal true, and it never gets all four.
    """
    construction = r"""
        1. **The points.** Each variable has an axis. A literal stands for the unit vector on its
           axis, or for the opposite one if it is negated. A clause with the literals $a$ and $b$
           gets the positive points $-2a - 2b$ and $0$, and the negative points $-3a - 2b$ and $-b$.
        2. **Forward.** A true variable gets the weight $1$ and a false one $-1$. Take $t = -1/2$.
        3. **Back.** A variable is true if its weight is positive.
    """
    proof = r"""
        1. **A pair needs its literal.** A right positive point has a greater value than a right
           negative one. For $-2a - 2b$ and $-3a - 2b$ that says $w \cdot a > 0$, and for $0$ and
           $-b$ it says $w \cdot b > 0$.
        2. **A false clause scores at most 2.** Any three of the points include a whole pair, whose
           literal then comes back as true.
        3. **No clause scores 4.** Both $w \cdot a$ and $w \cdot b$ would be positive. Then the
           positive point $-2a - 2b$ would have a smaller value than the negative point $-b$.
        4. **The way forward reaches these scores.** Try the four pairs of truth values: a true
           clause scores 3, and a false one 2.
    """

    def gadget(self, a: Any, b: Any) -> list[tuple[Any, int]]:
        return [(-2 * a - 2 * b, +1), (0 * a, +1), (-3 * a - 2 * b, -1), (-b, -1)]

    def roles(self, *literals: int) -> list[str]:
        return ["first pair", "second pair"] * 2


class ThirteenPoints(Gadget):
    """MaxCut -> BSH with opt' = 3 opt + 7m."""

    source, target = MaxCut, BSH
    guarantee = Guarantee(scale=3, offset=7, size=13, floor=Fraction(1, 2), assumes=NO_REPEATS)
    threshold = Fraction(-1, 2)

    title = "Turn each edge into thirteen points"
    idea = "Seven positive points on the diagonal are all right if the two weights cancel."

    def gadget(self, u: Any, v: Any) -> Iterator[tuple[Any, int]]:
        yield from ((j * (u + v), +1) for j in range(-3, 4))
        guards = ((-3, -2), (-1, -2), (0, -1), (0, 1), (2, 1), (2, 3))
        yield from ((x * u + y * v, -1) for x, y in guards)


# One point of each orbit under the symmetries of the equation, with its label and its weight.
_ORBITS = (
    ((3, 3, 3), +1, 5),
    ((3, 2, 2), +1, 1),
    ((3, 1, 1), +1, 4),
    ((3, 0, 0), +1, 6),
    ((2, 2, 1), +1, 2),
    ((4, 2, 2), -1, 5),
    ((4, 1, 1), -1, 5),
    ((4, 0, 0), -1, 8),
)
_WEIGHTS = {
    ((s * x, t * y, s * t * z), label): weight
    for point, label, weight in _ORBITS
    for (x, y, z), s, t in product(permutations(point), (1, -1), (1, -1))
}


class ParityPoints(Gadget):
    """Parity -> BSH with opt' = 56 opt + 168m, by 76 weighted points: so 1/8 is hard."""

    source, target = Parity, BSH
    guarantee = Guarantee(scale=56, offset=168, size=sum(_WEIGHTS.values()), floor=Fraction(1, 2))
    threshold = Fraction(-7, 2)
    weights = tuple(_WEIGHTS.values())

    title = "Turn each equation into 76 weighted points"
    idea = """
        The points lie in the space of all three literals, so nothing is lost on the way through
        clauses or edges. A linear program chose their weights.
    """

    def gadget(self, a: Any, b: Any, c: Any) -> Iterator[tuple[Any, int]]:
        return ((x * a + y * b + z * c, label) for (x, y, z), label in _WEIGHTS)


GADGETS = (
    ParityClauses(),
    ParityEdges(),
    SevenPoints(),
    FourPoints(),
    ThirteenPoints(),
    ParityPoints(),
)
