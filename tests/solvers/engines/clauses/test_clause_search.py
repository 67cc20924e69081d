import gzip
import pickle
import random
from itertools import islice

import numpy as np
import pytest

import maxagree as ma
from maxagree.constraints import MaxErrors, Required
from maxagree.proofs.checking import check_certificate
from maxagree.proofs.stream import ProofError
from maxagree.solvers.engines.clauses.search import ClauseSearch
from maxagree.solvers.formulas.part import Part
from maxagree.solvers.formulas.splitting import independent_parts

import oracle


def formula(seed, n, m, heaviest=1, cut=False):
    """Few variables make repeats, units and tautologies common."""
    rng = np.random.default_rng(seed)
    clauses = rng.integers(1, n + 1, (m, 2)) * rng.choice([-1, 1], (m, 2))
    weights = rng.integers(1, heaviest + 1, m)
    if cut:
        clauses, weights = np.vstack([clauses, -clauses]), np.tile(weights, 2)
    return ma.MaxE2Sat(n + seed % 2, clauses.tolist(), weights.tolist())


def small(seed):
    return formula(seed, 1 + seed % 8, 1 + seed % 37, [1, 5, 2**45][seed % 3], seed % 5 == 0)


def optimum(problem):
    return oracle.max2sat(problem.n, problem.clauses.tolist(), problem.weights.tolist())


def proved(problem, path, **options):
    result = ma.solve(problem, "clauses", certificate=path, **options)
    assert result.status == "optimal"
    assert check_certificate(problem, path) == result.count
    return result.count


def test_small_formulas_agree_with_the_brute_force(tmp_path):
    for seed in range(150):
        problem = small(seed)
        assert ma.solve(problem, "clauses").count == optimum(problem)
        assert proved(problem, tmp_path / "proof") == optimum(problem)


def test_the_tree_alone_finds_the_optimum_one_node_at_a_time():
    for seed in range(150):
        problem = small(seed)
        search = ClauseSearch(Part(problem.clauses, problem.weights))
        search = pickle.loads(pickle.dumps(search))
        jobs, best = search.roots(), np.array([-1])
        while jobs:
            step = search.work(jobs.pop(), best, 0, False)
            if step.found.count >= 0:
                assert step.found.count > best[0]
                best[0] = step.found.count
            jobs += [job for job in step.open if job.bound > best[0]]
        assert best[0] == optimum(problem)


@pytest.mark.parametrize(
    "shape",
    [(70, 500, 1, False), (70, 400, 1000, False), (50, 220, 1, True), (600, 1000, 1, False)],
)
def test_larger_formulas_are_proved_on_two_threads(shape, tmp_path):
    problem = formula(3, *shape)
    assert proved(problem, tmp_path / "proof", threads=2) == ma.solve(problem, "clauses").count


@pytest.mark.parametrize("cut", [False, True])
def test_nearly_equal_weights_take_no_more_steps_when_they_are_huge(cut, tmp_path):
    light, path = formula(0, 50, 220 if cut else 400, 4, cut), tmp_path / "proof"
    steps = []
    for base in (10**2, 10**12):
        proved(ma.MaxE2Sat(50, light.clauses, light.weights + base), path)
        steps.append(gzip.decompress(path.read_bytes()).count(b"\n"))
    assert steps[1] < 4 * steps[0]


def test_independent_parts_add_up(tmp_path):
    pieces = [formula(2 * seed, 25, 120, 3) for seed in range(30)]
    clauses = np.vstack([p.clauses + 25 * k * np.sign(p.clauses) for k, p in enumerate(pieces)])
    whole = ma.MaxE2Sat(750, clauses.tolist(), np.concatenate([p.weights for p in pieces]))
    assert len(independent_parts(whole.clauses)) > 10
    assert proved(whole, tmp_path / "proof") == sum(ma.solve(p, "clauses").count for p in pieces)


def test_a_long_satisfiable_chain_needs_no_branching():
    n = 5000
    chain = [(1, 1), (1, -n), *((-v, v + 1) for v in range(1, n))]
    result = ma.solve(ma.MaxE2Sat(n, chain), "clauses")
    assert (result.count, result.status, result.details["nodes"]) == (n + 1, "optimal", 0)


