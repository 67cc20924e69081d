"""Grids, tiles and the reach graph, against brute force, with the certificates of each."""

import gzip
import random
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest

import maxagree as ma
from maxagree.constraints import MaxErrors, Required
from maxagree.proofs.stream import ProofError
from maxagree.solvers.engines import boxes, reach

import oracle

THINNING = boxes.ENGINE.tuned(few_points=0)
UNAIDED = reach.ENGINE.tuned(heuristics=False)
PAUSING = UNAIDED.tuned(slice=0.01)


def proved(problem, engine, path, margin=0, **options):
    """The optimum, or None, and the lines of the certificate, which must prove just that."""
    result = ma.solve(problem, engine, margin, certificate=path, **options)
    assert result.status in ("optimal", "infeasible")
    for reference in {False, len(problem) < 100}:
        bound = ma.check_certificate(problem, path, margin=margin, reference=reference)
        assert bound == result.count
    return result.count, gzip.decompress(path.read_bytes()).splitlines()


def best_subset(points, radius, weights, margin, caps):
    """The heaviest subset that meets the caps and fits one ball."""
    rows = range(len(points))
    subsets = (set(each) for size in range(len(points) + 1) for each in combinations(rows, size))
    for subset in sorted(subsets, key=lambda each: -sum(weights[i] for i in each)):
        if all(sum(weights[i] for i in some if i not in subset) <= most for some, most in caps):
            held = [points[i] for i in subset]
            if not held or oracle.dob(held, radius, None, margin) == len(held):
                return sum(weights[i] for i in subset)
    return None


def small(seed, most_dimensions):
    """Ties and duplicates are the rule. Some are broken far beyond the digits of a float."""
    rng = random.Random(seed)
    d, spread = rng.randint(1, most_dimensions), rng.choice([2, 4, 7])
    nudge = rng.choice([0, 0, Fraction(1, 10**30), Fraction(1, 7)])
    points = [
        [rng.randrange(spread) + nudge * rng.randint(-1, 1) for _ in range(d)]
        for _ in range(rng.randint(1, 7))
    ]
    weights = [rng.randint(1, [1, 5, 2**40][seed % 3]) for _ in points]
    margin = rng.choice([0, 0, 0, Fraction(1, 2), Fraction(1, 2), 1])
    return points, Fraction(rng.randint(1, 7), 2), weights, margin


@pytest.mark.parametrize(("engine", "dimensions"), [(THINNING, 3), (UNAIDED, 6), (PAUSING, 3)])
def test_small_tied_points_agree_with_the_brute_force(engine, dimensions, tmp_path):
    for seed in range(30):
        *data, margin = small(seed, dimensions)
        count, _ = proved(ma.DOB(*data), engine, tmp_path / "proof", margin)
        assert count == oracle.dob(*data, margin), seed


def with_caps(seed):
    points, radius, weights, margin = small(seed, 2)
    rng, rows = random.Random(seed), range(len(points[:5]))
    caps = [
        (rng.sample(rows, rng.randint(1, len(rows))), rng.randint(0, 4)) for _ in range(seed % 6)
    ]
    constraints = [MaxErrors(most, some) if most else Required(some) for some, most in caps]
    problem = ma.DOB(points[:5], radius, weights[:5]).subject_to(*constraints)
    return problem, margin, best_subset(points[:5], radius, weights[:5], margin, caps)


@pytest.mark.parametrize("engine", [THINNING, UNAIDED])
def test_caps_agree_with_the_brute_force(engine, tmp_path):
    for seed in range(24):
        problem, margin, best = with_caps(seed)
        assert proved(problem, engine, tmp_path / "proof", margin)[0] == best, seed


@pytest.mark.parametrize(
    ("scale", "offset"), [(10**400, 0), (Fraction(1, 10**400), 1), (1, 10**30)]
)
@pytest.mark.parametrize("engine", [THINNING, UNAIDED])
def test_offsets_and_scales_change_nothing(engine, scale, offset, tmp_path):
    for seed in range(4):
        points, radius, weights, _ = small(seed, 3)
        moved = ma.DOB([[x * scale + offset for x in p] for p in points], radius * scale, weights)
        assert proved(moved, engine, tmp_path / "proof")[0] == oracle.dob(points, radius, weights)


@pytest.mark.parametrize(("d", "radius"), [(2, 0.004), (2, 0.02), (3, 0.05)])
def test_grids_and_cliques_agree_on_many_points(d, radius, tmp_path):
    points = np.random.default_rng(d).random((1500, d))
    points[::2] += 1000
    count, lines = proved(ma.DOB(points, radius), "boxes", tmp_path / "proof")
    assert lines[1].startswith(b"grid")
    assert count == proved(ma.DOB(points, radius), "reach", tmp_path / "proof", threads=2)[0]


@pytest.mark.parametrize(("radius", "margin", "best"), [(1, 0, 4), (2, 0.5, 5), (2.5, 0, 21)])
def test_a_lattice_is_searched_only_once_and_where_it_differs(radius, margin, best, tmp_path):
    points, weights = list(product(range(60), repeat=2)), np.ones(3600, int)
    for extra in (0, 3):
        weights[1999] += extra
        count, lines = proved(ma.DOB(points, radius, weights), "boxes", tmp_path / "proof", margin)
        assert lines[1].startswith(b"tiles")
        assert count == best + extra


