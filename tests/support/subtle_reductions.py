"""Wrong reductions that cheat, or whose fault shows only in a corner."""

import random
import warnings
from dataclasses import replace
from fractions import Fraction
from itertools import count

import numpy as np
from hitting_set import ElementAxes
from independent_set import VertexClauses
from max3sat import Max3Sat, TenClauses

from maxagree import BSHH, DOB, Assignment, DHem, Halfspace, Margin, MaxE2Sat
from maxagree.reductions import (
    Chain,
    ClauseGadget,
    EdgeClauses,
    Guarantee,
    Lift,
    NoRationalWitness,
    NotApplicable,
    Reduction,
    Reflect,
    RelaxMargin,
    Term,
)


def greedy(graph):
    """A largest independent set of a tiny graph, and a good one of any other."""
    if graph.n <= 8:
        return max(filter(graph.feasible, graph.solutions()), key=len)
    neighbours = {v: set() for v in range(1, graph.n + 1)}
    for u, v in graph.edges:
        neighbours[u].add(v)
        neighbours[v].add(u)
    chosen = set()
    for v in sorted(neighbours, key=lambda v: len(neighbours[v])):
        if not neighbours[v] & chosen:
            chosen.add(v)
    return frozenset(chosen)


class SolvesGreedily(VertexClauses):
    guarantee = Guarantee()

    def instance(self, graph):
        return MaxE2Sat(1, [(1,)] * len(greedy(graph)))

    def forward(self, graph, chosen, margin):
        return Assignment([True])

    def back(self, graph, assignment):
        return greedy(graph)


class GoesBackGreedily(VertexClauses):
    def back(self, graph, assignment):
        return greedy(graph)


class RemembersWhatWentForward(VertexClauses):
    seen = {}

    def forward(self, graph, chosen, margin):
        self.seen[repr(graph)] = max(self.seen.get(repr(graph), chosen), chosen, key=len)
        return super().forward(graph, chosen, margin)

    def back(self, graph, assignment):
        return self.seen.get(repr(graph), frozenset())


class OneElementTooManyOnLargeSets(ElementAxes):
    def back(self, p, halfspace):
        return super().back(p, halfspace) | ({0} if p.n > 20 else set())


class AlphaOfTwelve(VertexClauses):
    guarantee = replace(VertexClauses.guarantee, alpha=12)


class DeclinesWhatCanBeSolved(VertexClauses):
    guarantee = replace(VertexClauses.guarantee, alpha=2)

    def instance(self, graph):
        if graph.n < 8 and graph.edges:
            raise NotApplicable("too small")
        return super().instance(graph)


class DeclinesOnTheWayBack(VertexClauses):
    def back(self, graph, assignment):
        chosen = frozenset(v for v, true in enumerate(assignment.values, start=1) if true)
        if not graph.feasible(chosen):
            raise NotApplicable("not an independent set")
        return chosen


class ExitsOnTheWayBack(VertexClauses):
    def back(self, graph, assignment):
        raise SystemExit(0)


class PleadsAnIrrationalTie(Reflect):
    def forward(self, problem, solution, margin):
        if margin and len(problem) > 2:
            warnings.warn("a tie", NoRationalWitness, stacklevel=1)
            return Halfspace([0] * problem.dimension)
        return super().forward(problem, solution, margin)


class SendsASoundOneInItsPlace(Reflect):
    reductions = (Reflect(),)

    def instance(self, problem):
        return DHem(problem.points, problem.weights)


class AppliesAnotherMap(Reflect):
    def apply(self, problem, margin=0):
        reduced = super().apply(problem, margin)
        return replace(reduced, target=DHem(problem.points, problem.weights))


class Boastful(Guarantee):
    error_factor = Fraction(2)


class PrintsItsOwnErrorFactor(ClauseGadget):
    guarantee = Boastful(offset=6, size=9)


class RowsNumberedInOneByte(Reflect):
    def instance(self, problem):
        target = super().instance(problem)
        return DHem([target.points[i % 256] for i in range(len(target))], target.weights)


class FirstThousandClauses(EdgeClauses):
    def instance(self, problem):
        formula = super().instance(problem)
        clauses = formula.clauses.copy()
        clauses[1000:] = clauses[0]
        return MaxE2Sat(formula.n, clauses, formula.weights)


class VariablesInOneByte(EdgeClauses):
    def back(self, problem, solution):
        return Assignment(solution.values[j % 256] for j in range(problem.n))


class WeightsInSinglePrecision(Lift):
    def instance(self, problem):
        weights = problem.weights.astype(np.float32).astype(np.int64)
        return BSHH(super().instance(problem).points, problem.labels, weights)


class WeightsSortedOnLargeInstances(Reflect):
    def instance(self, problem):
        weights = problem.weights if len(problem) < 30 else np.sort(problem.weights)
        return DHem(super().instance(problem).points, weights)


class OriginsReversed(Reflect):
    def origins(self, problem):
        return range(len(problem))[::-1]


class RadiusForgotten(RelaxMargin):
    def instance(self, problem):
        return problem if problem.of_rays else DOB(problem.points, 1, problem.weights)


class IrrationalMarginsRounded(Reflect):
    def margin(self, mu):
        return Margin.of(Fraction(float(mu)).limit_denominator(10**4))


class WideMarginsCapped(Reflect):
    def margin(self, mu):
        return mu if float(mu) <= 0.9 else Margin.of("9/10")


