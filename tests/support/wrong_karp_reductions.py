"""Wrong reductions that random instances would not expose, and wrong ones between decisions."""

from dataclasses import dataclass
from itertools import combinations, product

import networkx as nx

import maxagree as ma
from maxagree import Assignment, textbook
from maxagree.reductions import Guarantee, Reduction, Term
from maxagree.textbook import ClauseDigits, ClauseTriangles, Palette, SplitClauses, SubsetSum


@dataclass
class Exactly3Sat(ma.Decision):
    """As a student writes it. No formula of up to seven such clauses is unsatisfiable."""

    n: int
    clauses: list

    def solutions(self):
        return map(Assignment, product((False, True), repeat=self.n))

    def accepts(self, solution):
        return all(any(solution.values[abs(x) - 1] == (x > 0) for x in c) for c in self.clauses)

    @classmethod
    def random(cls, size, rng):
        n = max(size, 3)
        triples = (rng.sample(range(1, n + 1), 3) for _ in range(size))
        return cls(n, [tuple(v * rng.choice((1, -1)) for v in triple) for triple in triples])


class SoundDigits(ClauseDigits):
    source = Exactly3Sat


class AlwaysYes(Reduction):
    source, target = Exactly3Sat, SubsetSum

    def instance(self, formula):
        return SubsetSum([1] * len(formula.clauses), 1)


class MostClauses(ma.Problem):
    def __init__(self, n, clauses):
        self.n, self.clauses = n, clauses

    solutions, random = Exactly3Sat.solutions, vars(Exactly3Sat)["random"]

    def value(self, solution):
        return sum(any(solution.values[abs(x) - 1] == (x > 0) for x in c) for c in self.clauses)


class CountsTheClauses(Reduction):
    source, target = MostClauses, MostClauses
    guarantee = Guarantee(offset=Term("0", lambda formula: 0))

    def instance(self, formula):
        """Making every literal positive keeps the optimum of a satisfiable formula."""
        return MostClauses(formula.n, [tuple(map(abs, clause)) for clause in formula.clauses])

    def forward(self, formula, solution, margin):
        return Assignment([True] * formula.n)

    def back(self, formula, solution):
        return max(formula.solutions(), key=formula.value) if formula.n < 10 else solution


class ThresholdOneTooLow(ClauseTriangles):
    guarantee = Guarantee(threshold=Term("m - 1", lambda formula: len(formula.clauses) - 1))


class ThreeSpareNumbers(ClauseDigits):
    def instance(self, formula):
        image = super().instance(formula)
        return SubsetSum(image.numbers + image.numbers[2 * formula.n :: 2], image.total)


class TrustsTheColourNames(Palette):
    def back(self, formula, colours):
        return Assignment(colours[2 * v + 1] == 1 for v in range(1, formula.n + 1))


class FirstTenClauses(Reduction):
    source, target = textbook.Sat, textbook.ThreeSat

    def instance(self, formula):
        return SplitClauses().instance(textbook.Sat(formula.n, formula.clauses[:10]))


class RaisesOnLongClauses(SplitClauses):
    def instance(self, formula):
        return super().instance(formula) if max(map(len, formula.clauses)) < 5 else {}["long"]


class Unsolvable(SubsetSum):
    def solutions(self):
        return []


class HidesTheSolutions(ClauseDigits):
    def instance(self, formula):
        image = super().instance(formula)
        return image if len(image.numbers) < 12 else Unsolvable(image.numbers, image.total)


@dataclass
class Domination(ma.Problem):
    graph: nx.Graph

    sense = "min"

    def solutions(self):
        return ma.Subsets(self.graph)

    def feasible(self, chosen):
        return all(v in chosen or not chosen.isdisjoint(near) for v, near in self.graph.adjacency())

    def value(self, chosen):
        return len(chosen)

    @classmethod
    def random(cls, size, rng):
        return cls(nx.gnm_random_graph(size, size, seed=rng.randrange(10**6)))


class Undominating(Domination):
    sense = "max"

    def value(self, chosen):
        return len(self.graph) - len(chosen)


class OnlyAStarRefutesIt(Reduction):
    source, target = Domination, Undominating
    guarantee = Guarantee(scale=-1, offset=Term("n", lambda p: len(p.graph)), alpha=25)

    def instance(self, problem):
        return Undominating(problem.graph)

    def forward(self, problem, chosen, margin=0):
        return chosen

    back = forward


