"""The problems stated for a student, and the terms that a lesson defines at their first use."""

import inspect
import re
from typing import NamedTuple

from maxagree.problems import (
    BSH,
    BSHH,
    DOB,
    QUBO,
    BSHem,
    Decision,
    DHem,
    MaxCut,
    MaxE2Sat,
    Parity,
    Problem,
    shipped_class,
)
from maxagree.problems.decision import DecisionVersion


class Statement(NamedTuple):
    title: str
    task: str
    example: str = ""


_STATEMENTS = {
    QUBO: Statement(
        "Quadratic Unconstrained Binary Optimisation",
        "We are given a sum of terms. Each is a number times one variable or times two, and each "
        "variable is 0 or 1. Find the values that make the sum least, or if asked, greatest. A "
        "term is **right** when it has the better of its two possible values.",
        "Take $-x_1 - 3x_2 + 4x_1x_2$. Either variable alone lowers the sum, but both together "
        "give 0. The least value is $-3$, at $x_1 = 0$ and $x_2 = 1$.",
    ),
    MaxCut: Statement(
        "Maximum Cut",
        "We are given a graph. A **cut** puts each vertex on one of two sides, and an edge is cut "
        "if its ends are on different sides. Find the cut with the most edges cut.",
        "In a triangle, put one vertex on one side and two on the other. That cuts 2 of the 3 "
        "edges. No cut does better, since some two vertices always share a side.",
    ),
    MaxE2Sat: Statement(
        "Maximum 2-Satisfiability",
        r"We are given a **formula**, which is a list of clauses. A **clause** is two literals "
        r"joined by “or”, written ∨. A **literal** is a variable such as $x_1$, or its "
        r"negation $\lnot x_1$, read “not $x_1$”. An **assignment** makes each variable true or "
        r"false, and it satisfies a clause if at least one of the literals is true. Find the "
        r"assignment that satisfies the most clauses. (The E2 of the short name stands for "
        r"“exactly two literals”.)",
        r"Take the clauses $x_1 \lor x_2$ and $\lnot x_1 \lor x_2$. If both variables are false, "
        r"only the second clause is true, so the count is 1. If $x_2$ is true, the count is 2.",
    ),
    Parity: Statement(
        "Parity Equations",
        r"We are given **equations** on variables that are true or false. Each has three "
        r"**literals**, such as $x_1$ or its negation $\lnot x_1$, joined by ⊕. It is true if an "
        r"odd number of them are. Find the **assignment** of values that makes the most true.",
    ),
    BSH: Statement(
        "Best Separating Hyperplane",
        "We are given points, each labelled positive or negative. A hyperplane gets a point "
        "**right** if the point lies on the side that its label names. Find the hyperplane that "
        "gets the most points right.",
        "On a line, let the points 1 and 3 be positive and the point 2 negative. With $w = 1$ and "
        "$t = 2.5$, the positive side is everything above 2.5. The points 2 and 3 are right and "
        "the point 1 is wrong, so the count is 2. No hyperplane gets all three.",
    ),
    BSHH: Statement(
        "Best Separating Homogeneous Hyperplane",
        "We are given points, each labelled positive or negative. A hyperplane is **homogeneous** "
        "if it passes through the origin, so that $t = 0$. Find the homogeneous hyperplane that "
        "gets the most points right, that is, on the side that their label names.",
        "On a line, let the point 1 be negative and the point 3 positive. A threshold of 2 would "
        "part them, but with $t = 0$ they are always on the same side. The optimum is 1.",
    ),
    BSHem: Statement(
        "Best Separating Hemisphere",
        "We are given points on the unit sphere, each labelled positive or negative. A positive "
        "point is right if it lies in the chosen hemisphere, and a negative point if it lies in "
        "the opposite one. Find the hemisphere that gets the most points right.",
        "Let $(1, 0)$ be positive and $(0, 1)$ negative. For $w = (1, -1)$ their dot products "
        "with $w$ are $1$ and $-1$, so both are right.",
    ),
    DHem: Statement(
        "Densest Hemisphere",
        "We are given points on the unit sphere, without labels. A point is right if it lies in "
        "the chosen hemisphere. Find the hemisphere that holds the most points.",
        "Of $(1, 0)$, $(0, 1)$ and $(-1, 0)$, the hemisphere of $w = (1, 1)$ holds the first two. "
        "None holds all three, since the first and the last are opposite.",
    ),
    DOB: Statement(
        "Densest Open Ball",
        "We are given points and a radius, usually 1. The **open ball** with the centre $z$ holds "
        "the points whose distance from $z$ is less than the radius. We call those points right. "
        "Find the ball that holds the most points.",
        "On a line, take the points 0, 1 and 2 and the radius 1. The centre 0.5 gives the count "
        "2. The centre 1 gives only 1, since a point on the ball's surface is not inside.",
    ),
}

