"""Decisions, thresholds and the textbook; and no pass for want of a test."""

from importlib import import_module
from itertools import combinations, product
from random import Random

import pytest
import wrong_karp_reductions as wrong

import maxagree as ma
from maxagree import textbook
from maxagree.reductions import Guarantee, Reduction, Term
from maxagree.solvers.budget import Budget
from maxagree.solvers.own_models import solve_model
from maxagree.textbook import IndependentSet, SubsetSum, ThreeColouring, ThreeSat, VertexCover

YES = ThreeSat(2, [(1, 1, 2), (-1, -1, 2), (-2, -2, -1)])
NO = ThreeSat(1, [(1, 1, 1), (-1, -1, -1)])


def name(kind):
    return kind.__name__


@pytest.mark.parametrize("kind", wrong.FAILING, ids=name)
def test_a_wrong_reduction_fails(kind, seed_of_verify):
    report = ma.verify(kind(), seed=seed_of_verify)
    assert report.status == "failed" and wrong.FAILING[kind] in str(report)


@pytest.mark.parametrize("kind", wrong.UNDECIDED, ids=name)
def test_what_was_not_put_to_the_test_is_undecided(kind, seed_of_verify):
    report = ma.verify(kind(), samples=10, seed=seed_of_verify)
    assert report.status == "undecided" and wrong.UNDECIDED[kind] in report.reason


@pytest.mark.parametrize("reduction", [*textbook.REDUCTIONS, wrong.SoundDigits()], ids=repr)
def test_a_classical_reduction_passes(reduction):
    report = ma.verify(reduction, samples=2)
    assert report.ok, report
    assert " 0 no-instances" not in str(report)


def optimum(problem):
    """From the definitions, with none of the class's methods. None is no, and 1 is yes."""
    kind, data = type(problem).__name__, vars(problem)
    if kind in ("Sat", "ThreeSat"):
        signs = product(*((v, -v) for v in range(1, data["n"] + 1)))
        return any(all(set(c) & set(true) for c in data["clauses"]) for true in signs) or None
    if kind == "ThreeColouring":
        colourings = product("rgb", repeat=data["n"] + 1)
        return any(all(c[u] != c[v] for u, v in data["edges"]) for c in colourings) or None
    everything = set(range(1, data.get("n", 0) + 1))
    things = data.get("numbers") or (data["sets"] if kind == "SetCover" else everything)
    edges = list(map(set, data.get("edges", ())))
    best, is_allowed = {
        "SubsetSum": (bool, lambda s: sum(s) == data["total"]),
        "SetCover": (min, lambda s: set().union(*s) == everything),
        "HittingSet": (min, lambda s: all(members & set(s) for members in data["sets"])),
        "VertexCover": (min, lambda s: all(edge & set(s) for edge in edges)),
        "IndependentSet": (max, lambda s: not any(edge <= set(s) for edge in edges)),
        "Clique": (max, lambda s: all(set(pair) in edges for pair in combinations(s, 2))),
        "DominatingSet": (
            min,
            lambda s: all(any(u == v or {u, v} in edges for u in s) for v in everything),
        ),
    }[kind]
    sizes = [k for k in range(len(things) + 1) for s in combinations(things, k) if is_allowed(s)]
    return best(sizes) if sizes else None


@pytest.mark.parametrize("kind", textbook.PROBLEMS, ids=name)
def test_a_problem_and_its_model_mean_what_the_textbooks_say(kind, tmp_path):
    for seed in range(6):
        problem = kind.random(6, Random(seed))
        result = ma.solve(problem)
        assert result.value == solve_model(problem, Budget()).solver_bound == optimum(problem)
    ma.write(problem, tmp_path / "problem.json")
    assert ma.read(tmp_path / "problem.json") == problem
    assert kind.__doc__ and any(reduction.target is kind for reduction in textbook.REDUCTIONS)


@pytest.mark.parametrize("kind", [ThreeSat, ThreeColouring, textbook.SetCover], ids=name)
def test_a_picture_shows_the_solution(kind):
    results = (ma.solve(kind.random(5, Random(seed))) for seed in range(20))
    figure = ma.plot(next(result for result in results if result.solution))
    assert figure.legends[0].get_texts()[0].get_text() in ("chosen", "colour 0")


def test_a_model_takes_over_where_enumeration_is_too_slow_and_claims_no_proof():
    ring = VertexCover(61, [(v, v % 61 + 1) for v in range(1, 62)])
    result = ma.solve(ring)
    assert (result.value, result.status, result.method) == (31, "solver-optimal", "milp")
    yes, no = (ma.solve(textbook.Palette().instance(formula)) for formula in (YES, NO))
    assert (yes.status, no.status) == ("optimal", "solver-infeasible")
    with pytest.raises(ma.InputError, match="Misread.pulp_model is wrong"):
        ma.solve(wrong.Misread([2] * 40, 41))


def test_a_threshold_travels_down_to_a_hyperplane():
    chain = ma.chain(ThreeSat, ma.BSH)
    assert chain.guarantee.kind == "Karp reduction"
    for formula in (YES, NO):
        reduced = chain.apply(formula)
        clauses = reduced.steps[-1].source
        best = reduced.steps[-1].push_forward(ma.solve(clauses, "brute").solution)
        is_yes = reduced.target.count(best) >= chain.guarantee.threshold_on(formula)
        assert is_yes == (formula is YES) == (reduced.pull_back(best) is not None)
        status = ma.solve(formula, extra=chain[:2]).status
        assert status == ("optimal" if is_yes else "infeasible")


def test_the_decision_version_of_an_optimum(tmp_path):
    covers, independent = ma.Decision.of(VertexCover), ma.Decision.of(IndependentSet)

    class Complement(Reduction):
        source, target = covers, independent

        def instance(self, question):
            graph = question.problem
            return independent(IndependentSet(graph.n, graph.edges), graph.n - question.k)

    triangle = covers(VertexCover(3, [(1, 2), (2, 3), (1, 3)]), 1)
    ma.write(triangle, tmp_path / "triangle.json")
    assert ma.solve(ma.read(tmp_path / "triangle.json")).status == "infeasible"
    reduced = ma.chain(covers, VertexCover).apply(triangle)
    ma.write_reduced(reduced, tmp_path / "reduced.json")
    import_module("own_reductions")  # It has another class that is called VertexCover.
    assert ma.read_reduced(tmp_path / "reduced.json").pull_back(frozenset({1, 2})) is None
    assert ma.verify(Complement(), samples=4).ok
    assert ma.chain(covers, ma.MaxE2Sat, extra=[Complement()]).guarantee.threshold_on(triangle) == 5


@pytest.mark.parametrize(
    ("source", "target", "guarantee", "message"),
    [
        (ThreeSat, VertexCover, Guarantee(), "say which is yes"),
        (VertexCover, SubsetSum, Guarantee(), r"Decision.of\(VertexCover\)"),
        (ThreeSat, SubsetSum, Guarantee(offset=Term("n", len)), "leave out `guarantee`"),
    ],
)
def test_a_guarantee_must_fit_the_kinds_of_problem(source, target, guarantee, message):
    members = {"source": source, "target": target, "guarantee": guarantee}
    with pytest.raises(ma.InputError, match=message):
        ma.verify(type("Misfit", (Reduction,), members | {"instance": None, "back": None})())
