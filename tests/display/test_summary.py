"""What `print(result)` says."""

import itertools
import random
from fractions import Fraction

import pytest
from pages import Page

import maxagree as ma
from maxagree.problems import Decision


def facts(result):
    return dict(line.split(maxsplit=1) for line in str(result).splitlines())


@pytest.mark.parametrize("seed", range(5))
def test_a_graph_is_summed_up_by_its_cut(seed):
    rng = random.Random(seed)
    pairs = itertools.combinations(range(5), 2)
    edges = [(u, v, Fraction(rng.choice([-9, -1, 2, 30]), 4)) for u, v in pairs]
    sides = itertools.product([0, 1], repeat=5)
    best = max(sum(w for u, v, w in edges if side[u] != side[v]) for side in sides)
    result = ma.solve(ma.MaxCut.of_edges(range(5), edges))
    assert (result.objective, result.objective_bound, result.sense) == (best, best, "max")
    said = facts(result)
    assert list(said)[:3] == ["status", "cut", "bound"]
    assert Fraction(said["cut"].split(",")[0]) == Fraction(said["bound"].split(",")[0]) == best
    assert said["right"].endswith("of 10 edges")


def test_a_stopped_formula_has_a_cost_above_its_bound():
    formula = ma.MaxE2Sat(1, [(1,), (-1,)], [30, 4], lost_weight=3)
    result = ma.Result(formula, ma.Assignment([False]), 32, method="given")
    assert (result.objective, result.objective_bound, result.sense) == (33, 5, "min")
    assert (facts(result)["cost"], facts(result)["bound"]) == ("33, to be minimised", "5, proved")


def test_a_qubo_is_summed_up_by_its_value_and_vector():
    said = facts(ma.solve(ma.QUBO([[-1, 2], [2, -3]])))
    assert (said["x'Qx"], said["solution"]) == ("-3, to be minimised", "x = 0 1")


def test_a_labelled_table_has_each_classs_errors_and_the_constant_classifier():
    table = ma.BSH([[0], [1], [2], [3], [4]], ["no", "no", "ill", "no", "ill"], [1, 1, 1, 1, 5])
    result = ma.Result(table, ma.Halfspace([-1], "-3.5"), 9, method="given")
    said = facts(result)
    assert said["count"] == "8 of 9 in weight right (88.9%); 4 of 5 points"
    assert said["errors"] == "0 of 3 in class no; 1 of 2 in class ill"
    assert said["constant"] == "6 right (66.7%), by always answering class ill"
    assert all(text in Page(result._repr_html_()).text for text in said.values())


@pytest.mark.parametrize(("k", "answer"), [(1, "yes"), (2, "no")])
def test_a_yes_or_no_question_gets_its_answer(k, answer):
    question = Decision.of(ma.MaxE2Sat)(ma.MaxE2Sat(1, [(1,), (-1,)]), k)
    assert facts(ma.solve(question))["answer"] == answer
    claimed = ma.Result(question, None, 1, method="given", solver_optimal=True)
    assert claimed.status == "solver-infeasible" and "float solver" in facts(claimed)["answer"]
    assert facts(ma.Result(question, None, 1, method="given"))["answer"] == "unknown"
