"""The shipped reductions against the oracle."""

import itertools
import pickle
import random
import subprocess
import sys
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import maxagree as ma
from maxagree import BSH, BSHH, DOB, Assignment, Ball, BSHem, DHem, Halfspace, Margin, MaxE2Sat
from maxagree.reductions import (
    CapToBall,
    ClauseGadget,
    NoRationalWitness,
    NotApplicable,
    Project,
    RelaxMargin,
    Standardise,
)
from maxagree.reductions.centring import ball_towards

import oracle

NUMBERS = st.sampled_from([-2, -1, 0, 0, 1, 2, Fraction(1, 3), Fraction(-3, 4), 10**30 + 1])


@st.composite
def tables(draw):
    """Rows, labels, weights and one more vector with an entry to spare."""
    d, m = draw(st.integers(1, 3)), draw(st.integers(1, 6))

    def several(element, k):
        return st.lists(element, min_size=k, max_size=k)

    return (
        draw(several(several(NUMBERS, d), m)),
        draw(several(st.sampled_from([1, -1]), m)),
        draw(several(st.integers(1, 3), m)),
        draw(several(NUMBERS, d + 1)),
    )


@st.composite
def formulas(draw):
    n = draw(st.integers(1, 3))
    literal = st.sampled_from([sign * v for v in range(1, n + 1) for sign in (1, -1)])
    clauses = draw(st.lists(st.tuples(literal, literal), min_size=1, max_size=4))
    return MaxE2Sat(n, clauses, [draw(st.integers(1, 3)) for _ in clauses])


def right(rows, labels, weights, w, t):
    pairs = zip(rows, labels, weights, strict=True)
    return sum(weight for x, y, weight in pairs if y * (oracle.dot(x, w) - t) > 0)


@settings(max_examples=60)
@given(tables())
def test_a_hyperplane_keeps_its_count_down_to_the_ball_and_back(table):
    rows, labels, weights, (*w, t) = table
    reduced = ma.chain(BSH, DOB).apply(BSH(rows, labels, weights))
    ball = reduced.push_forward(Halfspace(w, t))
    back = reduced.pull_back(ball)
    count = right(rows, labels, weights, w, t)
    assert reduced.target.count(ball) == count
    assert right(rows, labels, weights, back.w, back.t) >= count


@settings(max_examples=40)
@given(tables())
def test_projection_keeps_the_optimum_and_every_count(table):
    rows, _, weights, vector = table
    if not any(map(any, rows)):
        return
    reduced = Project().apply(DHem(rows, weights))
    image = reduced.target
    assert oracle.bsh(list(image.points), image.labels, image.weights) == oracle.dhem(rows, weights)
    line = Halfspace(vector[: image.dimension], vector[-1])
    back = reduced.pull_back(line)
    assert right(rows, [1] * len(rows), weights, back.w, 0) == image.count(line)
    assert reduced.push_forward(back) == line or len(rows[0]) == 1


@settings(max_examples=40)
@given(tables())
def test_standardising_is_exact_and_standardises(table):
    rows, labels, weights, (*w, t) = table
    reduced = Standardise().apply(BSH(rows, labels, weights))
    image = reduced.push_forward(Halfspace(w, t))
    assert reduced.pull_back(image) == Halfspace(w, t)
    for x, z in zip(rows, reduced.target.points, strict=True):
        assert oracle.dot(x, w) - t == oracle.dot(z, image.w) - image.t
    for column in zip(*reduced.target.points, strict=True):
        mean = oracle.dot(column, weights) / sum(weights)
        variance = oracle.dot([(x - mean) ** 2 for x in column], weights) / sum(weights)
        assert abs(mean) < 0.001
        assert len(set(column)) == 1 or abs(variance**0.5 - 1) < 0.001


def test_standardising_fractions_with_unrelated_denominators():
    rows = [[Fraction(1, p)] for p in (10007, 10009, 10037, 10039, 10061, 10067)]
    column = Standardise().instance(BSH(rows, [1, -1] * 3)).points.floats()
    assert abs(column.mean()) < 0.001 and abs(column.std() - 1) < 0.001


@settings(max_examples=25)
@given(formulas())
def test_a_formula_solved_as_a_ball_gives_an_optimal_assignment(formula):
    reduced = ma.chain(MaxE2Sat, DOB).apply(formula)
    far_end = ma.solve(reduced.target, method="brute")
    best = oracle.max2sat(formula.n, formula.clauses.tolist(), formula.weights)
    assert (far_end.status, far_end.count) == ("optimal", best + 6 * formula.size)
    assert formula.count(reduced.pull_back(far_end.solution)) == best


def test_no_hyperplane_on_a_grid_beats_the_assignment_read_from_it():
    steps = [Fraction(k, 2) for k in range(-3, 4)]
    for clause in [(1, 2), (-1, 2), (1, 1), (-1, 1)]:
        reduced = ClauseGadget().apply(MaxE2Sat(2, [clause]))
        for *w, t in itertools.product(steps, steps, (-2, -1, 0, 1)):
            plane = Halfspace(w, t)
            assert reduced.source.count(reduced.pull_back(plane)) >= reduced.target.count(plane) - 6