# Each pattern finds a use of the term that the text beside it defines.
_TERMS = {
    r"\\cdot|dot product": r"The **dot product** multiplies two lists of numbers entry by entry "
    r"and adds up: $(1, 2) \cdot (3, -1) = 3 - 2 = 1$.",
    r"\|[pwz]\|": r"The **length** of a point $p$ is its distance from the origin: "
    r"$|p| = \sqrt{p \cdot p}$.",
    r"[Hh]yperplane": r"A **hyperplane** is given by **weights** $w$, one for each coordinate, and "
    r"a **threshold** $t$. Its positive side holds the points $p$ with $w \cdot p > t$, and its "
    r"negative side those with $w \cdot p < t$. A point on the boundary, with $w \cdot p = t$, is "
    r"on neither side. In the plane the boundary is a straight line.",
    r"unit sphere": "The **unit sphere** is the set of points at distance 1 from the origin. In "
    "the plane it is a circle.",
    r"[Hh]emisphere": r"A **hemisphere** is half of the unit sphere, without its rim. That of the "
    r"weights $w$ holds the points $p$ with $w \cdot p > 0$.",
    r"[Mm]argin": r"A point's **margin**, written $\mu$ (mu), says how safely it is right, from 0 "
    r"on the boundary up to 1. For a boundary through the origin, it is the point's distance from "
    r"the boundary divided by its distance from the origin. (With a threshold $t$, first write "
    r"each point $p$ as $(p, 1)$ and the weights as $(w, -t)$.) In a ball, it is the point's "
    r"distance from the surface divided by the radius. The count **with margin** $\mu$ leaves out "
    r"the points whose margin is less.",
    r"[Rr]elative error": "A solution's **relative error** is the fraction of the optimum by "
    "which it misses. A count of 18 against an optimum of 20 has the relative error $2/20$, or "
    "10%.",
    r"cost preserving": "A reduction is **cost preserving** if a solution that comes back gets at "
    "least as large a fraction of the items right.",
    r"L-reduction": "An **L-reduction** (L for linear) multiplies the optimum by at most a "
    "constant, and does the same to the amount by which a solution misses it. So a nearly best "
    "solution comes back as a nearly best one.",
    r"polynomial time": "An algorithm takes **polynomial time** if its number of steps is at most "
    "a fixed power of the size of its input. That is the usual meaning of “fast”.",
    r"P = NP": "**P = NP** would mean that whatever can be checked in polynomial time can also be "
    "found in polynomial time. Almost nobody believes it, but it has not been disproved.",
}


def statement(kind: type[Problem]) -> Statement:
    """A user's own problem is stated by its docstring, or else by its `goal`."""
    if known := _STATEMENTS.get(shipped_class(kind) or kind):
        return known
    if issubclass(kind, DecisionVersion):
        title, task, _ = statement(kind.optimisation)
        return Statement(f"{title} with a bound", f"{task}\n\n{kind.goal}")
    # An inherited docstring or goal would state the problem of the base class.
    own = inspect.cleandoc(vars(kind).get("__doc__") or "").split(">>>")[0]
    is_generated = own.startswith(f"{kind.__name__}(")  # A dataclass makes up a docstring.
    aim = f"Find the solution with the {'least' if kind.sense == 'min' else 'greatest'} value."
    if issubclass(kind, Decision):
        aim = "Is there a solution that is accepted?"
    title = re.sub("(?<=[a-z])(?=[A-Z])", " ", kind.__name__)
    return Statement(title, ("" if is_generated else own) or vars(kind).get("goal") or aim)


def full_name(kind: type[Problem]) -> str:
    """Such as `Densest Open Ball (DOB)`."""
    title = statement(kind).title
    return title if title.replace(" ", "") == kind.__name__ else f"{title} ({kind.__name__})"


class Vocabulary:
    """Remembers which terms a lesson has defined so far."""

    def __init__(self) -> None:
        self._undefined = dict(_TERMS)

    def new_in(self, text: str) -> list[str]:
        """The definitions that this text needs, each after those that it needs itself."""
        definitions, text = [], " ".join(text.split())
        for pattern in _TERMS:
            if pattern in self._undefined and re.search(pattern, text):
                definition = self._undefined.pop(pattern)
                definitions += [*self.new_in(definition), definition]
        return definitions
