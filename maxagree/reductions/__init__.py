"""Reductions between the problems. They compose with `>>`, and they never solve.

>>> from maxagree import BSH, DHem, Halfspace
>>> reduced = chain(BSH, DHem).apply(BSH([[1], [3]], [-1, 1]))
>>> reduced.pull_back(Halfspace([1, -2]))
Halfspace(w=[1], t=2)
"""

from maxagree.reductions.applied import Origin, Reduced, Step
from maxagree.reductions.base import (
    Chain,
    NoRationalWitness,
    NotApplicable,
    Reduction,
)
from maxagree.reductions.best_gadgets import (
    FourPoints,
    ParityClauses,
    ParityEdges,
    ParityPoints,
    SevenPoints,
    ThirteenPoints,
)
from maxagree.reductions.centring import CapToBall
from maxagree.reductions.cuts import EdgeClauses
from maxagree.reductions.finding import find_gadget
from maxagree.reductions.gadgets import NO_REPEATS, Gadget
from maxagree.reductions.guarantees import Guarantee, Term
from maxagree.reductions.inapproximability import Hardness, hardness
from maxagree.reductions.lifting import Lift
from maxagree.reductions.nine_points import ClauseGadget
from maxagree.reductions.normalising import Normalise
from maxagree.reductions.projecting import Project
from maxagree.reductions.qubo import RootVertex
from maxagree.reductions.ratios import is_approximation, relative_error
from maxagree.reductions.reflecting import Reflect
from maxagree.reductions.relaxing import RelaxMargin
from maxagree.reductions.routes import REDUCTIONS, chain, graph, paths
from maxagree.reductions.standardising import Standardise

__all__ = [
    "NO_REPEATS",
    "REDUCTIONS",
    "CapToBall",
    "Chain",
    "ClauseGadget",
    "EdgeClauses",
    "FourPoints",
    "Gadget",
    "Guarantee",
    "Hardness",
    "Lift",
    "NoRationalWitness",
    "Normalise",
    "NotApplicable",
    "Origin",
    "ParityClauses",
    "ParityEdges",
    "ParityPoints",
    "Project",
    "Reduced",
    "Reduction",
    "Reflect",
    "RelaxMargin",
    "RootVertex",
    "SevenPoints",
    "Standardise",
    "Step",
    "Term",
    "ThirteenPoints",
    "chain",
    "find_gadget",
    "graph",
    "hardness",
    "is_approximation",
    "paths",
    "relative_error",
]
