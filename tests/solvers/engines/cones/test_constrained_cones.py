import gzip
import pickle
import random
from functools import partial
from itertools import combinations
from math import comb

import cone_families as families
import constrained
import numpy as np
import pytest
from test_cone_proofs import check, mutants, searching, tags

import maxagree as ma
from maxagree.constraints import Linear, MaxErrors, MaxFeatures, Required, Signs
from maxagree.proofs.stream import ProofError
from maxagree.solvers.engines.cones.constrained.columns import rank_columns, subset_at
from maxagree.solvers.engines.cones.constrained.guessing import Guesser
from maxagree.solvers.engines.cones.constrained.instance import Instance
from maxagree.solvers.engines.cones.constrained.search import ConstrainedSearch
from maxagree.solvers.engines.cones.constrained.subspace import Subspaces
from maxagree.solvers.engines.cones.search import ConeSearch
from maxagree.stopping import never

KINDS = (Required, MaxErrors, Signs, Linear, MaxFeatures)


class Unaided(ConeSearch):
    """Even without heuristics, a subset that looks promising would get a good guess."""

    def guess(self, start, effort, round=0):
        return self.found_at((1,) * self.rows.dimension)


@pytest.fixture
def prove_unaided(prove):
    return partial(prove, method=searching(Unaided))


@pytest.fixture
def prove(tmp_path):
    """The result of a search, and the lines of its certificate, which must prove its bound."""

    def certificate(problem, method="cones", **options):
        result = ma.solve(problem, method, certificate=tmp_path / "proof", **options)
        lines = gzip.decompress((tmp_path / "proof").read_bytes()).decode().splitlines()
        assert result.status in ("optimal", "infeasible")
        assert check(problem, lines) == (-1 if result.count is None else result.count)
        return result, lines

    return certificate


def mixture(rng, problem):
    """The problem under one to three random constraints."""
    names, size = np.array(problem.columns), len(problem)
    capped, sides = rng.random(size) < 0.5, rng.integers(0, 3, len(names))
    constraints = [
        Required(rng.choice(size, 2, replace=False)),
        MaxErrors(int(problem.weights[capped].sum() * rng.random() / 2), capped),
        MaxErrors(int(problem.weights[~capped].sum() * rng.random()), ~capped),
        Signs(names[sides == 1], names[sides == 2]),
        Linear({x: int(rng.integers(-2, 3)) for x in names}, str(rng.choice([">=", "=="]))),
        MaxFeatures(int(rng.integers(1, len(names) + 1))),
    ]
    chosen = rng.choice(len(constraints), rng.integers(1, 4), replace=False)
    return problem.subject_to(*(constraints[i] for i in chosen))


def tied(seed, rows, columns, levels=3, noise=1):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, levels, (rows, columns))
    score = (X - X.mean(axis=0)) @ rng.normal(size=columns) + noise * rng.normal(size=rows)
    return ma.BSH(X, score > 0)


def planted(rows, columns):
    """The last three features decide the label, but for one row in twenty."""
    rng = np.random.default_rng(0)
    X = rng.integers(-99, 100, (rows, columns))
    flipped = np.arange(rows) % 20 == 0
    return ma.BSH(X, (X[:, -3:].sum(axis=1) > 0) ^ flipped)


@pytest.mark.parametrize("kind", constrained.HALFSPACES)
@pytest.mark.parametrize("always", [(), (MaxFeatures,)], ids=["any", "sparse"])
def test_agrees_with_brute_force(kind, always, prove_unaided):
    for seed in range(25):
        problem, _, optimum = constrained.draw(kind, seed, KINDS, always=always)
        constrained.assert_proved(prove_unaided(problem)[0], optimum)


@pytest.mark.parametrize("family", families.TIDY + families.ROUGH)
def test_certificates_check_beyond_brute_force(family, prove_unaided):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        problem = family(rng, rng.integers(4, 12 if family in families.ROUGH else 25), 3)
        if seed % 2:  # This gives the rows a threshold, and sizes that differ from row to row.
            labels = np.resize([1, -1, -1], len(problem))
            problem = ma.BSH(problem.points.numerators[:, 1:], labels, problem.weights)
        prove_unaided(mixture(rng, problem))


def test_rows_with_denominators_of_their_own(prove_unaided):
    rng = np.random.default_rng(0)
    primes = [10007, 10009, 10037, 10039, 10061, 10067, 10069, 10079]
    X = [[f"{rng.integers(3)}", f"{rng.integers(3)}", f"1/{p}"] for p in primes * 2]
    problem = ma.BSH(X, rng.choice([-1, 1], len(X)))
    assert len(set(problem.points.denominators)) > 1
    for k in (1, 2):
        sparse = problem.subject_to(MaxFeatures(k))
        assert prove_unaided(sparse)[0].count == ma.solve(sparse, "brute").count


