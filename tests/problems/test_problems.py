import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import maxagree as ma
from maxagree.exact.matrix import Matrix

from oracle import dot, exact

floats = st.floats(allow_nan=False, allow_infinity=False)
decimals = st.builds(lambda n, k: n / 10**k, st.integers(-(10**16), 10**16), st.integers(0, 17))
numbers = st.sampled_from([-2, -1, 0, 0, 1, 2, 0.1, 0.3, Fraction(1, 3), 1e-9, 1e12, 2**70])
pairs = st.tuples(numbers, numbers)
margins = st.sampled_from([Fraction(0), Fraction(1, 2), Fraction(3, 5), Fraction(1)])


@given(st.lists(floats | decimals, min_size=1, max_size=5))
def test_a_float_means_its_shortest_decimal(values):
    expected = [(Fraction(repr(value)),) for value in values]
    assert list(Matrix.of(np.array(values))) == list(Matrix.of(values)) == expected


def test_long_columns_of_floats_mean_their_shortest_decimals_too():
    rng, size = np.random.default_rng(0), 3000

    def neighbours(values):
        return (values.view(np.int64) + rng.integers(-3, 4, size)).view(np.float64)

    for column in (
        rng.normal(size=size),
        10 ** rng.uniform(-9, 20, size),
        neighbours(10.0 ** rng.integers(-8, 19, size)),
        neighbours(-(2.0 ** rng.integers(-25, 60, size))),
        neighbours(rng.integers(1, 10**6, size) / 1000),
        rng.integers(1, 2**53, size) / 2.0 ** rng.integers(0, 8, size),  # Ties between decimals.
        rng.integers(10**15, 10**17, size).astype(np.float64),
        np.append(rng.normal(size=60), [0.0, -0.0, 5e-324, 1.7e308]),
    ):
        assert list(Matrix.of(column)) == [(Fraction(repr(value)),) for value in column.tolist()]


def test_arrays_lists_and_frames_are_the_same_instance():
    frame = pd.DataFrame({"x1": [2**60 + 1, 0], "x2": np.array([0.1, 0.5], dtype=np.float32)})
    listed = ma.DHem([[2**60 + 1, Decimal("0.10")], [0, "1/2"]])
    assert ma.DHem(frame) == listed == pickle.loads(pickle.dumps(listed))
    assert listed.points[0] == (2**60 + 1, Fraction(1, 10))


def test_unrelated_denominators_stay_with_their_rows():
    matrix = Matrix.of([[Fraction(1, n)] for n in range(1, 500)])
    assert matrix.denominators.tolist() == list(range(1, 500))


@given(st.lists(st.tuples(pairs, st.booleans()), min_size=1, max_size=6), pairs, numbers, margins)
def test_a_hyperplane_is_counted_strictly_with_the_lifted_margin(sample, w, t, mu):
    problem = ma.BSH(*zip(*sample, strict=True))
    (normal,) = exact([(*w, -t)])
    expected = []
    for point, label in sample:
        (lifted,) = exact([(*point, 1)])
        value = dot(lifted, normal) * (1 if label else -1)
        expected.append(value > 0 and value**2 >= mu**2 * dot(lifted, lifted) * dot(normal, normal))
    assert problem.satisfied(ma.Halfspace(w, t), mu).tolist() == expected


@given(st.lists(pairs, min_size=1, max_size=6), pairs, margins)
def test_a_ball_is_open_but_its_margin_is_closed(points, center, mu):
    (z,) = exact([center])
    squares = [sum((a - b) ** 2 for a, b in zip(x, z, strict=True)) for x in exact(points)]
    expected = [s <= 4 * (1 - mu) ** 2 if mu else s < 4 for s in squares]
    assert ma.DOB(points, radius=2).satisfied(ma.Ball(center), mu).tolist() == expected


@given(pairs, margins)
def test_rays_count_as_their_unit_vectors(center, mu):
    rays = ma.DOB([[3, 4], [0, 7], [-5, 12]], of_rays=True)
    units = ma.DOB([["3/5", "4/5"], [0, 1], ["-5/13", "12/13"]])
    assert list(rays.satisfied(ma.Ball(center), mu)) == list(units.satisfied(ma.Ball(center), mu))