class OnlyACliqueRefutesIt(textbook.ComplementSet):
    guarantee = Guarantee(scale=-1, offset=Term("n", lambda graph: graph.n), alpha=14)


class ShortClauses(textbook.Sat):
    @classmethod
    def random(cls, size, rng):
        pools = (rng.choices((1, -1, 2, -2), k=rng.choice((1, 2))) for _ in range(size))
        return cls(2, [tuple(rng.choices(pool, k=rng.randint(1, 4))) for pool in pools])


class SharesItsNewVariable(Reduction):
    source, target = ShortClauses, textbook.ThreeSat

    def instance(self, formula):
        clauses = SplitClauses().instance(formula).clauses
        return textbook.ThreeSat(3, [tuple(max(-3, min(x, 3)) for x in c) for c in clauses])


class SevenLiterals(FirstTenClauses):
    def instance(self, formula):
        return SplitClauses().instance(textbook.Sat(formula.n, [c[:7] for c in formula.clauses]))


class NoNumberThrice(Reduction):
    source = target = SubsetSum

    def instance(self, problem):
        numbers = problem.numbers
        return SubsetSum(
            [x for i, x in enumerate(numbers) if numbers[:i].count(x) < 2], problem.total
        )


class TrustsTheOrderOfEnds(textbook.ComplementGraph):
    def instance(self, graph):
        pairs = combinations(graph.vertices, 2)
        return textbook.Clique(graph.n, [pair for pair in pairs if pair not in graph.edges])


class DropsEmptySets(textbook.Transpose):
    def instance(self, system):
        return super().instance(textbook.SetCover(system.n, list(filter(None, system.sets))))


FAILING = {
    SharesItsNewVariable: "yes becomes no",
    SevenLiterals: "yes becomes no",
    NoNumberThrice: "yes becomes no",
    TrustsTheOrderOfEnds: "",
    DropsEmptySets: "",
    AlwaysYes: "no becomes yes",
    CountsTheClauses: "optimum",
    ThresholdOneTooLow: "",
    ThreeSpareNumbers: "",
    TrustsTheColourNames: "which is not accepted",
    FirstTenClauses: "no becomes yes",
    RaisesOnLongClauses: "KeyError('long') in wrong_karp_reductions.py, line",
    HidesTheSolutions: "with its own `solutions`",
    OnlyAStarRefutesIt: "over 25 times",
    OnlyACliqueRefutesIt: "over 14 times",
}


@dataclass
class Planted(ma.Decision):
    numbers: list

    def solutions(self):
        return combinations(self.numbers, 2)

    def accepts(self, pair):
        return sum(pair) == 0

    @classmethod
    def random(cls, size, rng):
        return cls([1, -1, *(rng.randint(-9, 9) for _ in range(size))])


class NeverMeetsANo(Reduction):
    source = target = Planted

    def instance(self, problem):
        return Planted([0, 0, *problem.numbers])


class ShortNumbers(SubsetSum):
    @classmethod
    def random(cls, size, rng):
        return cls([rng.randint(1, 9) for _ in range(size)], rng.randint(1, 9 * size))


class SolvesItsInstance(Reduction):
    source, target = ShortNumbers, SubsetSum

    def instance(self, problem):
        sums = 1
        for number in problem.numbers:
            sums |= sums << number
        return SubsetSum([1], 1 if sums >> problem.total & 1 else 2)


class Misread(SubsetSum):
    def pulp_model(self, model):
        return SubsetSum(self.numbers[1:] or [0], self.total).pulp_model(model)


class RestsOnAWrongModel(ClauseDigits):
    target = Misread

    def instance(self, formula):
        return Misread(**vars(super().instance(formula)))


class SmallBigM(textbook.IndependentSet):
    def rows(self, x):
        """This is right only if no vertex has over eight neighbours."""
        return [sum(x[u] for u in x if (u, v) in self.joined) + 8 * x[v] <= 8 for v in x]


class RestsOnASmallBigM(textbook.ComplementGraph):
    source = SmallBigM


UNDECIDED = {
    RestsOnASmallBigM: "SmallBigM.pulp_model is wrong",
    NeverMeetsANo: "0 no-instances",
    SolvesItsInstance: "the images do not grow",
    RestsOnAWrongModel: "Misread.pulp_model is wrong",
}
