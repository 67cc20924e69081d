import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from conflict_cases import KINDS, case

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.problems import BSH, DOB, DHem
from maxagree.proofs.checking import check_certificate
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options
from maxagree.solvers.engines.conflicts import (
    ENGINE,
    gordan_oracle,
    incumbent,
    margin_oracle,
    relaxation,
)
from maxagree.solvers.engines.conflicts.search import CountingPoll
from maxagree.solvers.engines.conflicts.separation import Cut, violated
from maxagree.solvers.runtime import frontier
from maxagree.solvers.searching import search
from maxagree.solvers.solving import solve

import oracle


def assert_solved(problem, margin, best, path, method="conflicts"):
    result = solve(problem, method, margin, certificate=path)
    assert result.bound == best == check_certificate(problem, path, margin=margin)
    if result.count < best:
        assert margin
        assert "irrational" in result.notes[0]
    return result


def covering_optimum(problem, details):
    """The most weight that breaks none of the reported cuts."""
    return max(
        int(problem.weights @ right)
        for right in product((0, 1), repeat=len(problem))
        if all(not all(right[i] for i in rows) for rows in details["conflicts"])
        and all(sum(right[i] for i in rows) <= 1 for rows in details["cliques"])
        and all(right[i] == right[j] for i, j in details["twins"])
    )


@pytest.mark.parametrize("kind", KINDS)
def test_the_optimum_the_certificate_and_the_covering_model_match_brute_force(kind, tmp_path):
    for seed in range(40):
        problem, margin, best = case(kind, seed)
        result = assert_solved(problem, margin, best, tmp_path / "proof")
        assert covering_optimum(problem, result.details) == best


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("fault", ["blind", "lying", "no LP", "no memory"])
def test_the_answer_never_rests_on_a_float(kind, fault, tmp_path, monkeypatch):
    def invent(self, x, free, rows, tries, wrong=None):
        subsets = (self.rng.permutation(rows)[: self.rng.integers(1, 4)] for _ in range(tries))
        cuts = list(map(Cut.conflict, subsets))
        return violated(cuts, x) if fault == "lying" else []

    for kind_of_oracle in (gordan_oracle.GordanOracle, margin_oracle.MarginOracle):
        monkeypatch.setattr(kind_of_oracle, "rounded", lambda self, x: np.arange(0))
        monkeypatch.setattr(kind_of_oracle, "improved", lambda self, start: iter(()))
        if fault in ("blind", "lying"):
            monkeypatch.setattr(kind_of_oracle, "separate", invent)
            monkeypatch.setattr(kind_of_oracle, "_guess", lambda self, rows: (None, rows[:1]))
    if fault == "no LP":
        monkeypatch.setattr(relaxation.Relaxation, "_run", lambda self: False)
    method = ENGINE
    if fault == "no memory":
        monkeypatch.setattr(frontier, "_hint_bytes", lambda job: 10**12)
        method = ENGINE.tuned(sample=4, most_rounds=0)
    for seed in range(100, 106):
        assert_solved(*case(kind, seed), tmp_path / "proof", method)


@pytest.mark.parametrize("scale", [10**9, 10**20, 10**400])
def test_a_linear_map_that_blinds_floats_changes_nothing(scale, tmp_path):
    rng = random.Random(1)
    rows = [[rng.randint(-5, 5) for _ in range(3)] for _ in range(14)]
    sheared = [[a + scale * c, b - scale * c, c, a + b] for a, b, c in rows]
    stretched = [[Fraction(a, scale), b, c * scale] for a, b, c in rows]
    for mapped in (sheared, stretched):
        assert_solved(DHem(mapped), 0, oracle.dhem(rows), tmp_path / "proof")


@pytest.mark.parametrize("scale", [10**13, 10**400])
def test_far_clusters_and_hairline_gaps_between_points(scale, tmp_path):
    hair = Fraction(1, scale)
    points = [
        [0, 0],
        [2 - hair, 0],
        [1, 1 - hair],
        [1, -1],
        [scale, 0],
        [scale + 2, 0],
        [-scale, 1],
    ]
    points += [[scale + 1, hair * k] for k in range(2)]
    for margin in (0, hair):
        best = oracle.dob(points, 1, None, margin)
        assert_solved(DOB(points), margin, best, tmp_path / "proof")


def test_a_margin_too_small_for_floats(tmp_path):
    tiny = Fraction(1, 10**40)
    rows = [[1, tiny], [-1, tiny], [2, 4 * tiny], [0, -1]]
    for mu in (tiny / 2, tiny, 2 * tiny):
        assert_solved(DHem(rows), mu, oracle.dhem(rows, None, mu * mu), tmp_path / "proof")


def test_a_tie_between_irrational_unit_vectors_gets_its_rational_witness():
    rows = [[1, 1, 0], [7, -1, 0], [-1, 0, 0], [3, 1, 1]]  # Lengths sqrt(2) and 5 sqrt(2).
    result = solve(DHem(rows), "conflicts", Margin.sqrt("4/5"))
    assert (result.count, result.status) == (3, "optimal")


