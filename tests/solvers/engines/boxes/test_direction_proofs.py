"""What the checkers of the box search for halfspaces must refuse."""

import random

import cone_families as families
import numpy as np
import pytest
from box_proofs import PAUSING, check, prove, tags
from margin_ties import tied_problem

import maxagree as ma
from maxagree.constraints import MaxErrors
from maxagree.proofs.stream import ProofError


def cases():
    """Problems and margins whose proofs have every kind of line between them."""
    rng = np.random.default_rng(1)
    capped = families.gaussian(rng, 14, 3).subject_to(MaxErrors(1, range(7)))
    yield from ((family(rng, 12, 3), 0) for family in (families.affine, families.heavy))
    yield families.slivers(np.random.default_rng(2), 60, 3), 0
    yield capped, 0
    yield families.nearly_opposite(rng, 6, 3), 0
    yield families.gaussian(rng, 10, 3), "1/5"
    yield from (tied_problem(seed)[:2] for seed in (1, 3))


def changed(lines, rng):
    """The lines with one of them dropped, repeated, closed early or altered."""
    lines, k = list(lines), rng.randrange(1, len(lines) - 1)
    words = lines[k].split()
    if len(words) > 1 and rng.random() < 0.7:
        j = rng.randrange(1, len(words))
        number = int(words[j], 0)
        other = rng.choice([0, 1, -1, -number, number + 1, number ^ 4, 2 * number, 10**30])
        words[j] = hex(other) if words[j].startswith("0x") else str(other)
        lines[k] = " ".join(words)
    else:
        lines[k : k + 1] = rng.choice([[], [lines[k]] * 2, ["b"], ["r 0"], ["s 0"], ["f"]])
    return lines


def test_no_change_proves_a_false_bound(tmp_path):
    rng, seen = random.Random(0), set()
    for problem, margin in cases():
        result, lines = prove(problem, tmp_path, margin, PAUSING)
        seen |= tags(lines)
        # With every claim raised the proof would be of a false bound, so some step must fail.
        raised = [f"e {int(x[2:]) + 1}" if x.startswith("e ") else x for x in lines[:-1]]
        raised.append(f"end {result.bound - 1}")
        for false in (raised, *(changed(raised, rng) for _ in range(8))):
            with pytest.raises(ProofError):
                check(problem, false, margin)
        for _ in range(8):
            with pytest.raises(ProofError):
                check(problem, [*changed(lines, rng)[:-1], raised[-1]], margin)
    assert seen >= {"axes", "margin", *"efsbotrc"}


TRIANGLE = ma.DHem([[1, 0], [-1, 1], [-1, -1]])
AXES = "axes 1 0 0 1"


def with_steps(steps, folder):
    header = prove(TRIANGLE, folder)[1][0]
    return [header, "rank 2", "axis 1 0", "axis 0 1", "job 0", *steps.split("; "), "end 2"]


def test_a_conflict_alone_is_a_proof(tmp_path):
    assert check(TRIANGLE, with_steps(f"{AXES}; e 1; c 0 2 1 1 2 1; b; b; b", tmp_path)) == 2


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ("axes 1 0 2 0", "do not span"),
        ("axes 1 0", "do not span"),
        ("axes 1 0 0", "whole axes"),
        (f"{AXES}; e 1; b", "wrong rows do not give"),
        (f"{AXES}; s 0", "no step"),
        (f"{AXES}; f; s 2", "no step"),
        (f"{AXES}; f; f", "no step"),
        (f"{AXES}; f; " + "s 0; " * 17 + "s 0", "no step"),
        (f"{AXES}; f; e 2; b 0x1f", "bound does not give"),
        (f"{AXES}; f; e 2; b 0x1ff", "a multiplier for each row"),
        (f"{AXES}; f; r 0", "no step"),
        (f"{AXES}; c 0 1 1 1 2 1", "not in conflict"),
        (f"{AXES}; c 0 2 1 1 2 1; c 0 2 1 1 2 1", "counted already"),
        (f"{AXES}; t 0 2 1 1 1 0 0 1", "distinct rows"),
        (f"{AXES}; t 0 1 3 1 0", "no such row"),
        (f"{AXES}; t 0 2 1 2 1 0", "do not span"),
        (f"{AXES}; t 1 1 0 1 0; e 1; b; f; r 0", "does not apply"),
        (f"{AXES}; t 1 3 0 1 2 1 0 0 1; e 2; c 0 2 1 1 2 1; b; b; b; f; r 0; r 0", "not apply"),
        (f"{AXES}; w 1 0 0 1", "no step"),
        (f"{AXES}; f; w 1 0", "do not span"),
        (f"{AXES}; " + "t 0 1 0 1 0; " + "t 0 1 0 1; " * 100 + "f", "nested too deeply"),
    ],
    ids=lambda text: text[-24:],
)
def test_each_false_step_is_named(steps, cause, tmp_path):
    with pytest.raises(ProofError, match=cause):
        check(TRIANGLE, with_steps(steps, tmp_path))