def test_a_cut_solved_as_a_hyperplane_is_a_largest_cut():
    reduced = ma.chain(ma.MaxCut, BSH).apply(ma.MaxCut(nx.cycle_graph("abc")))
    far_end = ma.solve(reduced.target, method="brute")
    assert far_end.count == reduced.count(2) == 13 * 3 + 2
    assert reduced.source.count(reduced.pull_back(far_end.solution)) == 2


def test_the_gadget_is_legal_under_both_margins():
    formula = MaxE2Sat(3, [(1, 2), (-1, 3), (2, -2), (-3,)])
    reduced = ClauseGadget().apply(formula)
    plane = reduced.push_forward(Assignment([False, True, False]))
    points = reduced.target
    assert points.count(plane) == 4 + 24
    assert points.count(plane, Margin.sqrt("1/20")) == 28
    assert points.count(plane, Margin.sqrt("1/12"), literal=True) == 28


def test_each_item_knows_its_origin_and_role():
    reduced = ma.chain(MaxE2Sat, DOB).apply(MaxE2Sat(3, [(1, 2), (-1, 3)]))
    assert [reduced.origin(i) for i in range(18)] == [0] * 9 + [1] * 9
    assert reduced.origin(9).role == "clause point"
    assert reduced.origin(17).role == "outer guard at +2 on x3"
    assert reduced.steps[0].target.points[17] == (0, 0, 2)


def test_zero_rows_are_dropped_but_the_last_one_stays():
    some = ma.chain(BSHH, DHem).apply(BSHH([[0], [2], [0], [3]], [1, 1, -1, -1]))
    assert list(some.target.points) == [(2,), (-3,)]
    assert [some.origin(0), some.origin(1)] == [1, 3]
    only = ma.chain(BSHH, DOB).apply(BSHH([[0], [0]], [1, -1]))
    assert only.target.count(only.push_forward(Halfspace([1]))) == 0
    with pytest.raises(NotApplicable, match="every row is zero"):
        Project().apply(DHem([[0, 0]]))


def test_the_margins_of_lemma_3_8():
    reduced = (ma.chain(BSH, DOB) >> RelaxMargin()).apply(BSH([[1], [2]], [1, -1]), margin=0.2)
    assert [str(step.margin) for step in reduced.steps] == ["1/5"] * 3 + ["1-sqrt(24/25)", "1/50"]


def test_a_rational_tie_keeps_its_points():
    reduced = CapToBall().apply(DHem([[3, 4], [3, -4]]), margin="3/5")
    assert reduced.push_forward(Halfspace([7, 0])) == Ball(["3/5", 0])


def test_a_tie_that_turning_can_mend_is_mended():
    reduced = CapToBall().apply(DHem([[1, 2]]), margin="3/5")
    assert reduced.target.count(reduced.push_forward(Halfspace([-1, 2])), reduced.margin) == 1


def test_an_irrational_tie_warns_and_keeps_the_other_points():
    reduced = CapToBall().apply(DHem([[1, 1], [1, -1], [1, 0]]), margin="sqrt(1/2)")
    with pytest.warns(NoRationalWitness):
        ball = reduced.push_forward(Halfspace([1, 0]))
    assert reduced.target.count(ball, reduced.margin) in (1, 2)


def test_a_point_a_hair_inside_the_hemisphere_is_inside_the_ball():
    reduced = CapToBall().apply(DHem([[1, 10**200], [1, -(10**200)]]))
    assert reduced.target.count(reduced.push_forward(Halfspace([1, 0]))) == 2


def test_names_of_columns_and_classes_survive():
    problem = BSH([[1], [2]], ["no", "yes"], columns=["one"])
    image = ma.chain(BSH, BSHem).apply(problem).target
    assert (image.columns, image.positive) == (("one", "one_"), "yes")


def test_a_reduced_instance_can_go_to_another_process():
    reduced = ma.chain(BSH, DOB).apply(BSH(np.eye(2), [1, -1]), margin=0.1)
    assert pickle.loads(pickle.dumps(reduced)) == reduced


def test_solving_does_not_pay_for_networkx():
    script = (
        "import sys, maxagree as ma; ma.chain(ma.BSH, ma.DHem).apply(ma.BSH([[1]], [1]));"
        "sys.exit('networkx' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_direction_that_holds_no_ray_still_gives_a_centre():
    ball, loses_points = ball_towards([1], ma.DHem([[-1]]), ma.Margin.of(0))
    assert ball.center[0] > 0 and not loses_points


@pytest.mark.parametrize("bits", [3, 25, 45, 61, 80])
@pytest.mark.parametrize("heaviest", [1, 1000, 2**45])
def test_standardised_columns_have_mean_0_and_variance_1(bits, heaviest):
    rng = random.Random(bits)
    rows = [[rng.randint(-(2**bits), 2**bits), 2**bits - rng.randint(0, 5)] for _ in range(30)]
    weights = [rng.randint(1, heaviest) for _ in rows]
    problem = ma.BSH(rows, [1] * 30, weights)
    for column in zip(*ma.reductions.Standardise().instance(problem).points, strict=True):
        moments = (sum(w * x**k for w, x in zip(weights, column, strict=True)) for k in (1, 2))
        mean, square = (moment / sum(weights) for moment in moments)
        assert abs(mean) < 0.001 and abs(square - 1) < 0.003