@pytest.mark.parametrize(
    ("labels", "positive", "signs"),
    [
        ([1, 2], None, [-1, 1]),
        (["yes", "no"], None, [1, -1]),
        ([0, 0], None, [-1, -1]),
        ([True, True], None, [1, 1]),
        (["a", "b"], "a", [1, -1]),
    ],
)
def test_the_greater_label_is_positive_by_default(labels, positive, signs):
    assert ma.BSH([0, 1], labels, positive=positive).labels.tolist() == signs


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: ma.DHem([[1, 2], [3, np.nan]]), "row 2, column 2: nan"),
        (lambda: ma.DHem(np.array([[np.inf]])), "row 1, column 1: inf"),
        (lambda: ma.DHem([[1, 2], [3]]), "row 2 has 1 values"),
        (lambda: ma.DHem([["1e999999999"]]), "exponent"),
        (lambda: ma.DHem(np.empty((0, 2))), "no rows"),
        (lambda: ma.BSH([1, 2, 3], [1, 2, 3]), "row 3: 3 is a third class"),
        (lambda: ma.BSH([1, 2], pd.array([1, None])), "row 2: the label is missing"),
        (lambda: ma.BSH([1, 2], [1]), "1 labels for 2 rows"),
        (lambda: ma.DHem([1, 2], [1, 0.5]), "row 2: the weight 1/2"),
        (lambda: ma.DOB([1], radius=0), "radius"),
        (lambda: ma.MaxE2Sat(2, [(1, 3)]), "clause 1: 3"),
        (lambda: ma.DHem([1]).count(ma.Halfspace([1], 1)), "homogeneous"),
        (lambda: ma.DHem([1]).count(ma.Ball([1])), "the type Halfspace"),
        (lambda: ma.DHem([1]).count(ma.Halfspace([1]), margin=2), "between 0 and 1"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(ma.InputError, match=message):
        build()


def test_a_problem_is_immutable_and_leaves_its_input_alone():
    rows = np.array([[1, 2]])
    problem = ma.DHem(rows)
    rows[0, 0] = 9
    assert problem.points[0] == (1, 2)
    with pytest.raises(AttributeError):
        problem.weights = None
    with pytest.raises(ValueError, match="read-only"):
        problem.weights[0] = 2


def test_margins_of_every_form_are_ordered_and_survive_as_text():
    texts = ["0", "1-sqrt(3/4)", "sqrt(1/50)", "1/4", "1-sqrt(1/2)", "sqrt(1/2)", "1"]
    margins = [ma.Margin.of(text) for text in texts]
    assert sorted(margins[3:] + margins[:3]) == margins == sorted(margins, key=float)
    assert [str(margin) for margin in margins] == texts


def test_a_result_cannot_claim_a_bound_below_its_own_count():
    with pytest.raises(ArithmeticError):
        ma.Result(ma.DHem([1, 2]), ma.Halfspace([1]), 1, method="broken")


def test_a_margin_computes_like_a_number():
    rational, irrational = ma.Margin.of(0.2), ma.Margin.sqrt(0.5)
    assert (1 - rational, rational**2 / 2) == (Fraction(4, 5), Fraction(1, 50))
    assert irrational * irrational == pytest.approx(0.5)
    assert -1 < rational < irrational < 2


def test_rows_of_float32_mean_what_the_whole_array_means():
    table = np.array([[0.1, 0.7], [0.3, 2]], np.float32)
    assert ma.DHem(list(table)) == ma.DHem(table) == ma.DHem([[0.1, 0.7], [0.3, 2]])


def test_a_pickled_problem_is_still_immutable():
    with pytest.raises(ValueError, match="read-only"):
        pickle.loads(pickle.dumps(ma.DHem([[1]]))).weights[0] = 5


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ma.DHem({0: [1, 2], 1: [3, 4]}), "must be a table"),
        (lambda: ma.DHem("12"), "must be a table"),
        (lambda: ma.DHem([[1]], np.array(2)), "must be a list"),
        (lambda: ma.DHem([[1]]).take([False]), "no points"),
        (lambda: ma.BSH([1, 2], np.ma.array([0, 1], mask=[0, 1])), "row 2: the label is missing"),
        (lambda: ma.solve(ma.DHem([[1]]), threads=None), "threads"),
        (lambda: ma.solve(ma.DHem([[1]]), threads=1025), "from 1 to 1024"),
        (lambda: ma.solve(ma.DHem([[1]]), seed=1.5), "seed"),
        (lambda: ma.solve(ma.DHem([[1]]), time_limit="1"), "time limit"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_refused(call, cause):
    with pytest.raises(ma.InputError, match=cause):
        call()


def test_a_replaced_file_keeps_its_permissions_and_may_have_a_long_name(tmp_path):
    path = tmp_path / ("a" * 250 + ".csv")
    path.touch(0o600)
    ma.write(ma.DHem([[1, 2]]), path)
    assert path.stat().st_size > 0
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_solution_prints_exactly_however_long_it_is():
    ball = ma.Result(ma.DOB([[0, 0]], 0.5), ma.Ball(["0.14", "1/3"]), 1, method="given")
    assert "radius 0.5 around x1 = 0.14, x2 = 1/3" in str(ball)
    huge = ma.Result(ma.BSH([[1]], [1]), ma.Halfspace([10**5000], -(10**5000)), 1, method="given")
    assert str(huge).count("0" * 5000) == repr(huge).count("0" * 5000) == 2


@pytest.mark.parametrize("scale", [1, 10**9, 10**30, 10**170, 10**400])
@pytest.mark.parametrize("kind", [ma.BSH, ma.BSHH])
def test_a_margin_is_exact_on_many_rows_at_and_beside_a_tie(kind, scale):
    nudges = np.random.default_rng(0).integers(-1, 2, (300, 2)).tolist()
    rows = [[3 * scale + a, (4 - i % 7 // 5) * scale + b] for i, (a, b) in enumerate(nudges)]
    lifted = kind is ma.BSH
    expected = [25 * x * x >= 9 * (x * x + y * y + lifted) for x, y in rows]
    right = kind(rows, [1] * 300).satisfied(ma.Halfspace([7, 0]), "3/5")
    assert right.tolist() == expected
    assert 0 < sum(expected) < 300
