import gzip
import math
import pickle
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import maxagree as ma
from maxagree.errors import InputError
from maxagree.proofs.checking import check_certificate
from maxagree.proofs.stream import ProofError
from maxagree.solvers.engines.boxes.centres.cloud import Cloud, center_of
from maxagree.solvers.engines.boxes.centres.search import BoxSearch

import oracle


@pytest.fixture
def proved(tmp_path):
    """The optimum, which a certificate confirms."""

    def solve(points, radius=1, weights=None, margin=0, threads=1):
        problem, path = ma.DOB(points, radius, weights), tmp_path / "proof"
        result = ma.solve(problem, "boxes", margin, 60, threads, certificate=path)
        assert result.status == "optimal"
        assert check_certificate(problem, path, margin=margin) == result.count
        return result.count

    return solve


def lattice_sphere(square, d):
    reach = math.isqrt(square)
    return [p for p in product(range(-reach, reach + 1), repeat=d) if oracle.dot(p, p) == square]


def without_opposites(radius, d):
    """One of each two opposite points, so that no tie on the sphere is a mere pair."""
    rng, points = random.Random(0), lattice_sphere(radius**2, d)
    return [rng.choice([p, q]) for p, q in zip(points, points[::-1], strict=True) if p < q]


def small(seed):
    """A few lattice points, so duplicates and exact ties are the rule."""
    rng = np.random.default_rng(seed)
    points = rng.integers(0, 5, (1 + seed % 9, 1 + seed % 4)).tolist()
    weights = rng.integers(1, [2, 6, 2**40][seed % 3], len(points)).tolist()
    return points, Fraction(int(rng.integers(1, 7)), 2), weights


@pytest.mark.parametrize("margin", [0, Fraction(1, 2), 1])
def test_small_lattices_agree_with_the_brute_force(proved, margin):
    for seed in range(12 if margin == 1 else 54):
        assert proved(*small(seed), margin) == oracle.dob(*small(seed), margin)


def test_the_tree_alone_finds_the_optimum_in_tiny_slices():
    for seed in range(54, 90):
        problem = ma.DOB(*small(seed))
        cloud = Cloud.of(problem, ma.Margin.of(0))
        search = pickle.loads(pickle.dumps(BoxSearch(cloud)))
        jobs, best = search.roots(), np.array([0])
        while jobs:
            step = search.work(jobs.pop(), best, 0.02, False)
            if step.found.witness:
                assert problem.count(ma.Ball(center_of(step.found))) >= step.found.count
                best[0] = max(best[0], step.found.count)
            jobs += [job for job in step.open if job.bound > best[0]]
        assert best[0] == oracle.dob(*small(seed))


@pytest.mark.parametrize("margin", [0, Fraction(1, 2)])
def test_ties_broken_in_the_thirtieth_digit_are_told_apart(proved, margin):
    for seed in range(30):
        points, radius, weights = small(seed)
        rng = random.Random(seed)
        points = [[x + Fraction(rng.randint(-2, 2), 10**30) for x in p] for p in points]
        assert proved(points, radius, weights, margin) == oracle.dob(
            points, radius, weights, margin
        )


@pytest.mark.parametrize(
    ("scale", "offset"), [(10**400, 0), (Fraction(1, 10**400), 1), (Fraction(1, 7), 10**30)]
)
def test_offsets_and_scales_change_nothing(proved, scale, offset):
    for seed in range(3, 9):
        points, radius, weights = small(seed)
        moved = [[x * scale + offset for x in point] for point in points]
        assert proved(moved, radius * scale, weights) == oracle.dob(points, radius, weights)


def test_extreme_radii_and_distant_clusters(proved):
    triangle = [[0, 0], [2, 0], [1, 1]]
    assert proved(triangle, 10**500) == 3
    assert proved(triangle, Fraction(1, 10**500)) == 1
    assert proved([*triangle, *([x + 10**100, y] for x, y in triangle)]) == 2
    assert proved([[3, 3]] * 4 + [[9, 9]]) == 4


def test_rows_with_denominators_of_their_own(proved):
    points = [
        [Fraction(k * k, p), Fraction(5 * k, p + 2)] for k, p in enumerate(range(101, 901, 90))
    ]
    assert proved(points, Fraction(1, 30)) == oracle.dob(points, Fraction(1, 30))


@pytest.mark.parametrize(("radius", "d"), [(65, 2), (9, 3), (3, 4)])
@pytest.mark.parametrize("opposites", [False, True])
def test_cospherical_points_are_a_hemisphere_problem(proved, radius, d, opposites):
    rays = lattice_sphere(radius**2, d) if opposites else without_opposites(radius, d)
    points = [[x + Fraction(1, 3) for x in ray] for ray in rays]
    assert proved(points, radius) == ma.solve(ma.DHem(rays)).count
    assert proved(points, 2 * radius, margin=Fraction(1, 2)) == len(points)


@pytest.mark.parametrize("sides", [3, 4, 6, 12, 17])
def test_a_regular_polygon_in_floats(proved, sides):
    angles = np.arange(sides) * 2 * np.pi / sides
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    assert proved(points) == oracle.dob(points.tolist())


