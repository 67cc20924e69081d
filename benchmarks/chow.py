"""Measure maxagree.chow against its targets: python benchmarks/chow.py

Times are CPU seconds. Set OMP_NUM_THREADS=1, or they add up over BLAS's threads.
"""

import time

import numpy as np
import scipy.optimize  # noqa: F401  (loaded here, so that no timing includes it)

from maxagree import chow
from maxagree.chow.counting import float_lifts

RANDOM = np.random.default_rng(0)


def timed(function, *arguments, **options):
    start = time.process_time()
    result = function(*arguments, **options)
    return result, time.process_time() - start


def report(task, seconds, limit, extra="", good=True):
    verdict = "met" if good and seconds <= limit else "MISSED"
    print(f"{task:48}{seconds:8.3f} s  target {limit:>3} s  {verdict}  {extra}", flush=True)


def families(n):
    """Weights and thresholds of four shapes, the last far from balanced."""
    gaussian, uniform = RANDOM.normal(size=n), RANDOM.random(n)
    harmonic, geometric = 1 / np.arange(1, n + 1), 0.8 ** np.arange(n)
    yield "Gaussian", gaussian, gaussian.sum() / 2 + 0.1
    yield "harmonic", harmonic, harmonic.sum() / 2
    yield "geometric", geometric, geometric.sum() * 0.47
    yield "biased", uniform, uniform.sum() / 2 + np.linalg.norm(uniform) / 2


def swings():
    for voters, total, limit in ((51, 538, 0.1), (1000, 100_000, 60)):
        weights = 1 + RANDOM.multinomial(total - voters, RANDOM.dirichlet(np.ones(voters)))
        _, seconds = timed(chow.swings, weights, total // 2 + 1)
        report(f"swings, {voters} voters of total weight {total}", seconds, limit)


def exact_inverse():
    for name, weights, threshold in families(30):
        parameters = chow.parameters(weights, threshold)
        found, seconds = timed(chow.invert, parameters, time_limit=None)
        report(
            f"exact inverse, n = 30, {name}", seconds, 20, good=chow.parameters(found) == parameters
        )


def approximate_inverse():
    for name, weights, threshold in families(1000):
        # Whole weights, because the parameters of real ones cannot be computed at this size.
        scale = 3e6 / np.abs(weights).sum()
        target = chow.Perceptron(np.round(weights * scale).astype(int), round(threshold * scale))
        p, lifts = float_lifts(*target.integers)
        near, seconds = timed(chow.approximate_inverse, probabilities=p + np.append(0, lifts))
        error = chow.estimate_disagreement(target, near.perceptron, samples=200_000)
        most = error.values[0] + error.error
        extra = f"disagreement {error.values[0]:.4%}, at most {most:.4%} (95%); target 0.1%"
        report(f"approximate inverse, n = 1000, {name}", seconds, 10, extra, most < 0.001)


def designs():
    for majority in (None, "1/2", "2/3", "9/10"):
        targets = [RANDOM.dirichlet([evenness] * 8) for evenness in (0.5, 2, 20)]
        runs = [
            timed(chow.inverse_banzhaf, shares, majority=majority, time_limit=None)
            for shares in targets
        ]
        task = f"inverse Banzhaf, 8 voters, majority {majority or 'free'}"
        report(task, max(s for _, s in runs), 10, good=all(design.optimal for design, _ in runs))


def threshold_functions():
    counts, seconds = timed(lambda: [len(chow.perceptrons(n)) for n in range(1, 6)])
    print(f"{'threshold functions, n = 1 to 5':48}{seconds:8.3f} s  {counts}")


if __name__ == "__main__":
    swings()
    exact_inverse()
    approximate_inverse()
    designs()
    threshold_functions()
