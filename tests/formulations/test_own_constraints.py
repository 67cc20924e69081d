"""The default model keeps the optimum, and what a user adds to a model means what it says."""

import itertools
import random
from fractions import Fraction

import pytest
from small_problems import draw
from test_formulations import FALLING, ROUTES, XOR, by_cvxpy, by_highs, by_mps, by_pulp, by_scip

import maxagree as ma
from maxagree.constraints import IntegerWeights, MaxFeatures, Signs

import oracle


def admits(formulation, values):
    """By substitution, in fractions."""
    program = formulation._program
    inside = all(v.lower <= values[v.name] <= v.upper for v in program.variables())

    def left_side(row):
        slack = row.switch.big_m * (1 - values[row.switch.variable]) if row.switch else 0
        total = sum(a * values[x] for x, a in row.terms.items())
        return total - slack if row.sense == "<=" else total + slack

    sums = [(left_side(row), row) for row in program.rows]
    return inside and all(
        {">=": total >= r.bound, "<=": total <= r.bound, "=": total == r.bound}[r.sense]
        for total, r in sums
    )


@pytest.mark.filterwarnings("ignore:the model kept")
@pytest.mark.parametrize("constraint", [None, MaxFeatures(1), IntegerWeights(2), Signs(["x1"])])
def test_the_default_model_keeps_the_optimum_among_wild_values(constraint):
    for seed in range(6):
        rng = random.Random(seed)
        rows = [[rng.randint(0, 4), rng.randint(0, 4)] for _ in range(7)]
        rows[0][seed % 2] = rng.choice((999999, -(10**9), 10**30))
        labels = [1, -1, *(rng.choice((1, -1)) for _ in rows[2:])]
        problem = ma.BSH(rows, labels).subject_to(*filter(None, [constraint]))
        best = ma.solve(problem, "brute").count if constraint else oracle.bsh(rows, labels)
        f = problem.formulate()
        assert "w1" not in f.variables or admits(f, f.start), seed
        model, value = by_highs(f)
        assert round(value) == problem.count(f.decode(model)) == best, seed


def test_a_gap_too_thin_for_any_compact_model_gets_the_covering_model():
    problem = ma.BSH([[0, 0], [1, 1 + Fraction(1, 10**12)], [2, 2], [3, 3]], [1, -1, 1, 1])
    assert "covering" in repr(problem.formulate()) and by_highs(problem.formulate())[1] == 4
    assert by_highs(problem.formulate(epsilon=1e-5))[1] == pytest.approx(3)
    with pytest.raises(ma.InputError, match="counts 4, needs a gap too thin"):
        problem.formulate(model="compact")


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("size", [1, Fraction(1, 2), 10**6, Fraction(1, 10**6)])
def test_a_normalisation_loses_nothing_and_holds_exactly(route, size, tmp_path):
    problem = ma.BSH([[1960, 5], [1961, 9], [1962, 4], [1963, 7], [1964, 8]], [1, 1, -1, -1, -1])
    f = problem.formulate()
    f.add({"x1": 1}, "==", -size)
    solution = f.decode(route(f, tmp_path)[0])
    assert solution.w[0] == -size and problem.count(solution) == 5


def test_limits_on_weights_agree_with_a_search_over_thresholds():
    for seed in range(10):
        rng = random.Random(seed)
        xs = [100 * (seed % 2) + rng.randint(0, 6) for _ in range(6)]
        problem = ma.BSH(xs, [1, -1, *(rng.choice((1, -1)) for _ in xs[2:])])
        w, least = rng.choice((-3, 2)), min(xs) + rng.randint(0, 5) + Fraction(1, 4)
        f = problem.formulate()
        f.add({"w1": 1}, "=", w)
        f.add({"t": 1}, ">=", w * least)
        solution = f.decode(by_highs(f)[0])
        best = max(problem.count(ma.Halfspace([w], w * least + Fraction(k, 3))) for k in range(99))
        assert solution.w == (w,) and solution.t >= w * least, seed
        assert problem.count(solution) == best, seed


def test_a_normalisation_may_push_the_other_weights_far_out():
    problem = ma.BSH([[0, 0], [9, 0], [0, 1], [9, 1]], [-1, -1, 1, 1])
    f = problem.formulate()
    f.add({"x1": 1}, "=", 1)
    solution = f.decode({"w2": 1, "t": 0.5, "z1": 1, "z2": 1, "z3": 1, "z4": 1})
    assert solution.w[0] == 1 and problem.count(solution) == 4


