"""Fuzz the certificate checkers: each must refuse in one line, or prove a bound that is true.

    pip install atheris
    python tests/fuzz/fuzz_certificates.py -max_total_time=600 -timeout=20 -rss_limit_mb=2048

An input is one byte that picks an instance, and the lines of its proof. Add whatever the fuzzer
finds to the certificate tests of that engine.
"""

import gzip
import io
import random
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["maxagree.proofs"]):
    from maxagree.proofs import (  # noqa: F401
        boxes,
        clauses,
        cones,
        conflicts,
        directions,
        margin_cones,
        rounded_boxes,
    )
    from maxagree.proofs.checking import proved_bound
    from maxagree.proofs.statement import Statement
    from maxagree.proofs.stream import Lines, ProofError

import maxagree as ma

rng = random.Random(0)
points = [[rng.randint(-4, 4) for _ in range(2)] for _ in range(16)]
sample = ma.BSH(points, rng.choices([-1, 1], k=16))
formula = ma.MaxE2Sat(7, [rng.sample([*range(-7, 0), *range(1, 8)], 2) for _ in range(60)])
RUNS = [
    (sample, "cones", 0),
    (sample, "conflicts", 0),
    (sample, "conflicts", 0.3),
    (ma.DOB(points, 3), "conflicts", 0),
    (ma.DOB(points, 3), "boxes", 0),
    (ma.DOB(points, 5), "boxes", 0.5),
    (formula, "clauses", 0),
    (sample, "cones", 0.3),
    (sample, "boxes", 0),
    (sample, "boxes", 0.3),
]
TRUTHS = []


def one_input(data):
    statement, optimum = TRUTHS[data[0] % len(TRUTHS) if data else 0]
    try:
        assert proved_bound(statement, Lines(io.BytesIO(data[1:]))) >= optimum
    except ProofError as error:
        assert str(error).isprintable() and len(str(error)) < 300, error


def mutate(data, most, seed):
    """Half the time change a whole number or line, which gets deeper than changing bytes."""
    rng = random.Random(seed)
    lines = [line.split(b" ") for line in data.split(b"\n")]
    if len(lines) < 3 or rng.random() < 0.5:
        return atheris.Mutate(data, most)
    i = rng.randrange(1, len(lines))
    if rng.random() < 0.3:
        lines[i : i + rng.randint(0, 1)] = rng.choices(lines[1:], k=rng.randint(0, 2))
    else:
        j = rng.randint(1, len(lines[i]))
        number = rng.choice([rng.randint(-2, 20), 2 ** rng.randint(0, 70), -(2**63), 10**3000])
        lines[i][j : j + rng.randint(0, 1)] = [b"%d" % number] * rng.randint(0, 1)
    return b"\n".join(map(b" ".join, lines))[:most]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for i, (problem, method, margin) in enumerate(RUNS):
            seed = Path(corpus, str(i))
            result = ma.solve(problem, method, margin, certificate=seed)
            TRUTHS.append((Statement.of(problem, result.margin), result.count))
            seed.write_bytes(bytes([i]) + gzip.decompress(seed.read_bytes()))
        atheris.Setup([*sys.argv, corpus], one_input, custom_mutator=mutate)
        atheris.Fuzz()