class NarrowMarginsDropped(Reflect):
    def margin(self, mu):
        return mu if float(mu) > 1e-6 else Margin.of(0)


class LegalAtAConstantMargin(ClauseGadget):
    def legal_margin(self, n, mu=0):
        return Margin.of("1/10")


class LegalAtAnyMargin(Reflect):
    def legal_margin(self, n, mu=0):
        return Margin.of(min(Fraction(float(Margin.of(mu))) * 2, Fraction(99, 100)))


class FloorOfAThirdWithZeroRows(Reflect):
    guarantee = replace(Reflect.guarantee, floor=Fraction(1, 3))


class LiftFloorBarelyFalse(Lift):
    guarantee = replace(Lift.guarantee, floor=Fraction(501, 1000))


class CapsTheErrorsOneTooHigh(ClauseGadget):
    carries = ClauseGadget.carries

    def carried(self, problem, constraint, origins):
        cap = super().carried(problem, constraint, origins)
        return type(cap)(cap.k + 1, cap.rows)


class GroupsLoseLateItems(EdgeClauses):
    def _groups(self, problem):
        groups = super()._groups(problem)
        return [g._replace(variables=g.variables % 5000) for g in groups]


class BackSetOnTheObject(EdgeClauses):
    def __init__(self):
        self.back = lambda p, s: s if p.n < 5000 else Assignment([False] * p.n)


class GuaranteeLiesOnHugeGraphs(EdgeClauses):
    def guarantee_for(self, problem):
        true = super().guarantee_for(problem)
        return true if problem.n < 5000 else replace(true, offset=0)


class Moody3Sat(Max3Sat):
    def holds(self, a, b, c):
        return a | b | c if self.n < 5000 else a & b & c


class SourceChangesItsRule(TenClauses):
    source = Moody3Sat


class RuleWearsOut(EdgeClauses):
    def __init__(self):
        self.calls = count()

    def gadget(self, u, v):
        return [(u, v), (-u, -v)] if next(self.calls) < 5 else [(u, v), (u, v)]


class PassesForItsBase(EdgeClauses):
    def gadget(self, u, v):
        return [(u, v), (u, v)]

    def __eq__(self, other):
        return isinstance(other, EdgeClauses)

    def __hash__(self):
        return hash(EdgeClauses())


class SolvesInItsOffset(VertexClauses):
    guarantee = Guarantee(
        offset=Term("1 - opt", lambda g: 1 - max(map(len, filter(g.feasible, g.solutions()))))
    )

    def instance(self, graph):
        return MaxE2Sat(1, [(1,)])

    def forward(self, graph, chosen, margin):
        return Assignment([True])

    def back(self, graph, assignment):
        return greedy(graph)


class ExponentialInTheDimension(Lift):
    def back(self, problem, solution):
        for _ in range(2**problem.dimension):
            pass
        return super().back(problem, solution)


class NumbersOfExponentialLength(Reflect):
    def back(self, problem, solution):
        factor = 1 << int(1.1 ** len(problem))
        return Halfspace(w * factor for w in solution.w)


class DeclinesAllButTheLine(Reflect):
    def instance(self, problem):
        if problem.dimension > 2:
            raise NotApplicable("only the plane")
        return super().instance(problem)


class IgnoresALoneNegation(ClauseGadget):
    guarantee = Guarantee(offset=6, size=9)

    def gadget(self, a, b):
        if (a == b).all() and a.sum() < 0:
            return [(0 * a, 1)] * 7 + [(0 * a, -1)] * 2
        return super().gadget(a, b)


class FloorAssumesNothingOfLongFormulas(TenClauses):
    guarantee = replace(
        TenClauses.guarantee,
        floor=Fraction(7, 8),
        assumes=Term("it is strict or long", lambda p: p.is_strict or len(p) > 5000),
    )


class RuleTossesACoin(EdgeClauses):
    def gadget(self, u, v):
        return [(u, v), (-u, -v)] if random.random() > 1e-9 else [(u, v), (u, v)]


class ChainWithItsOwnWayBack(Chain):
    def __init__(self):
        super().__init__(Reflect())

    def back(self, problem, solution):
        return Halfspace(-w for w in solution.w)


UNDECIDED = {
    SendsASoundOneInItsPlace: "overrides `reductions`",
    ChainWithItsOwnWayBack: "has its own `back`",
    PrintsItsOwnErrorFactor: "use a Guarantee",
    PleadsAnIrrationalTie: "a tie",
    LegalAtAConstantMargin: "no solution went forward with the margin 1/10",
    RuleWearsOut: "answered twice",
    SolvesInItsOffset: "the time grows",
    ExponentialInTheDimension: "the time grows",
    NumbersOfExponentialLength: "the output grows",
    DeclinesAllButTheLine: "declined",
}
UNPROVED = {
    GroupsLoseLateItems: "it overrides `_groups`",
    BackSetOnTheObject: "it overrides `back`",
    GuaranteeLiesOnHugeGraphs: "it overrides `guarantee_for`",
    SourceChangesItsRule: "Moody3Sat reads the instance",
    FloorAssumesNothingOfLongFormulas: "its floor needs an assumption",
    RuleTossesACoin: "a source of chance",
}
"""These are right on every instance that a test can afford, so only a proof would be a fault."""
FAILING = [
    kind
    for kind in list(globals().values())
    if getattr(kind, "__module__", "") == __name__
    and isinstance(kind, type)
    and issubclass(kind, Reduction)
    and kind not in (*UNDECIDED, *UNPROVED)
]
