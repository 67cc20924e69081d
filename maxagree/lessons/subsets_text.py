"""What the lesson on A_k says."""

from maxagree.problems import BSH, DOB, DHem, GeometricProblem

GOAL = (
    """
    The **count** of a solution is the number of points that it gets right, and the greatest count
    is the **optimum**. In many dimensions, nobody knows a fast way to find it. Ben-David and Simon
    (2000) ask for a little less. Some solutions get points right only by a hair. What if we
    compete only with the points that a solution gets right by a wide margin?
    """,
    r"""
    Write $\text{opt}_\mu$ for the greatest count that any solution has with margin $\mu$. Our task
    is to find a solution whose plain count, the **achieved** count, is at least that:
    $$\text{opt}_\mu \le \text{achieved} \le \text{optimum}.$$
    Our own solution need not have any margin. The wider the margin, the easier the task.
    """,
)

_STEPS = r"""
The algorithm $A_k$ looks at only $k$ points at a time.

1. **Take** each subset of at most $k$ points in turn.
2. **Propose** {proposal} If there is none, go on to the next subset.
3. **Count** how many of all the points the proposal gets right.
4. **Keep** the proposal with the greatest count.

For the margin $\mu$ it is enough to take $k = {size}$, rounded down. {cap}
"""

ALGORITHM = {
    "halfspace": _STEPS.format(
        proposal="the solution that gets those points right with the greatest margin.",
        size=r"1/\mu^2",
        cap="It is also enough to take as many points as a solution has numbers, and then $A_k$ "
        "finds the optimum. We use the smaller of the two.",
    ),
    "ball": _STEPS.format(
        proposal="a ball that holds them, with the centre of the smallest ball around them.",
        size=r"1/\mu",
        cap="In the plane 3 points are always enough, and then $A_k$ finds the optimum.",
    ),
}

TRY_IT = r"""
**Try it.** Slide the margin, and watch $k$ and $\text{opt}_\mu$ change: that is the greatest count
that any solution has with the margin. Step through the subsets, or click points in the middle
picture. Each bar is one subset's count, and the dashed line across them is $\text{opt}_\mu$. Some
bar always reaches it. You can also drag the solution in the first picture.
"""

STANDARDISING = """
A margin depends on the units. Measured in years and dollars, all rows lie in nearly the same
direction from the origin, and no solution has a margin to speak of. So we first **standardise**:
from each column we subtract its mean, and divide by its standard deviation. Every hyperplane has a
twin with the same count, so the optimum stays the same. All margins here are measured after that.
"""

_LIFT = r"Write each point $p$ as $(p, 1)$, so that the boundary passes through the origin. "
_REFLECT = "Replace each negative point by its opposite, so that every point is positive. "

_HALFSPACE_PROOF = r"""
{preparation}Scale each point to length 1. Now weights $w$ of length 1 give a point $p$ the margin
$w \cdot p$. Take the best weights for the margin $\mu$, and call the points to which they give that
margin **good**. There are $\text{{opt}}_\mu$ good points. We find a small subset whose proposal
gets all of them right.

1. **What a subset proposes.** Consider all weighted averages of the subset's points, and let $v$ be
   the one nearest to the origin. The weights $v$ give the subset its greatest margin, which is
   $|v|$. So $v$ is the proposal.
2. **For good points, $v$ is never short.** Each of them has $w \cdot p \ge \mu$, and so has each
   average. As $w$ has length 1, it follows that $|v| \ge \mu$. So $1/|v|^2 \le 1/\mu^2$.
3. **Each mistake makes $v$ shorter.** Start with any one good point, for which $1/|v|^2 = 1$. If
   the proposal gets a good point $p$ wrong, add $p$ to the subset. Being wrong means
   $v \cdot p \le 0$: the angle between them is at least a right angle. At a right angle, the
   nearest point $u$ of the segment from $v$ to $p$ has $1/|u|^2 = 1/|v|^2 + 1$, by Pythagoras. At a
   wider angle it is nearer still. So $1/|v|^2$ rises by at least 1.
4. **So the mistakes end.** With $k$ points, $1/|v|^2 \ge k$, by part 3. By part 2, $k$ cannot pass
   $1/\mu^2$. So some subset of at most that many points gets every good point right. $A_k$ tries
   that subset, and achieves at least $\text{{opt}}_\mu$.
"""

_BALL_PROOF = r"""
Measure lengths in radii. Take the best ball for the margin $\mu$, and call the points to which it
gives that margin **good**. There are $\text{opt}_\mu$ of them, and they fit in a ball of radius
$1 - \mu$. We find a small subset whose proposal holds them all.

1. **Choose the widest subset.** Among the subsets of at most $k$ good points, take one whose
   smallest ball has the greatest radius $r$. Call its centre $z$.
2. **One more point widens it only a little.** Add any good point $p$, and let the smallest ball now
   have the radius $s \le 1 - \mu$. Its centre is a weighted average of the $k + 1$ points. Leaving
   out the point of least weight leaves $k$ points whose squared radius is at least
   $s^2(1 - 1/k^2)$. (We omit that calculation.) By part 1, $r^2$ is no less.
3. **So the centre moves only a little.** A ball of radius $s$ that holds the subset has its centre
   within $\sqrt{s^2 - r^2} \le s/k$ of $z$.
4. **So $p$ is inside.** Its distance from $z$ is at most $s + s/k \le (1 - \mu)(1 + 1/k)$. That is
   less than 1 if $k + 1 > 1/\mu$. $A_k$ tries this subset, and achieves at least $\text{opt}_\mu$.
"""

OUTLOOK = r"""
With $m$ points there are at most about $m^k$ subsets. For a fixed margin, $k$ is fixed however many
dimensions there are, so $A_k$ takes polynomial time (Theorems 3.1 and 3.9 of the paper, which use a
larger $k$). But $k$ grows as the margin shrinks, and it stands in the exponent. Unless P = NP, no
algorithm is polynomial both in the size of the input and in $1/\mu$
(Corollaries 4.5 and 4.6).
"""


def proof(problem: GeometricProblem) -> str:
    if isinstance(problem, DOB):
        return _BALL_PROOF
    preparation = _LIFT if isinstance(problem, BSH) else ""
    if not isinstance(problem, DHem):
        preparation += _REFLECT
    return _HALFSPACE_PROOF.format(preparation=preparation)
