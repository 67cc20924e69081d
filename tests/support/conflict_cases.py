"""Small seeded problems, rich in ties, each with its margin and its optimum by brute force."""

import gzip
import io
import random
from fractions import Fraction

from maxagree.exact.margin import Margin
from maxagree.problems import DOB, DHem
from maxagree.proofs import conflicts
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import Lines
from maxagree.solvers.solving import solve

import oracle

KINDS = ("strict", "margin", "ball", "ball with margin", "rays", "rays with margin")


def case(kind, seed):
    rng = random.Random(f"{kind} {seed}")
    d, spread = rng.choice([1, 2, 2, 3, 3]), rng.choice([1, 2, 3, 20])
    rows = [[rng.randint(-spread, spread) for _ in range(d)] for _ in range(rng.randint(1, 11))]
    weights = rng.choice([None, None, [rng.choice([1, 2, 3, 6, 10**12]) for _ in rows]])
    if kind.startswith("ball"):
        rows = [[Fraction(x, rng.choice([1, 1, 1, 2])) for x in row] for row in rows]
        radius = Fraction(spread * rng.randint(1, 4), 2)
        mu = rng.choice([Fraction(1, 2), Fraction(1, 3), Fraction(1, 10), 1]) * ("margin" in kind)
        return DOB(rows, radius, weights), Margin.of(mu), oracle.dob(rows, radius, weights, mu)
    square = Fraction(rng.choice(["1/2", "1/3", "1/4", "1/5", "1/100", "9/10", "1"]))
    square *= "margin" in kind
    best = oracle.dhem(rows, weights, square)
    if kind.startswith("rays"):
        return DOB(rows, 1, weights, of_rays=True), Margin.one_minus_sqrt(1 - square), best
    return DHem(rows, weights), Margin.sqrt(square), best


TAGS = ["conflict", "clique", "force", "pack", "fix", "split", "close", "inherit", "job"]
TAGS += ["caps", "price", "feature"]
HEADER = '{"format": "maxagree-certificate", "version": 1}'


def proved(problem, margin, steps):
    lines = Lines(io.BytesIO("\n".join([HEADER, *steps, "end 0"]).encode()))
    bound = conflicts.check(Statement.of(problem, Margin.of(margin)), lines)
    lines.take("end")
    return bound


def steps_of(problem, margin, path, method="conflicts"):
    result = solve(problem, method, margin, certificate=path)
    return result.bound, gzip.decompress(path.read_bytes()).decode().splitlines()[1:-1]


def mutated(steps, rng):
    steps, k = list(steps), rng.randrange(len(steps))
    words = steps[k].split()
    place = rng.randrange(1, len(words))
    number = int(words[place], 0)
    match rng.randrange(6):
        case 0:
            del steps[k]
            return steps
        case 1:
            steps.insert(rng.randrange(len(steps)), steps[k])
            return steps
        case 2:
            del words[place : place + rng.randint(1, 2)]
        case 3:
            words[0] = rng.choice(TAGS)
        case _:
            words[place] = str(rng.choice([0, -number, number + 1, number - 1, 3 * number, 10**30]))
    steps[k] = " ".join(words)
    return steps