def unit_vectors(n, rank, d, seed=0):
    """Normalised in floats, so within rounding of a tilted circle or sphere of radius 1."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(n, rank)) @ np.linalg.qr(rng.normal(size=(d, d)))[0][:rank]
    return points / np.linalg.norm(points, axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("points", "radius", "margin"),
    [
        (unit_vectors(30, 2, 3), 1, 0),
        (unit_vectors(24, 2, 4, seed=1).round(9) + 5, 2, Fraction(1, 2)),
        (np.vstack([unit_vectors(24, 2, 3, seed=2), [[0.1, 0.2, 0.5], [3, 0, 0]]]), 1, 0),
    ],
)
def test_points_within_rounding_of_a_tilted_circle(proved, tmp_path, points, radius, margin):
    other = ma.solve(ma.DOB(points, radius), "conflicts", margin)
    assert proved(points, radius, margin=margin) == other.count == other.bound
    assert b"\nh " in gzip.decompress((tmp_path / "proof").read_bytes())


def test_lattice_directions_normalised_in_floats(proved):
    points = np.array([p for p in product((-1, 0, 1), repeat=3) if any(p)])[::-1][:20]
    points = points / np.linalg.norm(points, axis=1, keepdims=True)
    assert proved(points) == ma.solve(ma.DOB(points), "conflicts").count


def test_the_centre_is_short_and_well_inside():
    problem = ma.DOB([[0.123456789, 7.000001], [1.3333333, 7.4], [40, 40]])
    center = ma.solve(problem, "boxes").solution
    assert all(10 % x.denominator == 0 for x in center.center)
    assert problem.count(center, margin=0.15) == 2


def test_threads_agree_on_a_larger_cloud(proved):
    points = np.random.default_rng(0).normal(size=(150, 4))
    assert proved(points, 1.5, threads=2) == ma.solve(ma.DOB(points, 1.5), "boxes").count


def test_a_stopped_run_has_a_sound_bound():
    problem = ma.DOB(np.random.default_rng(0).normal(size=(2000, 12)).round(2), 3.4)
    result = ma.solve(problem, "boxes", time_limit=0.3)
    assert result.status == "stopped"
    assert problem.count(ma.Ball([0] * 12)) * 0.8 < result.count < result.bound


def test_a_huge_dimension_is_refused():
    with pytest.raises(InputError, match="more than 200 dimensions; use .*conflicts"):
        ma.solve(ma.DOB(np.eye(2, 5000)), "boxes")


def mutations(lines, rng):
    for _ in range(60):
        changed = list(lines)
        place = rng.randrange(1, len(lines) - 1)
        words = changed[place].split()
        if len(words) > 1 and rng.random() < 0.7:
            k = rng.randrange(1, len(words))
            words[k] = b"%d" % (int(words[k]) * rng.choice([0, 1, 1, 9]) + rng.choice([-1, 0, 1]))
            changed[place] = b" ".join(words)
        else:
            changed[place : place + 1] = rng.choice(
                [[], [b"x"], [b"d"], [b"k"], [lines[place]] * 2]
            )
        yield changed


@pytest.mark.parametrize(
    ("points", "radius", "tags"),
    [
        (np.random.default_rng(1).integers(0, 90, (50, 2)), 25, {b"s", b"d", b"m"}),
        ([[5, 0], [-3, 4], [-3, -4], [17, 11]], 5, {b"k"}),
        ([*without_opposites(65, 2), (3, 88)], 65, {b"t", b"sphere"}),
    ],
)
def test_no_mutation_proves_less_than_the_optimum(proved, tmp_path, points, radius, tags):
    best, path = proved(points, radius), tmp_path / "proof"
    lines = gzip.decompress(path.read_bytes()).splitlines()
    assert tags <= {line.split()[0] for line in lines}
    lines[-1] = b"end %d" % (best - 1)
    for changed in [lines, *mutations(lines, random.Random(0))]:
        path.write_bytes(gzip.compress(b"\n".join(changed) + b"\n", 1))
        with pytest.raises(ProofError, match="line"):
            check_certificate(ma.DOB(points, radius), path)


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ("box 1 0 0\njob 0\nx", "misses a point"),
        ("box 1 2 2\njob 0\nm 0 1 1", "a pair fits"),
        ("box 1 2 2\njob 0\nm 0 2 2", "overspent"),
        ("box 1 2 2\njob 0\nk 0 1 1 1 1 1", "no conflict"),
        ("box 1 2 2\njob 0\nk 0 1 1 2 1 0", "needs a branch"),
        ("box 1 2 2\njob 0\nt 1 1", "outside the sphere"),
        ("box 1 2 2\njob 0\nt 1 2", "never solved"),
        ("box 1 2 2\njob 0\nh 0", "no such slab"),
        ("box 1 2 2\njob 0\nw 1\nh 0", "does not separate"),
        ("box 1 2 2\njob 0\nw 0\nh 0", "does not separate"),
        ("box 1 2 2\njob 0\no", "missing"),
        ("box 1 2 2\njob 0\nd 0 1000 1 1000", "prove the bound 3"),
    ],
)
def test_each_false_step_is_named(proved, tmp_path, steps, cause):
    points, path = [[0], [1], [4]], tmp_path / "proof"
    assert proved(points, 2) == 2
    header = gzip.decompress(path.read_bytes()).splitlines()[0]
    path.write_bytes(gzip.compress(header + f"\n{steps}\nend 1\n".encode()))
    with pytest.raises(ProofError, match=cause):
        check_certificate(ma.DOB(points, 2), path)


def test_auto_gets_past_a_few_normalised_vectors_whose_last_digits_decide():
    problem = ma.DOB(np.tile(unit_vectors(40, 3, 3), (9, 1)).astype(np.float32))
    assert ma.solve(problem).bound == ma.solve(problem, "conflicts").count
