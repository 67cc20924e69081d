"""`Required` and `MaxErrors` in the searches for formulas, cuts and balls."""

import gzip
import random
from fractions import Fraction
from itertools import product

import constrained_oracle
import numpy as np
import pytest
from constrained import assert_proved, draw
from weighted_formulas import WEIGHTS, random_cut, random_formula

import maxagree as ma
from maxagree.constraints import MaxErrors, Required
from maxagree.proofs.statement import Statement
from maxagree.solvers.engines import clauses as clause_search
from maxagree.solvers.formulas.two_sat import satisfy


@pytest.fixture
def path(tmp_path):
    return tmp_path / "proof"


def certified(problem, method, path, margin=0):
    result = ma.solve(problem, method, margin, time_limit=60, certificate=path)
    assert ma.check_certificate(problem, path, margin=margin) == result.bound
    return result


def lines_of(path):
    return gzip.decompress(path.read_bytes()).splitlines()


def write(path, lines):
    path.write_bytes(gzip.compress(b"\n".join(lines) + b"\n", 1))


def boolean(seed, most=9, caps=True):
    """A formula or, for odd seeds, a signed multigraph, with awkward weights; and its optimum."""
    rng = random.Random(seed)
    n, weight = rng.randint(2, most), rng.choice(list(WEIGHTS.values()))
    m = rng.randint(1, 6 * n)
    u, v = np.array([rng.choices(range(n), k=m) for _ in range(2)])
    s, t = np.array([rng.choices((1, -1), k=m) for _ in range(2)])
    weights = np.array([weight(rng) for _ in range(m)])
    table = np.arange(2**n)[:, None] >> np.arange(n) & 1
    if seed % 2:
        problem = ma.MaxCut.of_edges(range(n), np.column_stack([u, v, s * weights]).tolist())
        right = (table[:, u] != table[:, v]) == (s > 0)
    else:
        problem = ma.MaxE2Sat(n, np.column_stack([s * (u + 1), t * (v + 1)]), weights)
        right = (table[:, u] == (s > 0)) | (table[:, v] == (t > 0))
    required = rng.sample(range(m), min(m, rng.choice((0, 0, 1, 2, n) if caps else (1, 2, n))))
    constraints, feasible = [Required(required)], right[:, required].all(axis=1)
    for _ in range(rng.randint(1, 3) * caps):
        rows = rng.sample(range(m), rng.randint(1, m))
        wrong = ~right[:, rows] @ weights[rows]
        k = max(int(np.sort(wrong)[rng.randrange(len(wrong) // 4)]) - (rng.random() < 0.3), 0)
        constraints.append(MaxErrors(k, rows))
        feasible &= wrong <= k
    return problem.subject_to(*constraints), max((right @ weights)[feasible].tolist(), default=None)


@pytest.mark.parametrize("method", ["auto", "clauses", "sdp"])
def test_formulas_and_signed_cuts_agree_with_enumeration(method, path):
    for seed in range(40 if method == "clauses" else 16):
        problem, optimum = boolean(seed, caps=method != "sdp")
        assert_proved(certified(problem, method, path), optimum)


def test_the_tree_finds_feasible_assignments_without_the_heuristic(path):
    unaided = clause_search.ENGINE.tuned(heuristics=False)
    for seed in range(40, 70):
        problem, optimum = boolean(seed)
        assert_proved(certified(problem, unaided, path), optimum)


def test_two_sat_gives_a_model_exactly_if_there_is_one():
    for seed in range(60):
        clauses = random_formula(seed, 5, 4 + seed % 12).clauses
        rules = constrained_oracle.Rules(required=range(len(clauses)))
        exists = constrained_oracle.formula(5, clauses.tolist(), [1] * len(clauses), rules)
        values = np.zeros(5, bool)
        variable = satisfy(clauses, values)
        assert bool(variable) == (exists is None)
        assert variable or (values[np.abs(clauses) - 1] == (clauses > 0)).any(axis=1).all()


def test_required_clauses_too_many_for_one_penalty_are_still_obeyed(path):
    chain = [(-v, v + 1) for v in range(1, 300)]
    problem = ma.MaxE2Sat(300, [*chain, (1,), (-300,)], [1] * 299 + [2**51, 2**51 + 1])
    assert_proved(certified(problem.subject_to(Required(range(299))), "auto", path), 2**51 + 300)
    assert b"penalty 0" in lines_of(path)


def test_auto_gives_required_edges_to_the_semidefinite_search(path):
    problem = random_cut(1, 60, 885).subject_to(Required([0, 1, 2]))
    result = certified(problem, "auto", path)
    assert (result.method, result.status) == ("sdp", "optimal")


@pytest.mark.parametrize("spare", [0, 20])
def test_a_cap_that_does_not_bind_leaves_a_dense_formula_to_the_semidefinite_search(spare, path):
    problem = random_formula(0, 100, 1200)
    free = ma.solve(problem)
    capped = problem.subject_to(MaxErrors(sum(row < 300 for row in free.wrong) + spare, range(300)))
    result = certified(capped, "auto", path)
    assert (result.method, result.status, result.count) == ("sdp", "optimal", free.count)


def test_a_cap_that_binds_keeps_a_bound_below_the_optimum_without_it():
    problem = random_formula(0, 100, 1200)
    free = ma.solve(problem)
    capped = problem.subject_to(MaxErrors(sum(row < 300 for row in free.wrong) - 15, range(300)))
    result = ma.solve(capped, gap=2)
    assert result.bound < free.count and result.details["nodes"] < 10_000


@pytest.mark.parametrize("method", ["auto", "clauses"])
def test_many_caps_agree_with_enumeration(method, path):
    table = np.arange(2**10)[:, None] >> np.arange(10) & 1
    for seed in range(4):
        problem, rng = random_formula(seed, 10, 80), np.random.default_rng(seed)
        right = (table[:, np.abs(problem.clauses) - 1] == (problem.clauses > 0)).any(axis=2)
        caps = [MaxErrors(4 + seed // 2, rng.choice(80, 12, replace=False)) for _ in range(150)]
        feasible = np.all([(~right[:, cap.rows]).sum(axis=1) <= cap.k for cap in caps], axis=0)
        optimum = max(right[feasible].sum(axis=1).tolist(), default=None)
        assert_proved(certified(problem.subject_to(*caps), method, path), optimum)
        assert sum(line.startswith(b"objective") for line in lines_of(path)) < 100


def test_a_stopped_search_under_a_cap_has_a_feasible_solution():
    problem = random_formula(0, 300, 3000).subject_to(MaxErrors(40, range(800)), Required([900]))
    result = ma.solve(problem, time_limit=0)
    assert result.status == "stopped"
    assert 0.8 * problem.size < result.count < result.bound


def test_a_large_formula_is_not_prepared_for_its_cap_once_the_time_is_up():
    problem = random_formula(0, 3000, 30_000).subject_to(MaxErrors(3, range(9000)))
    result = ma.solve(problem, time_limit=0)
    assert (result.status, result.solution, result.bound) == ("stopped", None, 30_000)


def test_the_clash_of_a_cut_is_an_odd_cycle(path):
    edges = [(0, 1, 1), (2, 3, 1), (1, 2, 1), (3, 4, 1), (0, 2, 1)]
    problem = ma.MaxCut.of_edges(range(5), edges).subject_to(Required(range(5)))
    assert certified(problem, "auto", path).clash == (Required([0, 2, 4]),)


@pytest.mark.parametrize("with_margin", [False, True])
def test_balls_agree_with_the_brute_force(with_margin, path):
    for seed in range(20):
        problem, margin, optimum = draw("dob", seed, with_margin=with_margin, rows=7)
        assert_proved(certified(problem, "boxes", path, margin), optimum)


def test_a_ball_of_radius_zero_finds_a_light_required_point(path):
    problem = ma.DOB([[0], [Fraction(1, 3)], [1]], 1, [5, 1, 5]).subject_to(Required([1]))
    assert_proved(certified(problem, "boxes", path, margin=1), 1)


def test_a_required_point_excludes_a_heavier_one_at_exactly_the_diameter(path):
    points = [[0, 0, 0, 0], [1, 1, 1, 1], [1, 0, 0, 0]]
    result = certified(ma.DOB(points, 1, [1, 9, 1]).subject_to(Required([0])), "boxes", path)
    assert result.count == 2
    assert result.details["nodes"] < 100


def on_a_circle(seed):
    """Points at exactly the radius from the origin, some of them twice, under a cap."""
    rng = random.Random(seed)
    circle = [p for p in product(range(-25, 26), repeat=2) if p[0] ** 2 + p[1] ** 2 == 625]
    points = [rng.choice([p, (-p[0], -p[1])]) for p in circle if p > (0, 0)]
    points += [*rng.sample(points, 2), (rng.randint(-30, 30), rng.randint(-30, 30))]
    rows, weights = rng.sample(range(13), 7), [rng.randint(1, 3) for _ in points]
    rules = constrained_oracle.Rules(rows[6:] * (seed % 2), [(rng.randint(1, 5), rows[:6])])
    problem = ma.DOB(points, 25, weights)
    problem = problem.subject_to(Required(rules.required), MaxErrors(*rules.caps[0]))
    return problem, constrained_oracle.ball(points, 25, weights, rules)


def test_caps_reach_the_hemisphere_problem_of_a_tie(path):
    spheres = 0
    for seed in range(6):
        problem, optimum = on_a_circle(seed)
        assert_proved(certified(problem, "boxes", path), optimum)
        spheres += any(line.startswith(b"sphere") for line in lines_of(path))
    assert spheres


def binding(kind):
    """A problem whose constraints lower its optimum, and some lines that its proof has."""
    if kind == "ball":
        points = np.random.default_rng(1).integers(0, 90, (50, 2))
        return ma.DOB(points, 25).subject_to(MaxErrors(9, range(16, 32))), {b"q", b"d"}
    problem = random_cut(2, 16, 70) if kind in ("cut", "relaxed") else random_formula(4, 16, 130)
    wrong = ma.solve(problem).wrong
    if kind == "required":
        return problem.subject_to(Required(wrong[:5])), {b"penalty"}
    if kind == "relaxed":
        return problem.subject_to(MaxErrors(len(wrong) // 2, wrong)), {b"relax", b"relaxed"}
    return problem.subject_to(MaxErrors(len(wrong) // 2, wrong)), {b"objective", b"o", b"f"}


def mutated(lines, rng):
    changed = list(lines)
    place = rng.randrange(1, min(rng.choice([9, len(lines)]), len(lines) - 1))
    words = changed[place].split()
    if len(words) > 1 and rng.random() < 0.8:
        k = rng.randrange(1, len(words))
        words[k] = b"%d" % (int(words[k]) + rng.choice([-2, -1, 1, 2, 100, 2**62, 2**64]))
        changed[place] = b" ".join(words)
    else:
        changed[place : place + 1] = rng.choice([[], [b"x"], [b"q 0"], [lines[place]] * 2])
    return changed


@pytest.mark.parametrize("kind", ["required", "formula", "cut", "relaxed", "ball"])
def test_no_change_makes_a_certificate_prove_what_is_false(kind, path):
    (problem, tags), rng = binding(kind), random.Random(0)
    method = "clauses" if b"o" in tags else "auto"
    best, free = certified(problem, method, path).count, problem.unconstrained()
    lines = lines_of(path)
    assert best < ma.solve(free).count
    assert tags <= {line.split()[0] for line in lines}

    own, other = (Statement.of(p, p.exact_margin(0)).fingerprint.encode() for p in (problem, free))
    write(path, [lines[0].replace(own, other), *lines[1:]])
    with pytest.raises(ma.ProofError, match=r"line (?!1:)"):
        ma.check_certificate(free, path)

    lines[-1] = b"end %d" % (best - 1)
    for changed in [lines, *(mutated(lines, rng) for _ in range(30))]:
        write(path, changed)
        with pytest.raises(ma.ProofError, match="line"):
            ma.check_certificate(problem, path)


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        (b"contradiction 1", "allow a value"),
        (b"penalty -5\npart 1 2\nassume\njob 0\nr\nx", "negative"),
        (b"penalty %d\npart 1 2\nassume\njob 0\ns\nx" % 2**62, "too large"),
        (b"part 1 2\nassume\nobjective 0 0 0 1\njob 0\no 0\nr\nx", "no such cap"),
    ],
)
def test_a_false_claim_of_infeasibility_is_refused(steps, cause, path):
    problem = ma.MaxE2Sat(2, [(1, 2), (-1, 2), (-2,)]).subject_to(Required([0, 1]))
    certified(problem, "auto", path)
    write(path, [lines_of(path)[0], steps, b"end -1"])
    with pytest.raises(ma.ProofError, match=cause):
        ma.check_certificate(problem, path)
