"""Running the box search for directions without its heuristics, and checking what it proves."""

import gzip
import io
from dataclasses import replace

import maxagree as ma
from maxagree.proofs.checking import proved_bound
from maxagree.proofs.compiled.text import BlockLines
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import Lines, ProofError
from maxagree.solvers.engines.boxes import ENGINE

UNAIDED = replace(ENGINE, rivals=()).tuned(heuristics=False)
"""The heuristic nearly always finds the optimum, which would hide a box cut off wrongly."""
PAUSING = UNAIDED.tuned(slice=0.3)
"""Jobs must then carry their regions and cases."""


def check(problem, lines, margin=0, checkers=(Lines, BlockLines)):
    """The bound or the error of the plain checker. The compiled one must give the very same."""
    statement = Statement.of(problem, problem.exact_margin(margin))
    verdicts = set()
    for kind in checkers:
        try:
            verdicts.add(proved_bound(statement, kind(io.BytesIO("\n".join(lines).encode()))))
        except ProofError as error:
            verdicts.add(str(error))
    (verdict,) = verdicts
    if isinstance(verdict, str):
        raise ProofError(verdict)
    return verdict


def prove(problem, folder, margin=0, engine=UNAIDED, checkers=(Lines, BlockLines), **options):
    """The result, and the lines of its certificate, which must prove its bound."""
    result = ma.solve(problem, engine, margin, certificate=folder / "proof", **options)
    lines = gzip.decompress((folder / "proof").read_bytes()).decode().splitlines()
    assert check(problem, lines, margin, checkers) == (-1 if result.count is None else result.bound)
    return result, lines


def tags(lines):
    return {line.split()[0] for line in lines[1:]}
