import gzip
import io
import random

import cone_families as families
import numpy as np
import pytest

import maxagree as ma
from maxagree.exact.margin import Margin
from maxagree.proofs.checking import proved_bound
from maxagree.proofs.compiled.text import BlockLines
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import Lines, ProofError, ProofWriter
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options
from maxagree.solvers.engines.cones import ENGINE
from maxagree.solvers.engines.cones.cone import Cone, OpenCone
from maxagree.solvers.engines.cones.deepening import Probes
from maxagree.solvers.engines.cones.degeneracy import split_exactly
from maxagree.solvers.engines.cones.search import ConeSearch
from maxagree.solvers.engines.cones.stack import Room
from maxagree.solvers.engines.cones.values import Rows
from maxagree.solvers.race import run_alone

UNAIDED = ENGINE.tuned(heuristics=False)
"""The heuristic nearly always finds the optimum, which would hide a cone cut off wrongly."""


class Slow(ConeSearch):
    """A slice does a part of its usual work, and probes at once, as on a large table."""

    slowdown = 10

    def __init__(self, rows, perfect, unit, seed, probes):
        eager = Probes(probes.dimension, probes.allowed, from_effort=0, from_dimension=1)
        super().__init__(rows, perfect, unit, seed, eager)

    def work(self, job, best, effort, proving):
        step = super().work(job, best, effort / self.slowdown, proving)
        return step._replace(spent=step.spent * self.slowdown)


def searching(base, **attributes):
    return UNAIDED.tuned(plain=type("Tuned", (base,), attributes))


@pytest.fixture
def prove(tmp_path):
    def certificate(problem, engine=ENGINE, **settings):
        path = tmp_path / "proof.gz"
        with ProofWriter(path, Statement.of(problem, Margin.of(0))) as proof:
            outcome = run_alone(engine, problem, Options(proof=proof, **settings), Budget())
            proof.finish(outcome.bound)
        assert problem.count(outcome.solution) == outcome.bound
        return outcome.bound, gzip.decompress(path.read_bytes()).decode().splitlines()

    return certificate


def check(problem, lines, threads=1, margin=0):
    """The bound or the error of the plain checker. The compiled one must give the very same."""
    statement = Statement.of(problem, problem.exact_margin(margin))
    text = "\n".join(lines).encode("latin-1")
    verdicts = []
    for kind in (Lines, BlockLines):
        try:
            verdicts.append(proved_bound(statement, kind(io.BytesIO(text)), threads))
        except ProofError as error:
            verdicts.append(str(error))
    assert verdicts[0] == verdicts[1]
    if isinstance(verdicts[0], str):
        raise ProofError(verdicts[0])
    return verdicts[0]


def tags(lines):
    return {line.split()[0] for line in lines[1:]}


@pytest.mark.parametrize("family", families.TIDY + families.ROUGH)
def test_certificates_check(family, prove):
    """These are too large for brute force, so this also tests the search."""
    for seed in range(12):
        rng = np.random.default_rng(seed)
        most = 12 if family is families.nearly_opposite else 25
        problem = family(rng, rng.integers(1, most), rng.integers(1, 5))
        bound, lines = prove(problem, UNAIDED)
        assert check(problem, lines) == bound, seed


@pytest.mark.parametrize(
    "engine",
    [
        searching(Slow, slowdown=100),
        searching(ConeSearch, room=Room(frames=9)),
        searching(ConeSearch, room=Room(transcript_bytes=500)),
    ],
)
@pytest.mark.parametrize("family", [families.affine, families.slivers])
def test_a_search_that_keeps_pausing(family, engine, prove):
    problem = family(np.random.default_rng(1), 30, 4)
    bound, lines = prove(problem, engine, threads=2)
    assert check(problem, lines) == bound


def test_cutting_along_a_row_decides_it_in_every_piece():
    """The last resort, once other exact steps have decided no row."""
    for seed in range(20):
        row = np.random.default_rng(seed).integers(1, 10**6, (1, 4)) * [1, -1, 1, -1]
        rows = Rows(row, np.ones(1, np.int64))
        cones, cuts = [Cone.whole_space(4)._replace(free=0, undecided=1, exact_steps=99)], 0
        while cones:
            if len(values := rows.exact_values(cone := cones.pop())[2]):
                plan, cuts = split_exactly(OpenCone(cone, 0), values), cuts + 1
                cones += [item.cone for item in plan if isinstance(item, OpenCone)]
                assert cuts <= 5


def test_a_cone_one_error_short_is_closed_by_a_conflict(prove):
    for seed in range(200):  # Few instances need that step, and which do depends on the splits.
        rng = np.random.default_rng(seed)
        problem = ma.DHem(families.labelled(rng, rng.integers(0, 3, (40, 5))))
        bound, lines = prove(problem)
        if "c" in tags(lines):
            break
    assert "c" in tags(lines)
    assert check(problem, lines) == bound