@pytest.mark.parametrize("seed", range(3))
def test_few_features_give_the_best_of_all_subsets(seed, prove_unaided):
    problem = tied(seed, 60, 6)
    X, y = problem.points.numerators.copy(), problem.labels
    X[:, 4], X[:, 5] = X[:, 0] - X[:, 1], 7  # Some subsets are now rank-deficient.
    best = max(ma.solve(ma.BSH(X[:, list(S)], y)).count for S in combinations(range(6), 3))
    result, lines = prove_unaided(ma.BSH(X, y).subject_to(MaxFeatures(3)), threads=2)
    assert result.count == best
    assert {"u", "rank"} <= tags(lines)


def test_a_subset_that_screening_gives_up_is_still_searched(prove):
    problem = tied(3, 50, 5, levels=9).subject_to(MaxFeatures(3), Signs(["x1"], ["x2"]))
    expected = prove(problem)[0].count
    result, lines = prove(problem, searching(Unaided, screening_ms=0.001))
    assert result.count == expected and "u" not in tags(lines)


def test_required_rows_act_like_heavy_ones(prove):
    problem = tied(4, 80, 3, levels=6)
    positive = problem.labels > 0
    weights = np.where(positive, 100, 1)
    heavy = ma.solve(ma.BSH(problem.points, problem.labels, weights))
    result, _ = prove(problem.subject_to(Required(positive)))
    assert result.count == heavy.count - 99 * positive.sum()


def test_equal_points_with_both_labels_do_not_blind_the_bound(prove):
    problem = tied(5, 300, 3, levels=5)
    result, _ = prove(problem.subject_to(MaxErrors(8, problem.labels < 0)))
    assert result.details["nodes"] < 5 * ma.solve(problem).details["nodes"]


def test_an_inequality_can_become_an_equality_in_a_subset(prove_unaided):
    # Only x1 separates the classes, but x2 >= x1 >= 0 forbids it without x2.
    problem = ma.BSH([[0, 0], [0, 0], [1, 0], [1, 0]], [-1, -1, 1, 1])
    problem = problem.subject_to(Linear({"x2": 1, "x1": -1}), Signs(["x1"]))
    assert prove_unaided(problem)[0].count == 4
    result, lines = prove_unaided(problem.subject_to(MaxFeatures(1)))
    assert result.count == 2 and "equal" in tags(lines)


def test_conflicting_required_rows_need_no_search_in_many_dimensions(prove):
    result, lines = prove(planted(160, 13).subject_to(Required(range(160)), MaxFeatures(10)))
    assert result.status == "infeasible" and "c" in tags(lines)


@pytest.mark.parametrize("k", [3, 30, 70])
def test_a_wide_table_gets_a_good_answer_at_once(k):
    def stop(*progress):
        raise ma.Stop

    problem = planted(400, 120)
    problem = problem.subject_to(MaxFeatures(k), Signs(problem.columns[60:]))
    result = ma.solve(problem, "cones", progress=stop)
    assert 370 <= result.count <= result.bound == 400


def test_a_perfect_answer_ends_the_proof_of_any_number_of_subsets(prove):
    X = np.random.default_rng(6).integers(-99, 100, (12, 90))
    problem = ma.BSH(np.vstack([X, X[:1]]), [1, -1] * 6 + [-1])
    for k in (20, 80):
        result, lines = prove(problem.subject_to(MaxFeatures(k)))
        assert result.count == 12 and "d" in tags(lines)


def test_a_tall_table_has_an_answer_before_its_rows_are_prepared():
    problem = planted(21_000, 4)
    problem = problem.subject_to(MaxFeatures(3), MaxErrors(1500, problem.labels < 0))
    assert ma.solve(problem, "cones", time_limit=0).count > 18_000


def test_a_start_is_kept():
    problem = tied(7, 200, 5, levels=9).subject_to(MaxFeatures(3))
    best = ma.solve(problem)
    assert ma.solve(problem, time_limit=0, start=best.solution).count == best.count


def test_a_search_can_be_sent_to_a_worker():
    rows = tied(8, 40, 4).inequalities()
    instance = Instance.of(ma.DHem(rows).subject_to(MaxFeatures(2), Required([0]))).merged(never)
    subspaces = Subspaces(instance, 0, None)
    search = ConstrainedSearch(subspaces, rank_columns(instance, never), Guesser(subspaces, 0), 40)
    (root,), best, copy = search.roots(), np.array([20]), pickle.loads(pickle.dumps(search))
    assert copy.work(root, best, 10, True) == search.work(root, best, 10, True)


