"""Problems, reductions and engines of the user's own, and subclasses of the package's."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, product
from pathlib import Path
from random import Random

import networkx as nx
import numpy as np
import pytest
import wrong_reductions as wrong
from hitting_set import ElementAxes, HittingSet
from independent_set import IndependentSet, VertexClauses
from max3sat import Max3Sat, TenClauses

import maxagree as ma
from maxagree.reductions import Guarantee, Reduction, Term, hardness

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")
ROOT = Path(__file__).parents[2]
RAYS = [[1, 0], [-1, 0], [0, 1]]


class Closed(ma.DHem):
    def satisfied(self, solution, margin=0):
        return self.points.floats() @ np.array(solution.w, dtype=float) >= 0


class Exclusive(ma.MaxE2Sat):
    def holds(self, a, b):
        return a != b


def subsets(items):
    return (set(c) for k in range(len(items) + 1) for c in combinations(items, k))


@pytest.mark.parametrize(
    "use",
    [
        *(lambda p, m=m: ma.solve(p, m) for m in ("auto", "cones", "conflicts", "brute", "milp")),
        lambda p: ma.solve(p, certificate="closed.cert"),
        lambda p: ma.check_certificate(p, "open.cert"),
        lambda p: ma.approximate(p, 0.5),
        lambda p: ma.chain(ma.DHem, ma.DOB).apply(p),
        lambda p: ma.write(p, "closed.json"),
        lambda p: ma.write(p, "closed.csv"),
        lambda p: p.formulate(),
    ],
)
def test_a_subclass_with_another_meaning_is_never_taken_for_its_base(use):
    ma.solve(ma.DHem(RAYS), certificate="open.cert")
    with pytest.raises(ma.InputError, match="satisfied"):
        use(Closed(RAYS))
    assert not list(Path().glob("closed.*"))


def test_a_mixin_or_a_count_can_change_the_meaning_too():
    class Doubling:
        def count(self, solution, margin=0):
            return 2 * super().count(solution, margin)

    class Doubled(Doubling, ma.BSH):
        pass

    with pytest.raises(ma.InputError, match="overrides `count`"):
        ma.solve(Doubled([[0], [1]], [1, -1]))


def test_a_changed_formula_is_solved_by_its_own_meaning():
    assert ma.solve(Exclusive(3, [(1, 2), (2, 3), (1, 3)])).bound == 2


def test_a_subclass_that_only_adds_keeps_working():
    class Named(ma.DHem):
        def __init__(self, rows, owner):
            super().__init__(rows)
            self.owner = owner

        def describe(self):
            return self.owner

    problem = Named(RAYS, "me")
    result = ma.solve(problem, certificate="named.cert")
    assert result.count == ma.check_certificate(problem, "named.cert") == 2
    ma.write(problem, "named.json")
    assert ma.read("named.json") == ma.DHem(RAYS)


@pytest.mark.parametrize("seed", range(12))
def test_enumeration_and_reductions_agree_with_brute_force(seed):
    graph, sets = IndependentSet.random(7, Random(seed)), HittingSet.random(5, Random(seed))
    formula = Max3Sat.random(12, Random(seed))
    free = (s for s in subsets(range(1, 8)) if not any(s >= set(e) for e in graph.edges))
    hitting = (s for s in subsets(range(5)) if all(s & members for members in sets.sets))
    satisfied = (
        sum(any(x[abs(v) - 1] == (v > 0) for v in clause) for clause in formula.clauses)
        for x in product((False, True), repeat=formula.n)
    )
    for problem, reduction, optimum in [
        (graph, VertexClauses(), max(map(len, free))),
        (sets, ElementAxes(), min(map(len, hitting))),
        (formula, TenClauses(), max(satisfied)),
    ]:
        for extra in ([], [reduction]):
            result = ma.solve(problem, extra=extra)
            assert (result.value, result.bound, result.status) == (optimum, optimum, "optimal")
            assert len(result.route) > 1 if extra else result.method == "brute"


def test_inequalities_give_a_sound_bound_from_a_poor_answer():
    class Loose(VertexClauses):
        guarantee = Guarantee(beta=2)

    lazy = ma.Engine("lazy", ma.MaxE2Sat, lambda p, *_: ma.Outcome(ma.Assignment([0] * 3), 4))
    path = IndependentSet(3, [(1, 2), (2, 3)])
    result = ma.solve(path, lazy, extra=[Loose()])
    assert (result.value, result.bound, result.status) == (0, 4, "stopped")
    assert ma.solve(path, extra=[Loose()]).bound == 2


def test_a_stopped_enumeration_claims_nothing_and_an_empty_one_is_infeasible():
    stopped = ma.solve(HittingSet(40, [{j} for j in range(40)]), time_limit=0.01)
    infeasible = ma.solve(HittingSet(2, [set()]))
    for result, status in [(stopped, "stopped"), (infeasible, "infeasible")]:
        ma.write(result, "result.json")
        assert result.status == ma.read_result("result.json").status == status
        assert status in str(result)


def test_a_wrong_reduction_is_named_if_one_answer_shows_it():
    with pytest.raises(ma.InputError, match="reduction OffsetOfVertices is wrong"):
        ma.solve(IndependentSet(3, [(1, 2)]), extra=[wrong.OffsetOfVertices()])
    with pytest.raises(ma.InputError, match="cannot vouch for the reduction VertexClauses"):
        ma.solve(IndependentSet(3, []), extra=[VertexClauses()], certificate="graph.cert")


def test_any_plain_data_reads_back_equal_and_other_data_is_refused():
    class Bag(ma.Problem):
        def __init__(self, things):
            self.things, self.graph, self.table = things, nx.path_graph("abc"), np.eye(2)

        def value(self, solution):
            return 0

    bag = Bag([(1, 0.1), {Fraction(1, 3): {"a"}}, frozenset([None]), 10**30])
    ma.write(bag, "bag.json")
    assert ma.read("bag.json") == ma.read("bag.json", Bag) == bag != Bag([])
    with pytest.raises(ma.InputError, match="Bag.things: a function cannot be saved"):
        ma.write(Bag(subsets), "function.json")
    assert not Path("function.json").exists()


def test_what_a_problem_leaves_out_is_named():
    @dataclass
    class Bare(ma.Problem):
        n: int

    class Listed(Bare):
        def solutions(self):
            return range(self.n)

    class Halves(Listed):
        def value(self, solution):
            return solution / 2

    class Same(Reduction):
        source = target = Halves
        instance = back = lambda self, *given: given[-1]

    for mistake, message in [
        (lambda: ma.solve(Bare(1)), "define its `solutions`"),
        (lambda: ma.solve(Listed(1)), "has no `value"),
        (lambda: ma.solve(Halves(2)), "gave 0.5: no whole number"),
        (lambda: ma.verify(Same()), "has no `random"),
        (lambda: ma.plot(Halves(1)), "define `picture`"),
        (lambda: type("Sized", (ma.Problem,), {"__annotations__": {"size": int}}), "another name"),
        (lambda: type("Least", (ma.Problem,), {"sense": "least"}), "'max' or 'min'"),
    ]:
        with pytest.raises(ma.InputError, match=message):
            mistake()


def test_terms_and_signs_compose():
    class Bounded(VertexClauses):
        cubic = Term(
            "no degree is over 3", lambda g: all(d <= 3 for _, d in nx.Graph(g.edges).degree)
        )
        guarantee = Guarantee(offset=VertexClauses.guarantee.offset, alpha=7, assumes=cubic)

    chain = ma.chain(IndependentSet, ma.DHem, extra=[Bounded()])
    path = IndependentSet(3, [(1, 2), (2, 3)])
    assert chain.guarantee.offset_on(path) == chain.apply(path).count(0) == 2 + 6 * 5
    assert chain.guarantee.error_factor == 7 * 9
    theorem = str(hardness(chain, premise="1/100"))
    assert "no degree is over 3 and in the MaxE2Sat" in theorem
    assert "if Bounded is correct: it is tested, but not proved" in theorem
    assert ma.chain(HittingSet, ma.DOB, extra=[ElementAxes()]).guarantee.scale == -1


@pytest.mark.parametrize("name", ["independent_set", "max3sat"])
def test_the_manual_shows_the_example_as_it_is(name):
    code = (ROOT / f"examples/reductions/{name}.py").read_text("utf-8").split('"""', 2)[2].strip()
    assert code in (ROOT / "docs" / "your-own.md").read_text("utf-8")
