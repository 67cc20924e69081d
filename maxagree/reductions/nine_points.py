"""MAX-E2-SAT -> BSH: nine points for each clause."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from operator import attrgetter
from typing import Any

import numpy as np

from maxagree.exact.margin import Margin
from maxagree.problems import BSH, MaxE2Sat
from maxagree.problems.constraints import ON_ROWS, MaxErrors
from maxagree.reductions.gadgets import Gadget
from maxagree.reductions.guarantees import Guarantee, Term

# The four points on a variable's axis: twice the coordinate, the label, and the role.
_AXIS = (
    (-4, -1, "outer guard at -2"),
    (-1, +1, "inner guard at -1/2"),
    (+1, +1, "inner guard at +1/2"),
    (+4, -1, "outer guard at +2"),
)


class ClauseGadget(Gadget):
    """MaxE2Sat -> BSH with opt' = opt + 6m: an L-reduction, which is not cost preserving.

    Rows 9k to 9k + 8 belong to clause k: its own point, then four guards for each literal.
    """

    source, target = MaxE2Sat, BSH
    guarantee = Guarantee(
        offset=6,
        size=9,
        dimension=0,
        floor=Fraction(3, 4),
        assumes=Term("every clause has two different variables", attrgetter("is_strict")),
    )
    carries = ON_ROWS

    title = "Turn each clause into nine points"
    citation = "Ben-David and Simon 2000, Theorem 4.4 (the paper omits the construction)"
    idea = """
        The sign of the weight $w_i$ will say whether the variable $x_i$ is true. Each clause
        becomes one point, which the hyperplane should get right when the clause is true. A
        hyperplane could cheat, by moving so far away that all those points are on its positive
        side. So each clause also gets eight guard points, which make cheating cost as much as it
        gains.
    """
    construction = r"""
        1. **The space.** Give each variable $x_i$ an axis of its own, called axis $i$.
        2. **The clause point.** For each clause, add one positive point. Its coordinate is $1$ on
           axis $i$ if the clause has the literal $x_i$, $-1$ if it has $\lnot x_i$, and $0$ on all
           other axes. So with two variables, $x_1 \lor \lnot x_2$ gives the point $(1, -1)$.
        3. **The guards.** On each of the clause's two axes, add four points: two positive inner
           guards at $-1/2$ and $1/2$, and two negative outer guards at $-2$ and $2$. The eight
           guards and the clause point are the clause's **gadget**. Each clause gets its own guards,
           even if other guards stand in the same places.
        4. **Forward**, from an assignment to a hyperplane. Take $w_i = 1$ if $x_i$ is true and
           $w_i = -1$ if it is false. Take the threshold $t = -1$.
        5. **Back**, from any hyperplane to an assignment. Make $x_i$ true if $w_i > 0$, and false
           otherwise.
    """
    proof = r"""
        The **value** of a point $p$ is $w \cdot p$. A positive point is right when its value is
        above $t$, and a negative point when its value is below $t$. The **score** of a clause is
        the number of its nine points that are right. We show that a true clause can score 7, and
        that a false one never scores more than 6. There are $m$ clauses.

        1. **No clause scores more than 7.** The guard at position $c$ on axis $i$ has the value
           $c w_i$. As we walk along the axis, the value only rises, only falls or stays the same,
           so we change sides at most once. But the guards' labels change twice: negative, positive,
           positive, negative. So at most 3 of the four are right, and a clause scores at most
           $1 + 3 + 3 = 7$.
        2. **Forward, a true clause scores 7 and a false one 6.** Here each weight is $1$ or $-1$,
           and $t = -1$. The inner guards have the values $-1/2$ and $1/2$, both above $t$, so both
           are right. The outer guards have the values $-2$ and $2$, so just one is right. That
           makes 3 on each axis. To the value of the clause point, each true literal adds $1$ and
           each false literal adds $-1$.
           - If the clause is true, that value is $0$ or $2$. It is above $t$, so the score is 7.
           - If the clause is false, that value is $-2$. It is below $t$, so the score is 6.
        3. **Back, a false clause scores at most 6.** Take any hyperplane, and a clause that is
           false under the assignment that comes back. A false literal $x_i$ has $w_i \le 0$, and
           adds $w_i$ to the value of the clause point. A false literal $\lnot x_i$ has $w_i > 0$,
           and adds $-w_i$. Either way it adds $-|w_i|$. So the clause point has the value
           $-|w_i| - |w_j|$, where $i$ and $j$ are the clause's axes. Name them so that
           $|w_i| \le |w_j|$.
           - If the clause point is wrong, then by part 1 the score is at most $0 + 3 + 3 = 6$.
           - If it is right, then $t < -|w_i| - |w_j| \le -2|w_i|$. The lowest value of any guard on
             axis $i$ is $-2|w_i|$. So all four lie on the positive side, and both outer guards are
             wrong. The score is at most $1 + 2 + 3 = 6$: the point that was gained has cost a
             guard.
           - An example of that cheat: $w = (-1, -3)$ makes $x_1 \lor x_2$ false. Its point $(1, 1)$
             has the value $-4$, so it is right only if $t < -4$. But the guards on axis 1 have the
             values $2$, $1/2$, $-1/2$ and $-2$, which are then all above $t$. This is why the outer
             guards stand at 2: a clause has 2 literals.
        4. **Add up the scores.** Write $\text{opt}$ for the formula's optimum and $\text{opt}'$ for
           that of the points. If $s$ clauses score 7 and the other $m - s$ score 6, the total is
           $7s + 6(m - s) = s + 6m$.
           - Map a best assignment forward. By part 2, its hyperplane has the count
             $\text{opt} + 6m$. So $\text{opt}' \ge \text{opt} + 6m$.
           - Map any hyperplane back, and say that $s$ clauses come out true. By parts 1 and 3, its
             count is at most $s + 6m$, and $s \le \text{opt}$. This holds for the best hyperplane
             too, so $\text{opt}' \le \text{opt} + 6m$.
           - Together, $\text{opt}' = \text{opt} + 6m$. If a hyperplane's count is
             $\text{opt}' - d$, then $\text{opt} + 6m - d \le s + 6m$, so $s \ge \text{opt} - d$.
             The assignment misses its optimum by at most $d$.
        5. **A relative error grows at most 9 times.** A clause with two different variables is true
           under 3 in 4 of all assignments. So the average assignment satisfies $3m/4$ clauses, and
           the best one no fewer: $3m/4 \le \text{opt}$. Multiply by 8 to get
           $6m \le 8\,\text{opt}$. Thus $\text{opt}' = \text{opt} + 6m \le 9\,\text{opt}$, which is
           the same as $1/\text{opt} \le 9/\text{opt}'$. A hyperplane that misses by $d$ has the
           relative error $d/\text{opt}'$. By part 4, that of its assignment is at most
           $d/\text{opt} \le 9d/\text{opt}'$.
    """

    def gadget(self, *literals: Any) -> Iterator[tuple[Any, int]]:
        yield sum(literals), +1
        for literal in literals:
            yield from ((abs(literal) * doubled / 2, label) for doubled, label, _ in _AXIS)

    def roles(self, *literals: int) -> Iterator[str]:
        yield "clause point"
        yield from (f"{role} on x{abs(literal)}" for literal in literals for _, _, role in _AXIS)

    def carried(self, problem: MaxE2Sat, constraint: Any, origins: np.ndarray) -> MaxErrors:
        # At best, two of a clause's nine points are wrong if it holds, and three if it does not.
        unavoidable = 2 * int(problem.weights[list(constraint.rows)].sum())
        allowed = min(getattr(constraint, "k", 0), problem.size)
        return MaxErrors(unavoidable + allowed, constraint.renumbered(origins).rows)

    def guarantee_for(self, problem: MaxE2Sat) -> Guarantee:
        # A random assignment satisfies a unit clause only half of the time.
        units = int(problem.weights[problem.clauses[:, 0] == problem.clauses[:, 1]].sum())
        floor = Fraction(3, 4) - Fraction(units, 4 * problem.size)
        return replace(self.guarantee, floor=floor, assumes="")

    def legal_margin(self, n: int, mu: Any = 0) -> Margin:
        # For w = ±1 and t = -1, |(w, -t)|^2 = n + 1, and |w·x - t| / |(x, 1)| >= 1/sqrt(5).
        return Margin.sqrt(Fraction(1, 5 * (n + 1)))
