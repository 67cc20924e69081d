"""Learning a perceptron when each example shows its label and only one of its attributes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Protocol

import numpy as np

from maxagree.chow.census import CENSUS_LIMIT, Census, census
from maxagree.chow.functions import Array, BooleanFunction, Perceptron, as_function
from maxagree.chow.geometry import log2, log2_lemma_5, read_epsilon
from maxagree.chow.measures import deviation, probabilities, to_probabilities
from maxagree.chow.newton import approximate_inverse, check_newton_size
from maxagree.chow.refusals import proportion, whole
from maxagree.chow.sampling import generator, random_vertices
from maxagree.errors import InputError
from maxagree.solvers.budget import Budget

# An oracle is asked for this many coordinates at a time, so that the clock is read often.
_ROUND = 2**16


class Source(Protocol):
    """What the learner needs of an oracle."""

    n: int

    def draw(self, i: int, samples: int) -> tuple[Array, Array]: ...


class Oracle:
    """Examples (v_i, F(v)) with v uniform on the cube. The rest of v stays hidden."""

    def __init__(self, weights: Any, threshold: Any = None, *, seed: int = 0) -> None:
        self._function: BooleanFunction = as_function(weights, threshold)
        self._random = generator(seed)
        self.n = self._function.n

    def draw(self, i: int, samples: int = 1) -> tuple[Array, Array]:
        """Fresh examples: the values of v_i, for i from 1 to n, and the labels."""
        if whole(i, "the attribute", 1) > self.n:
            raise InputError(f"the attributes are numbered from 1 to {self.n}, not {i}")
        shown, labels = [], []
        for vertices in random_vertices(self.n, whole(samples, "samples", 1), self._random):
            shown.append(vertices[:, i - 1].astype(bool))
            labels.append(self._function.evaluate(vertices))
        return np.concatenate(shown), np.concatenate(labels)


@dataclass(frozen=True)
class Hypothesis:
    """What the learner returns. ``residual`` is the largest gap between its p_i and the estimates.

    ``method`` is "constant" (step 3 of Figure 1), "exact" (the arg-min over all satisfiable
    perceptrons) or "heuristic" (the approximate inverse). ``stopped`` says that the time limit cut
    the work short, and ``samples`` is the number of examples drawn.
    """

    perceptron: Perceptron
    method: str
    residual: float
    estimates: tuple[Fraction, ...]
    samples: int
    stopped: bool = False


@dataclass(frozen=True)
class SampleSizes:
    """Theorem 6's sizes, corrected, as logarithms to base 10, and a budget that works in practice.

    ``first`` is the size of S_0. The accuracy is that needed of each p_i. ``practical`` is a total
    that carries no guarantee.
    """

    first: int
    log10_accuracy: float
    log10_per_attribute: float
    log10_total: float
    practical: int


def sample_sizes(n: int, epsilon: Any = 0.1, delta: Any = 0.05) -> SampleSizes:
    """How many examples give error at most epsilon with probability 1 - delta.

    >>> sizes = sample_sizes(10, 0.1)
    >>> round(sizes.log10_total), sizes.practical
    (520, 27181)
    """
    n, error = whole(n, "n", 1), read_epsilon(epsilon)
    log_confidence = -log2(proportion(delta, "delta")) * math.log(2)  # This is ln(1/delta).
    first = math.ceil(Fraction(32 * (math.log(2) + log_confidence)) / error)
    accuracy = (log2_lemma_5(n, error) - 1) * math.log10(2)
    # Hoeffding's inequality asks for N' = ln(8(n+1)/delta) / (2 accuracy²) examples with v_i = 1.
    # To get them, 4N' are drawn.
    each = math.log10(2 * (math.log(8 * (n + 1)) + log_confidence)) - 2 * accuracy
    # Noise of variance 1/N in each of n parameters turns the hyperplane by about sqrt(n/N).
    practical = first + n * math.ceil(2 * (n + Fraction(log_confidence)) / error**2)
    return SampleSizes(first, accuracy, each, each + math.log10(n), practical)


def learn(
    oracle: Source,
    *,
    epsilon: Any = 0.1,
    delta: Any = 0.05,
    samples: int | None = None,
    time_limit: float | None = 60,
) -> Hypothesis:
    """Goldberg's Figure 1, with ``samples`` examples in all, by default the practical budget.

    The oracle is an ``Oracle``, or any object with its ``n`` and ``draw``.
    """
    n, budget = oracle.n, Budget(time_limit)
    sizes = sample_sizes(n, epsilon, delta)
    check_newton_size(n)
    total = sizes.practical if samples is None else whole(samples, "samples", n + 1)
    counts = _LabelCounts(oracle)
    counts.collect([0], min(sizes.first, total // (n + 1)), budget)
    if (p := counts.estimates()[0]) < read_epsilon(epsilon) * 3 / 4:
        zero, stopped = Perceptron([0] * n, 1), not budget.remaining()
        return Hypothesis(zero, "constant", float(p), (p,), counts.drawn, stopped)
    table = census(n) if n <= CENSUS_LIMIT else None
    # A fifth of the time is kept for step 4(e).
    drawing = budget.child(0.8 * budget.remaining())
    counts.collect(range(1, n + 1), (total - counts.drawn) // n, drawing)
    estimates, stopped = counts.estimates(), total - counts.drawn >= n
    if table:
        best, residual = _arg_min(table, estimates)
        return Hypothesis(best, "exact", float(residual), estimates, counts.drawn, stopped)
    near = approximate_inverse(probabilities=estimates, time_limit=budget.remaining())
    return Hypothesis(
        near.perceptron,
        "heuristic",
        near.residual,
        estimates,
        counts.drawn,
        stopped or near.stopped,
    )


def birkendorf_rule(weights: Any, threshold: Any = None) -> Perceptron:
    """The rule of Birkendorf et al., given the true probabilities of a function. It is not valid.

    It calls x positive when the average over i of Pr(F = 1 | v_i = x_i) exceeds p_0. That is
    sum (p_i - p_0)(2 x_i - 1) > 0, which has no bias and so never accepts over half the cube.

    >>> birkendorf_rule([1, 1, 1], 3)([1, 1, 0])  # it takes AND for a majority vote
    True
    """
    p, *given = probabilities(weights, threshold)
    lifts = Perceptron([q - p for q in given], 0).integers[0]
    return Perceptron(lifts, sum(lifts) // 2 + 1)


class _LabelCounts:
    """Labels seen with v_i = 1, for each i. Entry 0 pools all labels."""

    def __init__(self, oracle: Source) -> None:
        self.oracle = oracle
        self.seen, self.positive = [0] * (oracle.n + 1), [0] * (oracle.n + 1)

    @property
    def drawn(self) -> int:
        return self.seen[0]

    def collect(self, attributes: Sequence[int], each: int, budget: Budget) -> None:
        """Go round the attributes in turn, so that stopping early leaves none much behind."""
        batch = max(16, _ROUND // self.oracle.n)
        for start in range(0, each, batch):
            for i in attributes:
                if self.drawn and not budget.remaining():
                    return
                shown, labels = self.oracle.draw(i or 1, min(batch, each - start))
                shown, labels = np.asarray(shown) > 0, np.asarray(labels) > 0
                self._add(0, labels)
                if i:
                    self._add(i, labels[shown])

    def estimates(self) -> tuple[Fraction, ...]:
        pooled = Fraction(self.positive[0], self.seen[0])
        pairs = zip(self.positive, self.seen, strict=True)
        return tuple(Fraction(positive, seen) if seen else pooled for positive, seen in pairs)

    def _add(self, i: int, labels: Array) -> None:
        self.seen[i] += len(labels)
        self.positive[i] += int(labels.sum())


def _arg_min(table: Census, estimates: Sequence[Fraction]) -> tuple[Perceptron, Fraction]:
    """Steps 4(c) to 4(e). Floats draw up a short list, and exact arithmetic picks from it."""
    n = len(estimates) - 1
    scale = np.append(1, np.full(n, 2)) / 2**n
    gaps = np.abs(table.chow * scale - np.array(estimates, dtype=float))
    costs = np.where(table.chow[:, 0] > 0, gaps.max(axis=1), np.inf)
    cost, _, row = min(  # The paper leaves ties open, and least squares breaks them here.
        (deviation(to_probabilities(table.chow[k].tolist()), estimates), gaps[k] @ gaps[k], int(k))
        for k in np.flatnonzero(costs <= costs.min() + 1e-9)
    )
    return table.perceptron(row), cost