@pytest.mark.parametrize("kind", ["bsh", "max2sat", "maxcut"])
def test_a_constraint_on_z_is_about_the_items_that_are_really_right(kind):
    for seed in range(8):
        problem = draw(kind, seed)[0]
        half = len(problem) // 2
        f = problem.formulate()
        f.add_variable("excess", objective=-3)
        gap = {f"z{i + 1}": 1 if i < half else -1 for i in range(len(problem))}
        f.add(gap | {"excess": -1}, "<=", 0)
        f.add(gap | {"excess": 1}, ">=", 0)
        model, value = by_highs(f)

        def score(solution, problem=problem, half=half):
            right = problem.satisfied(solution).astype(int)
            return problem.count(solution) - 3 * abs(right[:half].sum() - right[half:].sum())

        assert score(f.decode(model)) == round(value), seed
        if kind != "bsh":
            every = map(ma.Assignment, itertools.product((False, True), repeat=problem.n))
            assert round(value) == max(map(score, every)), seed


def test_a_centre_may_be_pushed_out_of_the_box_of_the_data():
    problem = ma.DOB([[0], [5], [5.5]], radius=2)
    f = problem.formulate()
    f.add({"c1": 1}, ">=", 6.5)
    assert problem.count(f.decode(by_scip(f)[0])) == 2


@pytest.mark.parametrize("route", [by_highs, by_pulp, by_cvxpy, by_mps])
def test_duals_come_back_by_name(route, tmp_path):
    problem = ma.BSH(XOR.points, XOR.labels, [5, 4, 3, 2])
    f = problem.formulate(model="covering")
    f.add_variable("spare", None, None, objective=1)
    f.add({"spare": 2}, "=", 1, name="fixed")
    name = f.add({"z4": 1}, ">=", 0.5)
    f = f.relaxed()
    model = route(f, tmp_path)[0]
    assert f.duals(model) == pytest.approx({"conflict1": 3, "fixed": 0.5, name: -1})
    assert f.values(model)["spare"] == pytest.approx(0.5)


def test_a_true_conflict_may_be_added_to_any_model():
    f = XOR.formulate(conflicts=[])
    f.add(dict.fromkeys(f.variables, 1), "<=", 3)
    assert by_highs(f)[1] == 3


@pytest.mark.parametrize(
    ("problem", "options", "row", "message"),
    [
        (XOR, {"model": "covering"}, ({"z1": 1, "z2": -1}, "=", 0), "would be void"),
        (XOR, {"model": "covering"}, ({"z1": 1, "z2": 1}, "<=", 1), "would be void"),
        (ma.DOB([0, 1]), {}, ({"z1": 1}, "=", 0), "would be void"),
        (XOR, {}, ({"w1": 1, "z1": -5}, "<=", 0), "only the direction"),
        (XOR, {}, ({"w1": 1}, "<=", 0, "end"), "is taken"),
        (XOR, {}, ({"w1": 1}, "<=", 0, "a\nb"), "is no name"),
        (FALLING.subject_to(Signs(["x1"])), {}, ({"x1": 1}, "=", -1), "no weights meet"),
        (XOR.subject_to(MaxFeatures(1)), {}, ({"x1": 1}, "=", 1), "must be 0"),
        (XOR.subject_to(MaxFeatures(1)), {}, ({"u1": 1}, "=", 1), "does not force"),
        (XOR.subject_to(IntegerWeights(1)), {}, ({"t": 1}, "=", 1), "compared with 0"),
    ],
)
def test_what_a_model_cannot_express_is_refused_and_changes_nothing(problem, options, row, message):
    f = problem.formulate(**options)
    before = str(f)
    with pytest.raises(ma.InputError, match=message):
        f.add(*row)
    assert str(f) == before


@pytest.mark.parametrize("gap", [Fraction(1, 10), Fraction(1, 10**6)])
def test_the_default_model_of_a_ball_keeps_the_optimum(gap):
    problem = ma.DOB([[5000, 0], [5002 - gap, 0], [5001, gap], [5009, 1]])
    formulation = problem.formulate()
    assert formulation.is_linear == (gap < Fraction(1, 10**4))
    model = formulation.to_highs()
    model.run()
    assert problem.count(formulation.decode(model)) == 3
    if not formulation.is_linear:
        assert problem.count(formulation._decoder(formulation.start)) == 3
