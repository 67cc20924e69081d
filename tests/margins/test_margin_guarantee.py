"""The promise count >= opt_mu, against the brute force, and A_k against a plain reference."""

import random
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

import maxagree as ma
from maxagree.exact.convex import enclosing_ball, nearest_point
from maxagree.formulations.fitting import root_from_below
from maxagree.instances import planted_margin, tight_ball, tight_hemisphere
from maxagree.margins.shortcut import Shortcut
from maxagree.margins.space import Space
from maxagree.solvers.budget import Budget

import oracle

SEARCHES = ("auto", "pruned", "subsets")
# Lattice points meet these margins exactly.
SQUARES = [Fraction(1, n) for n in (1, 2, 3, 4, 5, 6, 10)] + [Fraction(9, 25), Fraction(1, 10**20)]


def small_table(rng, dimension):
    rows = [[rng.randint(-2, 2) for _ in range(dimension)] for _ in range(rng.randint(1, 7))]
    rows += rng.choices(rows, k=rng.randint(0, 2))
    return rows, [rng.choice([1, 1, 1, 2, 5]) for _ in rows]


def spoiled(rng, rows):
    """Ties broken around the rounding of floats, and columns of wildly different sizes."""
    scales = [rng.choice([1, 1, 10**3, 10**6, Fraction(1, 10**9)]) for _ in rows[0]]
    hair = 10 ** rng.choice([3, 6, 9, 13, 15, 18])
    return [
        [(x + Fraction(rng.randint(-1, 1), hair)) * s for x, s in zip(row, scales, strict=True)]
        for row in rows
    ]


def halfspace_case(seed):
    """A problem, and its brute force as a function of the squared margin."""
    rng = random.Random(seed)
    kind = (ma.BSH, ma.BSHH, ma.BSHem, ma.DHem)[seed % 4]
    rows, weights = small_table(rng, rng.randint(1, 3) - (kind is ma.BSH) or 1)
    if seed % 3 == 0:
        rows = spoiled(rng, rows)
    if kind is ma.DHem:
        return rng, kind(rows, weights), lambda square: oracle.dhem(rows, weights, square)
    labels = [rng.choice([-1, 1]) for _ in rows]
    brute = oracle.bsh if kind is ma.BSH else oracle.bshh
    return rng, kind(rows, labels, weights), lambda square: brute(rows, labels, weights, square)


def ball_case(seed):
    rng = random.Random(seed)
    rows, weights = small_table(rng, rng.randint(1, 3))
    unit = rng.choice([1, 1, Fraction(1, 10**400), 10**400, Fraction(1, 3)])
    far = rng.choice([0, 10**5, 10**9, 10**14, 10**200])
    hair = rng.choice([0, Fraction(1, 10 ** rng.choice([5, 9, 13, 18]))])
    rows = [
        [(x + shift + hair * rng.randint(-1, 1)) * unit for x in row]
        for row in rows
        for shift in [far * rng.choice([0, 0, 1])]
    ]
    return rng, rows, rng.choice([1, 2, 2, Fraction(5, 2), 3]) * unit, weights


def check(result, opt_mu, optimum):
    assert result.details["guarantee_reached"]
    assert opt_mu <= result.count <= optimum <= result.bound


@pytest.mark.parametrize("seed", range(160))
def test_halfspaces_reach_opt_mu(seed):
    rng, problem, brute = halfspace_case(seed)
    square = rng.choice(SQUARES)
    opt_mu, optimum = brute(square), brute(0)
    for method in (*SEARCHES, "paper"):
        check(ma.approximate(problem, ma.Margin.sqrt(square), method=method), opt_mu, optimum)
    width = problem.dimension + isinstance(problem, ma.BSH)
    for result in ma.approximate(problem, k=width), ma.approximate(problem, 0, method="pruned"):
        assert (result.count, result.status) == (optimum, "optimal")


@pytest.mark.parametrize("seed", range(120))
def test_balls_reach_opt_mu(seed):
    rng, rows, radius, weights = ball_case(seed)
    problem = ma.DOB(rows, radius, weights)
    mu = rng.choice([1, Fraction(1, 2), Fraction(1, 3), Fraction(1, 4), Fraction(1, 5), 1e-17])
    opt_mu, optimum = oracle.dob(rows, radius, weights, mu), oracle.dob(rows, radius, weights)
    for method in (*SEARCHES, "paper"):
        check(ma.approximate(problem, mu, method=method), opt_mu, optimum)
    k = problem.dimension + 1
    for result in ma.approximate(problem, k=k), ma.approximate(problem, 0, method="pruned"):
        assert (result.count, result.status) == (optimum, "optimal")


@pytest.mark.parametrize("seed", range(30))
def test_balls_over_rays_reach_opt_mu(seed):
    rng = random.Random(seed)
    rows, weights = small_table(rng, 3)
    square = rng.choice(SQUARES)
    problem, mu = ma.DOB(rows, 1, weights, of_rays=True), ma.Margin.one_minus_sqrt(1 - square)
    opt_mu, optimum = oracle.dhem(rows, weights, square), oracle.dhem(rows, weights)
    for method in (*SEARCHES, "paper"):
        check(ma.approximate(problem, mu, method=method), opt_mu, optimum)


