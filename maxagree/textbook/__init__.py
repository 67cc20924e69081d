"""The problems that a course starts from, and a classical reduction into each.

They are written as a user's own would be, so their source serves as examples.

>>> from maxagree import chain, solve
>>> formula = ThreeSat(2, [(1, 1, 2), (-1, -1, 2), (-2, -2, -1)])
>>> reduced = chain(ThreeSat, SubsetSum).apply(formula)
>>> reduced.pull_back(solve(reduced.target).solution)
Assignment([False, True])
"""

from fractions import Fraction

from maxagree.reductions.inapproximability import PREMISES, Premise
from maxagree.textbook.formulas import Sat, ThreeSat
from maxagree.textbook.from_formulas import ClauseDigits, ClauseTriangles, Palette, SplitClauses
from maxagree.textbook.from_graphs import (
    ColourVariables,
    ComplementGraph,
    ComplementSet,
    EdgeTriangles,
    IncidentEdges,
    Transpose,
    VertexClauses,
)
from maxagree.textbook.graphs import (
    Clique,
    DominatingSet,
    IndependentSet,
    ThreeColouring,
    VertexCover,
)
from maxagree.textbook.sets import HittingSet, SetCover, SubsetSum

PROBLEMS = (
    Sat,
    ThreeSat,
    IndependentSet,
    VertexCover,
    Clique,
    DominatingSet,
    SetCover,
    HittingSet,
    ThreeColouring,
    SubsetSum,
)
REDUCTIONS = (
    SplitClauses(),
    ClauseTriangles(),
    Palette(),
    ClauseDigits(),
    ColourVariables(),
    ComplementSet(),
    ComplementGraph(),
    EdgeTriangles(),
    IncidentEdges(),
    Transpose(),
    VertexClauses(),
)
PREMISES.update(dict.fromkeys(PROBLEMS, Premise(Fraction(0), "Garey and Johnson 1979")))

__all__ = [kind.__name__ for kind in (*PROBLEMS, *map(type, REDUCTIONS))]
