"""A count, in the units of the problem's own field."""

from fractions import Fraction

import pytest

import maxagree as ma


def test_the_objective_of_points_is_their_count():
    points = ma.DHem([[1], [-1]])
    assert (points.objective_at(1), points.objective_sense) == (1, "max")


def test_the_objective_of_a_graph_is_its_cut():
    graph = ma.MaxCut([[0, 1.5, -1], [1.5, 0, 2], [-1, 2, 0]])
    count = graph.count(ma.Assignment([True, False, True]))
    assert (graph.objective_at(count), graph.objective_sense) == (Fraction(7, 2), "max")


def test_the_cost_of_a_formula_includes_its_empty_clauses():
    formula = ma.MaxE2Sat(2, [(1, 2), (-1,), (-2,)], [9, 3, 5], lost_weight=4)
    count = formula.count(ma.Assignment([True, False]))
    assert (formula.objective_at(count), formula.objective_sense) == (7, "min")
    assert formula.take([0]).lost_weight == 4
    assert formula != ma.MaxE2Sat(2, formula.clauses, formula.weights)
    with pytest.raises(ma.InputError, match="lost_weight"):
        ma.MaxE2Sat(1, [(1,)], lost_weight=-1)


def test_a_formula_with_a_value_of_its_own_has_no_cost():
    class TrueVariables(ma.MaxE2Sat):
        def value(self, solution):
            return sum(solution.values)

    problem = TrueVariables(2, [(1, 2)])
    assert (problem.objective_at(2), problem.objective_sense) == (2, "max")