def test_subsets_are_numbered_in_colexicographic_order():
    expected = sorted(combinations(range(7), 3), key=lambda subset: subset[::-1])
    assert [tuple(subset_at(n, 3, 7)) for n in range(comb(7, 3))] == expected


def constraints_for(problem):
    negative = problem.labels < 0
    return {
        "cap": [MaxErrors(1, negative), Required([0])],
        "linear": [Signs(["x1"]), Linear({"x2": 1, "x3": -1}, "=="), MaxErrors(2, negative)],
        "sparse": [MaxFeatures(2), Signs(["x1"], ["x2"]), Linear({"x1": 1, "x3": -1})],
        "infeasible": [MaxFeatures(2), MaxErrors(1, negative), MaxErrors(1, ~negative)],
    }


@pytest.mark.parametrize("case", ["cap", "linear", "sparse", "infeasible"])
def test_no_change_proves_anything_false(case, prove_unaided):
    problem = tied(12, 24, 3, levels=4, noise=9)
    problem = problem.subject_to(*constraints_for(problem)[case])
    result, lines = prove_unaided(problem)
    assert (result.count is None) == (case == "infeasible")
    rejected = 0
    for mutant in mutants(lines, random.Random(0), 120):
        try:
            assert check(problem, mutant) == (-1 if result.count is None else result.count)
        except ProofError as error:
            assert str(error).startswith("line ")
            rejected += 1
    assert rejected > 40


def test_a_proof_for_a_tighter_cap_does_not_pass(prove):
    problem = tied(12, 40, 3, levels=4)
    (tight, steps), (loose, (header, *_)) = (
        prove(problem.subject_to(MaxErrors(k, problem.labels < 0))) for k in (0, 6)
    )
    assert tight.count < loose.count
    with pytest.raises(ProofError, match="more are claimed|not shown to break"):
        check(loose.problem, [header, *steps[1:]])


# One feature gets two of these rows right. The inequalities are w1 >= 0, w2 >= 0 and w2 <= 0.
CORNER = ma.DHem([[1, 0, 0], [0, 1, 0], [1, 1, 1], [0, 0, -1]]).subject_to(
    Signs(["x1", "x2"], ["x2"]), MaxFeatures(1)
)
COLUMNS = ["column 0 1 0", "column 1 1 0", "column 2 1 0", "job 0"]
WHOLE = ["job 0", "equal 1 1 2 1"]


@pytest.mark.parametrize(
    "steps, cause",
    [
        (["column 0 1 0", "column 0 1 0", "column 2 1 0"], "each feature once"),
        (["column 0 0 0", "column 1 1 0", "column 2 1 0"], "not a basis"),
        (["column 0 1 1", "column 1 1 0", "column 2 1 0"], "not a basis"),
        ([*COLUMNS, "h 3"], "is empty"),
        ([*COLUMNS, "u 0 4"], "not the subset's axes"),
        ([*COLUMNS, "u 1 1"], "no interior point"),
        ([*COLUMNS, "u 1 0", "b 0", "u 1 2"], "no interior point"),
        ([*COLUMNS, "h 2", "u 1 4"], "no inequality fixes"),
        ([*COLUMNS, "u 1 0", "x"], "not shown to break"),
        ([*COLUMNS, "d"], "less is claimed"),
        (["job 0", "u 0 0 2 4"], "not the subset's axes"),
        (["job 0", "equal 0 1 2 1"], "do not imply"),
        (["job 0", "rank 2 0", "axis 1 0 0", "axis 0 0 1"], "do not span"),
        ([*WHOLE, "rank 1 0", "axis 1 0 0"], "do not span"),
        ([*WHOLE, "rank 2 0", "axis 1 0 0", "axis 0 1 0"], "do not span"),
        ([*WHOLE, "rank 2 0", "axis 1 0 0", "axis 0 0 1", "interior 0 1"], "no interior point"),
    ],
)
def test_each_false_step_is_named(steps, cause, prove):
    _, (header, *_) = prove(CORNER)
    with pytest.raises(ProofError, match=cause):
        check(CORNER, [header, *steps, "end 1"])


def test_rows_that_nearly_vanish_on_a_face_do_not_stall_cone_after_cone():
    rng = np.random.default_rng(12)
    X = rng.integers(-2, 3, (60, 3)) * 10.0 ** rng.integers(-12, 12, (60, 3))
    y = rng.random(60) < 0.5
    result = ma.solve(ma.BSH(X, y).subject_to(MaxErrors(8, y)), "cones")
    assert result.count == 43
    assert result.details["nodes"] < 400_000  # Without going back to a large cone, it is 594,000.