def mutants(lines, rng, count=250):
    for _ in range(count):
        at = rng.randrange(1, len(lines) - 1)
        tag, *numbers = lines[at].split()
        changed = []
        if numbers and rng.random() < 0.8:
            i = rng.randrange(len(numbers))
            old = int(numbers[i], 0)
            numbers[i] = str(rng.choice([0, -old, old + 1, old - 1, old + 64, 2 * old, 10**30]))
            changed = [" ".join([tag, *numbers[: rng.choice([None, None, None, -1, -2])]])]
        elif rng.random() < 0.5:
            changed = [rng.choice(lines[1:])]
        yield lines[:at] + changed + lines[at + 1 :]


@pytest.mark.parametrize("family", [families.weighted, families.nudged])
def test_no_change_proves_anything_false(family, prove):
    problem = family(np.random.default_rng(9), 12, 3)
    bound, lines = prove(problem, UNAIDED)
    rejected = 0
    for mutant in mutants(lines, random.Random(0)):
        try:
            assert check(problem, mutant) == bound
        except ProofError as error:
            assert str(error).startswith("line ")
            rejected += 1
    assert rejected > 100


def test_claiming_one_more_error_in_every_leaf_fails(prove):
    problem = families.affine(np.random.default_rng(0), 20, 3)
    bound, lines = prove(problem)
    greedy = [
        " ".join([tag, str(int(rest[0]) + 1), *rest[1:]]) if tag in "bcm" else line
        for line in lines[:-1]
        for tag, *rest in [line.split()]
    ]
    with pytest.raises(ProofError, match="more are claimed"):
        check(problem, [*greedy, f"end {bound - 1}"])


# Two of these rows can be right. The first quadrant decides only the last one.
TRIANGLE = ma.DHem([[2, -1], [-1, 2], [-1, -1]])
BASIS = ["rank 2", "axis 1 0", "axis 0 1"]
QUADRANT = [*BASIS, "job 0", "f", "f"]


@pytest.mark.parametrize(
    "steps, cause",
    [
        (["rank 2", "axis 1 1", "axis 2 2"], "not a basis"),
        (["rank 1", "axis 1 0", "axis 0 1"], "past the rank"),
        ([*BASIS, "job 0", "s 0 1 1 1"], "misplaced"),
        ([*BASIS, "job 0", "b 1"], "more are claimed"),
        ([*BASIS, "job 0", "c 1 0 1 1 1 2 2"], "not in conflict"),
        ([*QUADRANT, "x"], "not shown to break"),
        ([*BASIS, "job 0", "o"], "is missing"),
        ([*QUADRANT, "s 0 1 1 -1"], "positive shares"),
        ([*QUADRANT, "s 0 1 0 1"], "distinct"),
        ([*QUADRANT, "r 0 -1 1"], "must be positive"),
        ([*QUADRANT, "r 0 1 2"], "does not divide"),
        ([*QUADRANT, "b 2"], "more are claimed"),
        ([*QUADRANT, "c 2 0 1 1 1"], "not in conflict"),
        ([*QUADRANT, "c 2 2 1"], "undecided rows"),  # The wrong row, a second time.
        ([*QUADRANT, "b 2 0 1 1 3 1"], "more are claimed"),  # Likewise.
        ([*QUADRANT, "b 2 0 0 1 1 1"], "left out unfairly"),
        ([*QUADRANT, "b 2 0 0 0"], "left out unfairly"),
        ([*QUADRANT, "b 2 99999999999 1 1"], "too large"),
        ([*QUADRANT, "m 2 0 0 0 9 9"], "more are claimed"),
        ([*QUADRANT, "m 2 0 0 0 9"], "a length and a share"),
        ([*QUADRANT, "m 2 65 0 0 9 9"], "share is too large"),
        ([*QUADRANT, "m 2 0 0 99999999 9 9"], "length is too large"),
        ([*QUADRANT, "m 2 0 0 0 9 -9"], "negative"),
        ([*BASIS, "job 0", "m 2 0 0 0 9 9"], "misplaced"),
    ],
)
def test_each_false_step_is_named(steps, cause, prove):
    _, (header, *_) = prove(TRIANGLE)
    with pytest.raises(ProofError, match=cause):
        check(TRIANGLE, [header, *steps, "end 1"])


def test_every_kind_of_line_is_exercised(prove):
    seen = set()
    for seed in (5, 7):
        problem = families.wild(np.random.default_rng(seed), 12, 4)
        bound, lines = prove(problem, UNAIDED)
        assert check(problem, lines) == bound
        seen |= tags(lines)
    assert seen >= {"rank", "axis", "f", "s", "r", "b", "c"}


def test_a_huge_multiplier_gets_a_short_refusal(prove):
    _, (header, *_) = prove(TRIANGLE)
    with pytest.raises(ProofError, match="^line 8: .{1,100}more are claimed$"):
        check(TRIANGLE, [header, *QUADRANT, "b 2 0 1 1 1 2000000 1 2000000", "end 1"])