def test_auto_finds_a_few_close_points_in_many_dimensions():
    points = np.random.default_rng(0).normal(size=(400, 60))
    points[:4] = points[0] + np.eye(4, 60)
    result = ma.solve(ma.DOB(points, 1))
    assert (result.count, result.status, result.method) == (4, "optimal", "reach")


@pytest.mark.parametrize("engine", [THINNING, UNAIDED])
def test_a_stopped_search_resumes_with_its_proof(engine, tmp_path):
    problem = ma.DOB(np.random.default_rng(0).random((300, 3)).round(3), 0.17)
    files, reports = {"checkpoint": tmp_path / "state"}, iter(range(10**6))

    def stop(progress):
        if next(reports) == 3:
            raise ma.Stop

    paused = engine.tuned(slice=0.1)
    first = ma.solve(problem, paused, progress=stop, certificate=tmp_path / "proof", **files)
    count, _ = proved(problem, engine, tmp_path / "proof", seed=1, **files)
    assert first.count <= count == ma.solve(problem, "boxes").count <= first.bound


@pytest.mark.parametrize(
    ("engine", "shape", "radius", "tags"),
    [(THINNING, (150, 2), 9, {b"grid"}), (UNAIDED, (30, 5), 45, {b"a", b"g", b"b", b"c"})],
)
def test_no_mutation_proves_less_than_the_optimum(engine, shape, radius, tags, tmp_path):
    problem, path = ma.DOB(np.random.default_rng(0).integers(0, 99, shape), radius), tmp_path / "p"
    best, lines = proved(problem, engine, path)
    assert tags <= {line.split()[0] for line in lines}
    lines[-1], rng = b"end %d" % (best - 1), random.Random(0)
    for _ in range(40):
        place = rng.randrange(1, len(lines) - 1)
        words = lines[place].split()
        k = rng.randrange(len(words))
        words[k] = b"%d" % (int(words[k]) * rng.choice([0, 1, -1, 9**30]) - 1) if k else b"c"
        changed = [*lines[:place], b" ".join(words), *lines[place + 1 :], b""]
        path.write_bytes(gzip.compress(b"\n".join(changed), 1))
        with pytest.raises(ProofError, match="line"):
            ma.check_certificate(problem, path, reference=rng.random() < 0.5)


ORDER = "order 9 0 1 2\njob 0\n"


@pytest.mark.parametrize(
    ("method", "steps", "cause"),
    [
        ("boxes", "tiles 1 3", "narrower than the ball"),
        ("boxes", "grid 1 1 1 3 99 1", "the ball is too large"),
        ("boxes", "grid 1 1 1 4 3 1", "overlaps itself"),
        ("boxes", "grid 1 1 1 4 99999999999 1", "this is no grid"),
        ("boxes", "grid 1 1 1 4 99 1", "expected 'box'"),
        ("boxes", "grid 3 1 1 4 99 1", "prove the bound 3"),
        ("reach", "order 9 0 1 1", "each point once"),
        ("reach", ORDER + "a", "prove the bound 2"),
        ("reach", ORDER + "a 3", "not in the block"),
        ("reach", ORDER + "a 1\njob 1\nk 1 1", "these points fit"),
        ("reach", ORDER + "a 1\njob 1\nk 0 1 2 1", "not chosen"),
        ("reach", ORDER + "a 1\njob 1\nb 0", "expected a graph"),
        ("reach", ORDER + "a 1\njob 1\nc 0 -1 1 0", "negative"),
        ("reach", ORDER + "a 1\njob 1\nc 1", "no such line"),
        ("reach", "order 9 0 2 1\njob 0\na 2\njob 1\ng 2 1\nc 0 0 2 0 0", "adjacent"),
    ],
)
def test_each_false_step_is_named(method, steps, cause, tmp_path):
    problem, path = ma.DOB([[0], [1], [4]], 2), tmp_path / "proof"
    _, lines = proved(problem, method, path)
    path.write_bytes(gzip.compress(lines[0] + f"\n{steps}\nend 1\n".encode()))
    with pytest.raises(ProofError, match=cause):
        ma.check_certificate(problem, path)


def test_the_reference_tells_apart_what_floats_cannot(tmp_path):
    """No ball holds both of the first two points, but one that is slightly wider does."""
    problem, path = ma.DOB([[0], [2 * 10**20], [10**21 + 1]], 10**20), tmp_path / "proof"
    _, lines = proved(problem, "reach", path)
    path.write_bytes(gzip.compress(lines[0] + f"\n{ORDER}a\nend 1\n".encode()))
    assert ma.check_certificate(problem, path, reference=True) == 1
    with pytest.raises(ProofError, match="prove the bound 2"):
        ma.check_certificate(problem, path)


@pytest.mark.parametrize("far", [2**61, 2**62 - 1])
def test_a_lattice_may_have_a_huge_spacing(far, tmp_path):
    points = [[x, y] for x in (-far, far) for y in range(100)]
    assert proved(ma.DOB(points, 2), THINNING, tmp_path / "proof")[0] == 4


@pytest.mark.parametrize("total", [2**7, 2**15, 2**31])
def test_no_sum_on_a_grid_wraps_around(total, tmp_path):
    points, weights = [[0, 0], [1, 1], [50, 9], [90, 70]], [total // 2, total // 2, total - 1, 1]
    assert proved(ma.DOB(points, 1, weights), THINNING, tmp_path / "proof")[0] == total