@pytest.mark.parametrize("method", ["clauses", "rc2"])
def test_a_stopped_run_has_a_good_solution_and_a_sound_bound(method):
    if method == "rc2":
        pytest.importorskip("pysat")
    problem = formula(0, 3000, 15000)
    result = ma.solve(problem, method, time_limit=1)
    assert result.status == "stopped"
    assert 0.85 * problem.size < result.count < result.bound <= problem.size


def test_a_large_formula_is_not_prepared_once_the_time_is_up():
    clauses = np.random.default_rng(0).choice([*range(-500, 0), *range(1, 501)], (60_000, 2))
    result = ma.solve(ma.MaxE2Sat(500, clauses), "clauses", time_limit=0)
    assert (result.status, result.bound) == ("stopped", 60_000)


def test_rc2_agrees_with_the_other_search():
    pytest.importorskip("pysat")
    problems = [*map(small, range(0, 60, 7)), formula(1, 40, 130, 9), ma.MaxE2Sat(2, [(1, -1)])]
    for problem in problems:
        result = ma.solve(problem, "rc2")
        assert (result.count, result.status) == (ma.solve(problem, "clauses").count, "optimal")


def mutations(lines, rng):
    for _ in range(120):
        changed = list(lines)
        place = rng.randrange(1, len(lines) - 1)
        words = changed[place].split()
        if len(words) > 1 and rng.random() < 0.7:
            k = rng.randrange(1, len(words))
            words[k] = b"%d" % (int(words[k]) + rng.choice([-2, -1, 1, 2, 100]))
            changed[place] = b" ".join(words)
        elif rng.random() < 0.5:
            del changed[place]
        else:
            changed.insert(place, changed[place])
        yield changed


@pytest.mark.parametrize("cut", [False, True])
def test_no_mutation_proves_less_than_the_optimum(cut, tmp_path):
    problem, path = formula(4, 26, 200, 3, cut), tmp_path / "proof"
    best = proved(problem, path)
    lines = gzip.decompress(path.read_bytes()).splitlines()
    assert {b"p", b"c", b"b", b"x"} <= {line.split()[0] for line in lines}
    lines[-1] = b"end %d" % (best - 1)
    for changed in [lines, *mutations(lines, random.Random(0))]:
        path.write_bytes(gzip.compress(b"\n".join(changed) + b"\n", 1))
        with pytest.raises(ProofError, match="line"):
            check_certificate(problem, path)


def test_the_compiled_checker_refuses_what_the_plain_one_does(tmp_path):
    problem, path = formula(4, 50, 700, 3), tmp_path / "proof"
    best = proved(problem, path)
    assert path.stat().st_size > 2**14 and check_certificate(problem, path, reference=True) == best
    lines = gzip.decompress(path.read_bytes()).splitlines()
    for changed in islice(mutations(lines, random.Random(0)), 6):
        path.write_bytes(gzip.compress(b"\n".join(changed) + b"\n", 1))
        verdicts = set()
        for reference in (False, True):
            try:
                verdicts.add(check_certificate(problem, path, reference=reference))
            except ProofError as error:
                verdicts.add(str(error))
        assert len(verdicts) == 1


def test_a_symmetry_is_checked_before_it_is_used(tmp_path):
    problem, path = ma.MaxE2Sat(1, [(1,), (1,), (-1,)]), tmp_path / "proof"
    proved(problem, path)
    header = gzip.decompress(path.read_bytes()).splitlines()[0]
    path.write_bytes(gzip.compress(header + b"\npart 1\nassume 1\njob 0\nr\nx\nend 1\n"))
    with pytest.raises(ProofError, match="symmetry"):
        check_certificate(problem, path)


def test_variables_in_no_clause_keep_their_numbers(tmp_path):
    near = formula(2, 12, 90, 3).subject_to(Required([0, 1]), MaxErrors(12, range(40)))
    far = ma.MaxE2Sat(120_000, near.clauses * 10_000, near.weights).subject_to(*near.constraints)
    assert proved(far, tmp_path / "proof") == ma.solve(near, "brute").count
    assert proved(far.unconstrained(), tmp_path / "proof") == optimum(near)
