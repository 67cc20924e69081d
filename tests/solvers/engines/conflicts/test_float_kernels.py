"""The compiled parts: what floats may claim, and how good their guesses are."""

import numpy as np
import pytest
from conflict_cases import case
from scipy.optimize import linprog

import maxagree as ma
from maxagree.exact import convex
from maxagree.solvers.engines.conflicts import ENGINE
from maxagree.solvers.engines.conflicts.caps import Caps
from maxagree.solvers.engines.conflicts.enclosure import surely_conflict
from maxagree.solvers.engines.conflicts.relaxation import Relaxation, WarmStart
from maxagree.solvers.engines.conflicts.separation import DROPPED, KEPT, Cut
from maxagree.solvers.engines.conflicts.stepwise import StepwiseFit, cheap_subsets
from maxagree.stopping import never


@pytest.mark.parametrize("scale", [1, 10**8, 10**15, 10**17, 10**60])
def test_the_enclosure_confirms_only_true_conflicts(scale):
    """The last row is off by a few units from a sum in which some weights may be 0."""
    rng, confirmed = np.random.default_rng(0), 0
    for _ in range(300):
        d = int(rng.integers(1, 6))
        rows = rng.integers(-3, 4, (d + 1, d)).astype(object) * scale
        rows[-1] = -rng.integers(0, 3, d).astype(object) @ rows[:-1]
        rows += rng.integers(-1, 2, rows.shape).astype(object)
        positive = int(rng.integers(0, d + 2))
        table = np.concatenate([rows[:positive], -rows[positive:]]).astype(float)
        if surely_conflict(table, np.arange(d + 1), positive):
            assert min(convex.circuit(rows.tolist())) > 0
            confirmed += 1
    assert confirmed > 30


@pytest.mark.parametrize("seed", range(6))
def test_the_lp_agrees_with_scipy_from_warm_starts(seed):
    rng, n = np.random.default_rng(seed), 90
    weights, state = rng.integers(1, 2 + seed % 3, n), np.zeros(n, np.int8)
    capped = (weights * (np.arange(n) < 30))[None][: seed % 2]
    caps, start = Caps(capped, np.full(len(capped), 5), np.arange(len(capped))), WarmStart()
    for row in range(80, 86):
        lp = Relaxation(weights, caps, state, start, never, tolerance=1e-7)
        lp.add([Cut.conflict(rng.permutation(n)[:7]) for _ in range(60)])
        point, start = lp.solve(10**6), lp.warm_start()
        lines = [-1.0 * np.isin(np.arange(n), cut.rows) for cut in lp.cuts]
        bounds = np.column_stack([state == DROPPED, state != KEPT])
        best = linprog(
            weights, [*lines, *capped], [*[-1] * len(lines), *caps.limits], bounds=bounds
        )
        assert point.value == pytest.approx(best.fun, abs=1e-3)
        assert weights @ point.x == pytest.approx(best.fun, abs=1e-3)
        state[row] = (KEPT, DROPPED)[row % 2]


def test_stepwise_regression_finds_a_planted_conflict():
    rng = np.random.default_rng(0)
    rays = rng.normal(size=(70, 30)) + 0.5
    rays[0] = -rays[1:4].sum(axis=0)
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    fit, found = StepwiseFit.of(rays), np.full((1, 31), -1)
    cheap_subsets(fit, 0.01**2, (np.ones(70), np.zeros(70), np.ones(71)), 200, found)
    assert sorted(found[found >= 0]) == [0, 1, 2, 3]


def test_stepwise_conflicts_match_brute_force(tmp_path):
    for seed in range(20):
        problem, margin, best = case("margin", seed)
        result = ma.solve(
            problem, ENGINE.tuned(stepwise_dimension=0), margin, certificate=tmp_path / "proof"
        )
        assert (
            result.bound == best == ma.check_certificate(problem, tmp_path / "proof", margin=margin)
        )


def test_both_separators_prove_one_optimum_at_a_wide_margin(tmp_path):
    problem, counts = ma.DHem(np.random.default_rng(0).integers(-3, 5, (36, 12))), set()
    for dimension in (0, 100):
        result = ma.solve(
            problem,
            ENGINE.tuned(stepwise_dimension=dimension),
            "1/5",
            certificate=tmp_path / "proof",
        )
        counts |= {result.count, ma.check_certificate(problem, tmp_path / "proof", margin="1/5")}
    assert len(counts) == 1
    assert result.count < 34