@pytest.mark.parametrize("seed", range(12))
def test_the_searches_reach_the_exact_solvers_opt_mu_in_more_dimensions(seed):
    problem = ma.instances.lattice(18, 5, extent=1, noise=0.3, problem="dhem", seed=seed)
    mu = ma.Margin.sqrt(Fraction(1, 2 + seed % 4))
    opt_mu = ma.solve(problem, margin=mu).bound
    assert all(ma.approximate(problem, mu, method=method).count >= opt_mu for method in SEARCHES)


def subsets_up_to(k, items):
    return (subset for size in range(1, k + 1) for subset in combinations(items, size))


@pytest.mark.parametrize("seed", range(40))
def test_a_k_counts_what_the_best_maximum_margin_hemisphere_counts(seed):
    rng = random.Random(seed)
    rows, weights = small_table(rng, 4)
    rows[0][0] = 1
    k = rng.randint(1, 3)
    units = [
        [x * root_from_below(Fraction(1, oracle.dot(row, row) or 1), 200) for x in row]
        for row in rows
    ]
    normals = [nearest_point(subset).point for subset in subsets_up_to(k, units)]
    counts = (
        sum(w for u, w in zip(units, weights, strict=True) if oracle.dot(u, v) > 1e-40)
        for v in normals
    )
    assert ma.approximate(ma.DHem(rows, weights), k=k).count == max(counts)


@pytest.mark.parametrize("seed", range(40))
def test_a_k_counts_what_the_best_enclosing_ball_counts(seed):
    rng, rows, radius, weights = ball_case(seed)
    problem, k = ma.DOB(rows, radius, weights), rng.randint(1, 3)
    balls = map(enclosing_ball, subsets_up_to(k, list(problem.points)))
    counts = (problem.count(ma.Ball(ball.point)) for ball in balls if ball.squared < radius**2)
    assert ma.approximate(problem, k=k).count == max(counts)


@pytest.mark.parametrize("k", range(2, 8))
def test_one_point_fewer_fails_on_the_tight_examples(k):
    # Turned and stretched, so that the ties do not show as zeros in floats.
    mirror = np.arange(1, k + 1)
    turned = ((mirror @ mirror) * np.eye(k, dtype=int) - 2 * np.outer(mirror, mirror)) * mirror[
        :, None
    ]
    cases = [(tight_hemisphere(k), f"sqrt(1/{k})"), (ma.DHem(turned), f"sqrt(1/{k})")]
    for problem, mu in [*cases, (tight_ball(k), f"1/{k}")]:
        assert ma.approximate(problem, k=k - 1).count == k - 1
        assert ma.approximation_plan(problem, mu).k == k
        assert all(ma.approximate(problem, mu, method=method).count == k for method in SEARCHES)


def test_the_pruned_search_must_go_deeper_than_the_dimension():
    rows = [(6, -7), (-7, -6), (-5, 2), (-4, 3), (2, 0), (0, 7)]
    problem = ma.DOB(rows, radius=10)

    def search(depth, subset=(), excluded=(), best=0):
        wrong = range(6)
        if subset:
            ball = enclosing_ball([rows[i] for i in subset])
            if ball.squared > 81:
                return best
            right = problem.satisfied(ma.Ball(ball.point))
            best, wrong = max(best, right.sum()), np.flatnonzero(~right)
        for i in wrong:
            if i not in excluded and len(subset) < depth and 6 - len(excluded) > best:
                best = search(depth, (*subset, i), excluded, best)
                excluded = (*excluded, i)
        return best

    assert (search(depth=3), search(depth=19)) == (5, 6)
    assert oracle.dob(rows, 10, margin=0.1) == 6
    result = ma.approximate(problem, 0.1, method="pruned")
    assert result.count == 6
    assert result.details["depth"] > 3


def test_a_tie_without_a_rational_witness_is_still_reached():
    problem = ma.DHem([(1, 0, 0, 0), (0, 1, 1, 0), (0, 1, -1, 0), (0, 0, 0, 1)])
    assert all(ma.approximate(problem, 0.5, method=method).count == 4 for method in SEARCHES)


def test_a_planted_margin_is_found_in_many_dimensions_from_few_subsets():
    result = ma.approximate(planted_margin(200, 100, margin=0.5, noise=0.1), 0.5, method="pruned")
    assert result.count >= 180
    assert (result.method, result.details["guarantee_reached"]) == ("pruned", True)
    assert result.details["examined"] * 1000 < result.details["subsets"]


@pytest.mark.parametrize("seed", range(12))
def test_a_shortcut_is_done_only_with_opt_mu(seed):
    rng, rows, radius, weights = ball_case(seed)
    if seed % 2:
        problem, mu = ma.DOB(rows, radius, weights), ma.Margin.of("1/3")
        opt_mu = oracle.dob(rows, radius, weights, mu.rational)
    else:
        rows, weights = small_table(rng, 3)
        rows[0][0] = 1
        problem, mu = ma.DHem(rows, weights), ma.Margin.sqrt(rng.choice(SQUARES))
        opt_mu = oracle.dhem(rows, weights, mu.squared)
    for known in max(opt_mu - 1, 0), opt_mu:
        shortcut = Shortcut(Space(problem), mu, known, Budget())
        assert shortcut.done and max(shortcut.count, known) >= opt_mu


def test_a_small_margin_in_few_dimensions_is_left_to_an_exact_search():
    problem = ma.instances.gaussian_classes(400, 3, distance=1)
    result = ma.approximate(problem, 0.01)
    assert result.details["guarantee_reached"] and result.method not in SEARCHES
    assert result.count >= ma.solve(problem, margin=0.01).bound
