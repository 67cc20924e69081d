"""DHem -> DOB: a hemisphere becomes a unit ball whose centre lies towards its pole."""

import math
import warnings
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from maxagree.exact.margin import Margin, rational_sqrt
from maxagree.exact.numbers import over_one_denominator, to_fractions
from maxagree.numerics.hull import nearest_weights
from maxagree.problems import DOB, Ball, DHem, Halfspace
from maxagree.problems.constraints import ON_ROWS
from maxagree.reductions.base import NoRationalWitness, Reduction
from maxagree.reductions.guarantees import Guarantee
from maxagree.reductions.recasting import recast


class CapToBall(Reduction):
    """DHem[mu] -> DOB[1 - sqrt(1 - mu^2)]: the same rays, and the centre z = mu w/|w|.

    At an exact tie that centre can be irrational, and the only one. The forward map then gives
    up the tied points and warns with `NoRationalWitness`.
    """

    source, target = DHem, DOB
    guarantee = Guarantee(dimension=0, margins="kept")
    carries = ON_ROWS

    title = "Cover the hemisphere's points with a ball"
    citation = "Ben-David and Simon 2000, Lemma 3.8"
    idea = """
        A ball of radius 1 cuts a round cap out of the unit sphere. The cap is always smaller than a
        hemisphere. But as the ball's centre comes near the origin, the cap grows to nearly a whole
        one.
    """
    construction = r"""
        1. **The points** stay as they are, on the unit sphere. The ball has radius 1.
        2. **Forward.** Scale $w$ to length 1, and take the centre $z = \lambda w$ for a small
           $\lambda > 0$. To keep the points that have the margin $\mu$, take $\lambda = \mu$.
        3. **Back.** Take $w = z$. If $z$ is the origin, the ball holds no point, and any $w$ will
           do.
    """
    proof = r"""
        1. **The distance to the centre.** A point $p$ of the sphere has $|p| = 1$, so
           $|p - z|^2 = 1 - 2\,p \cdot z + |z|^2$. Thus $p$ is in the ball exactly when
           $2\,p \cdot z > |z|^2$.
        2. **Forward, no point is lost.** For $z = \lambda w$ that condition is
           $p \cdot w > \lambda/2$. The hemisphere holds finitely many points, each with
           $p \cdot w > 0$. So a small enough $\lambda$ suits them all.
        3. **Back, no point is lost.** A point in the ball has $2\,p \cdot z > |z|^2 \ge 0$, so it
           is in the hemisphere of $w = z$. The hemisphere may hold more.
        4. **The margin $\mu$ becomes $\mu' = 1 - \sqrt{1 - \mu^2}$.** A point has the margin $\mu'$
           in the ball when $|p - z|^2 \le 1 - \mu^2$. By part 1, that is when
           $2\,p \cdot z \ge |z|^2 + \mu^2$.
           - Forward, with $z = \mu w$, this says $p \cdot w \ge \mu$. So the same points have the
             margin.
           - Back, $(|z| - \mu)^2 \ge 0$ gives $|z|^2 + \mu^2 \ge 2\mu|z|$. So
             $p \cdot z/|z| \ge \mu$, and the point has the margin $\mu$ in the hemisphere.
    """

    def instance(self, problem: DHem) -> DOB:
        self.decline_constraints(problem)
        ball = recast(problem, DOB, radius=Fraction(1), of_rays=True)
        return ball.subject_to(*problem.constraints)

    def margin(self, mu: Margin) -> Margin:
        return Margin.one_minus_sqrt(1 - Margin.of(mu).squared)

    def forward(self, problem: DHem, solution: Halfspace, margin: Margin) -> Ball:
        covered = problem.satisfied(solution, margin)
        if not covered.any():
            return Ball([0] * problem.dimension)
        wanted = problem.unconstrained().take(np.flatnonzero(covered))
        ball, tied = ball_towards(solution.w, wanted, margin)
        if not tied:
            return ball
        # Turning w a little may give the tied points more than the margin, and so leave room.
        turned, _ = ball_towards(_widest_direction(wanted), wanted, margin)
        target, inner = self.instance(wanted), self.margin(margin)
        ball = max(ball, turned, key=lambda candidate: target.count(candidate, inner))
        if target.count(ball, inner) < target.size:
            warnings.warn(
                f"some points have exactly the margin {margin}, and the centre that keeps them "
                "is irrational: the rational centre given leaves them out",
                NoRationalWitness,
                stacklevel=3,
            )
        return ball

    def back(self, problem: DHem, solution: Ball) -> Halfspace:
        if not any(solution.center):  # This ball covers nothing, so any direction will do.
            return Halfspace([1] + [0] * (problem.dimension - 1))
        return Halfspace(solution.center)


def ball_towards(
    direction: Sequence[Fraction | int], problem: DHem, margin: Margin
) -> tuple[Ball, bool]:
    """A rational centre on the ray of w, and whether it loses points that have exactly the margin.

    A centre at a distance from mu to c keeps every point whose cosine with w is at least c.
    """
    w, _ = over_one_denominator(direction)
    length = sum(entry * entry for entry in w) or 1
    # The centre is a multiple of w. These are the squared multiples at the distances mu and c.
    least = margin.squared / length
    if margin and (exact := rational_sqrt(least)):
        return Ball(exact * entry for entry in w), False
    pairs = set(zip(problem.points.dot(w).tolist(), problem.points.squared_norms, strict=True))
    limits = [Fraction(a * a, n * length**2) for a, n in pairs if a > 0]
    most = min((limit for limit in limits if limit > least), default=2 * least or Fraction(1))
    multiple = _short_root(least, most)
    return Ball(multiple * entry for entry in w), least in limits


def _short_root(low: Fraction, high: Fraction) -> Fraction:
    """A short decimal whose square is above `low` and at most `high`."""
    digits = 0
    while True:
        root = Fraction(math.isqrt(math.floor(low * 100**digits)) + 1, 10**digits)
        if root**2 <= high:
            return root
        digits += 1 + digits // 16


def _widest_direction(problem: DHem) -> tuple[Fraction, ...]:
    """In floats, the direction with the greatest margin on the rays: a guess to be recounted."""
    rays = problem.points.directions()
    weights, _ = nearest_weights(rays)
    return to_fractions(weights @ rays, "direction")