def test_a_tie_without_a_rational_witness_is_explained():
    rays = [[1, 0, 0, 0], [0, 1, 1, 0], [0, 1, -1, 0], [0, 0, 0, 1]]
    result = solve(DHem(rays), "conflicts", "1/2")
    assert (result.count, result.bound, result.status) == (3, 4, "stopped")
    assert "best rational" in result.notes[0]


@pytest.mark.parametrize(("shift", "best"), [(-1, 4), (1, 3)])
def test_a_near_tie_is_decided(shift, best, tmp_path):
    rays = [[1, 0, 0, 0], [0, 1, 1, 0], [0, 1, -1, 0], [0, 0, 0, 1]]
    mu = Fraction(1, 2) + Fraction(shift, 10**200)
    assert assert_solved(DHem(rays), mu, best, tmp_path / "proof").status == "optimal"


def noisy(rows, features, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(-99, 100, (rows, features))
    return BSH(X, X.sum(axis=1) + rng.normal(0, 150, rows) > 0)


def test_a_tree_of_many_nodes_is_certified_and_repeatable(tmp_path):
    problem = noisy(70, 6, 1)
    result = solve(problem, "conflicts", certificate=tmp_path / "proof")
    assert result.details["nodes"] > 1
    assert check_certificate(problem, tmp_path / "proof") == result.count
    assert solve(problem, "conflicts").solution == result.solution


class Impatient(Budget):
    def should_stop(self):
        self.patience -= 1
        self.cut_short = self.patience < 0
        return self.cut_short


def branching(kind):
    rows = np.random.default_rng(2).integers(-20, 21, (30, 4))
    problem = DOB(rows, 22) if kind == "ball" else DHem(rows)
    return problem, Margin.of("1/10" if kind == "margin" else 0)


@pytest.mark.parametrize("kind", ["strict", "margin", "ball"])
def test_stopping_at_any_moment_leaves_a_sound_bound_that_never_slips_back(kind):
    problem, margin = branching(kind)
    best, bounds = search(problem, "conflicts", Options(margin=margin), Budget()).bound, []
    for patience in (0, 1, 2, 3, 5, 10, 20, 40, 80, 160, 320, 10**6):
        options, budget = Options(margin=margin), Impatient()
        budget.patience = patience
        outcome = search(problem, "conflicts", options, budget)
        assert problem.count(outcome.solution, margin) <= best <= outcome.bound
        bounds.append(outcome.bound)
    assert bounds == sorted(bounds, reverse=True)
    assert len(set(bounds)) > 2


@pytest.mark.parametrize("kind", ["strict", "margin", "ball"])
def test_a_search_stopped_many_times_resumes_to_the_same_optimum(kind, tmp_path, monkeypatch):
    problem, margin = branching(kind)
    best, history = search(problem, "conflicts", Options(margin=margin), Budget()).bound, []
    monkeypatch.setattr(incumbent.BestSoFar, "search_locally", lambda *_: None)
    while not history or history[-1] != (best, best):
        options = Options(margin=margin, seed=len(history), checkpoint=tmp_path / "state")
        budget = Impatient()
        budget.patience = 20 + 10 * len(history)
        outcome = search(problem, ENGINE.tuned(most_rounds=2), options, budget)
        history.append((problem.count(outcome.solution, margin), outcome.bound))
        assert history[-1][0] <= best <= history[-1][1]
    counts, bounds = map(list, zip(*history, strict=True))
    assert len(history) > 2
    assert (counts, bounds) == (sorted(counts), sorted(bounds, reverse=True))
    with pytest.raises(InputError, match="another instance"):
        solve(problem, "conflicts", "1/3", checkpoint=tmp_path / "state")


def test_a_checkpoint_remembers_an_irrational_tie(tmp_path):
    problem = DHem([[1, 0, 0, 0], [0, 1, 1, 0], [0, 1, -1, 0], [0, 0, 0, 1]])
    for _ in range(2):
        result = solve(problem, "conflicts", "1/2", checkpoint=tmp_path / "state")
        assert (result.count, result.bound) == (3, 4)


def test_many_errors_get_a_bound_before_any_lp(monkeypatch, tmp_path):
    problem, bounds = noisy(30, 2, 0), []
    solve_lp = relaxation.Relaxation.solve
    monkeypatch.setattr(
        relaxation.Relaxation, "solve", lambda *given: bounds.append(-1) or solve_lp(*given)
    )
    result = solve(
        problem, ENGINE.tuned(many_errors=3), progress=lambda now: bounds.append(now.bound)
    )
    first_below_size = next(bound for bound in bounds if bound < problem.size)
    assert result.count == result.bound == solve(problem, "brute").count
    assert result.bound <= first_below_size < problem.size
    assert_solved(problem, 0, result.count, tmp_path / "proof")


def test_a_job_is_not_charged_for_the_work_of_another_thread():
    poll = CountingPoll(Budget(), 100)
    with ThreadPoolExecutor(1) as other:
        assert other.submit(lambda: poll() or poll.work).result() > 0
    assert poll.work == 0
