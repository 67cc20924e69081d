"""DHem -> BSH: a central projection undoes the lift and closes the cycle."""

from fractions import Fraction

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.matrix import Matrix
from maxagree.problems import BSH, DHem, Halfspace
from maxagree.problems.constraints import ON_ROWS
from maxagree.reductions.base import NotApplicable, Reduction
from maxagree.reductions.guarantees import Guarantee
from maxagree.reductions.recasting import nonzero_rows


class Project(Reduction):
    """DHem -> BSH: each ray meets a hyperplane u·x = 1, forwards (+) or backwards (-).

    Zero rows are dropped. If there are no others, the optimum is 0, which no BSH has.
    """

    source, target = DHem, BSH
    guarantee = Guarantee(drops=True, dimension=-1, pointwise=True)
    carries = ON_ROWS

    title = "Project the rays onto a hyperplane"
    citation = "Central projection: the converse of Ben-David and Simon 2000, Claim 3.4"
    idea = """
        Put a lamp at the origin, and a flat screen nearby. Each point casts a shadow on the screen,
        and the boundary of a hemisphere casts a hyperplane. A point behind the lamp is traced
        backwards through it, and becomes a negative point.
    """
    construction = r"""
        1. **The screen** is the set of points $q$ with $u \cdot q = 1$. Choose
           $u = (\ldots, K^2, K, 1)$, for a whole number $K$ such that $u \cdot p \ne 0$ for every
           point $p$.
        2. **The points.** Replace $p$ by its shadow $p/(u \cdot p)$, and label it with the sign of
           $u \cdot p$. On the screen the last coordinate follows from the others, so leave it out.
        3. **Back.** The weights $w$ with the threshold $t$ become the hemisphere of
           $v = (w, 0) - tu$.
        4. **Forward.** Solve that equation for $w$ and $t$.
    """
    proof = r"""
        1. **There is such a $K$.** For each point, $u \cdot p$ is a polynomial in $K$ that is not
           always 0. So only finitely many $K$ fail.
        2. **A point is in the hemisphere exactly if its image is right.** If $q$ is the image of
           $p$, then $v \cdot p = (u \cdot p)(w \cdot q - t)$.
           - If $u \cdot p > 0$, then $q$ is positive, and $v \cdot p > 0$ says that
             $w \cdot q > t$.
           - If $u \cdot p < 0$, then $q$ is negative, and $v \cdot p > 0$ says that
             $w \cdot q < t$.
    """

    def instance(self, problem: DHem) -> BSH:
        self.decline_constraints(problem)
        kept = nonzero_rows(problem)
        if not len(kept):
            raise NotApplicable(
                "every row is zero, so the optimum is 0, and no BSH has that optimum"
            )
        rays = problem.points.take(kept)
        along = rays.dot(_screen(problem))
        labels = np.where(along > 0, 1, -1)
        if problem.dimension > 1:
            rows = rays.first_columns(problem.dimension - 1).scaled(labels).stored
        else:  # A BSH needs a coordinate, so rays on a line all land on the point 0.
            rows = np.zeros(rays.shape, dtype=np.int64)
        columns = problem.columns[: rows.shape[1]]
        target = BSH(Matrix(rows, abs(along)), labels, problem.weights[kept], columns=columns)
        try:
            return target.subject_to(*(each.renumbered(kept) for each in problem.constraints))
        except InputError as error:
            raise NotApplicable(f"Project drops zero rows, but {error}") from None

    def origins(self, problem: DHem) -> list[int]:
        return nonzero_rows(problem).tolist()

    def forward(self, problem: DHem, solution: Halfspace, margin: Margin) -> Halfspace:
        t = -solution.w[-1]
        w = [v + t * u for v, u in zip(solution.w, _screen(problem), strict=True)]
        return Halfspace(w[:-1] or [0], t)

    def back(self, problem: DHem, solution: Halfspace) -> Halfspace:
        w = (*solution.w[: problem.dimension - 1], Fraction(0))
        return Halfspace(a - solution.t * u for a, u in zip(w, _screen(problem), strict=True))


def _screen(problem: DHem) -> list[int]:
    """A vector u that is orthogonal to no ray. Doubling K ends once it exceeds every entry."""
    rays = problem.points.take(nonzero_rows(problem))
    base = 0
    while True:
        u = [base**power for power in reversed(range(problem.dimension))]
        if (rays.dot(u) != 0).all():
            return u
        base = 2 * base or 1
