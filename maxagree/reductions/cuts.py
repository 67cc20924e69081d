"""MAX-CUT -> MAX-E2-SAT: two clauses for each edge."""

from dataclasses import replace
from fractions import Fraction
from operator import attrgetter

from maxagree.problems import MaxCut, MaxE2Sat
from maxagree.problems.constraints import ON_ROWS
from maxagree.reductions.gadgets import Gadget
from maxagree.reductions.guarantees import Guarantee, Term


class EdgeClauses(Gadget):
    """MaxCut -> MaxE2Sat: the edge uv becomes (u or v) and (not u or not v)."""

    source, target = MaxCut, MaxE2Sat
    guarantee = Guarantee(
        offset=1,
        size=2,
        dimension=0,
        pointwise=True,
        floor=Fraction(1, 2),
        assumes=Term("the graph has no loops", attrgetter("is_strict")),
    )
    # A wrong edge breaks exactly one of its two clauses, so a cap keeps its value.
    carries = ON_ROWS

    title = "Turn each edge into two clauses"
    citation = "Folklore"
    idea = """
        Call one side of the cut true and the other false. An edge is cut when one of its ends is
        true and one is false, and two clauses can say just that.
    """
    construction = r"""
        1. **The variables.** Take a variable for each vertex: $x_1$ for the first, and so on.
        2. **The clauses.** For the edge between $u$ and $v$, add $u \lor v$, which says that an end
           is true, and $\lnot u \lor \lnot v$, which says that an end is false.
        3. **Forward and back.** The true variables are one side of the cut, and the false ones the
           other.

        An edge of negative weight, if there is one, counts when it is not cut. For such an edge,
        read $\lnot v$ in place of $v$, here and in the proof.
    """
    proof = r"""
        There are $m$ edges.

        1. **An edge gives two true clauses if it is cut, and one if not.**
           - If $u$ and $v$ differ, then one is true and one is false, so both clauses hold.
           - If both are true, only the first clause holds. If both are false, only the second does.
        2. **Add up.** So a cut with $c$ edges makes exactly $c + m$ clauses true. With $\text{opt}$
           for the graph's optimum and $\text{opt}'$ for the formula's,
           $\text{opt}' = \text{opt} + m$.
        3. **A relative error grows at most 3 times.** An edge with two different ends is cut by
           half of all cuts. So the average cut has $m/2$ edges, and the best one no fewer. Thus
           $m \le 2\,\text{opt}$, and $\text{opt}' \le 3\,\text{opt}$. An assignment that falls $d$
           short of $\text{opt}'$ is a cut that falls $d$ short of $\text{opt}$, and
           $d/\text{opt} \le 3d/\text{opt}'$.
    """

    def gadget(self, *literals: int) -> list[tuple[int, int]]:
        u, v = literals
        return [(u, v), (-u, -v)]

    def roles(self, *literals: int) -> list[str]:
        if literals[0] * literals[1] < 0:
            return ["the second end implies the first", "the first end implies the second"]
        return ["one end is true", "one end is false"]

    def guarantee_for(self, problem: MaxCut) -> Guarantee:
        proper = int(problem.weights[problem.edges[:, 0] != problem.edges[:, 1]].sum())
        return replace(self.guarantee, floor=Fraction(proper, 2 * problem.size), assumes="")
