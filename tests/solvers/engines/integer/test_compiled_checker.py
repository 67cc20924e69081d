"""The compiled checker of boxes against the plain one, on trees that no search would write."""

import random
from fractions import Fraction

import numpy as np
import pytest

import maxagree as ma
from maxagree.constraints import IntegerWeights, MaxErrors, MaxFeatures, Required, Signs
from maxagree.proofs.statement import Statement
from maxagree.proofs.stream import ProofWriter

UNITS = [1, 10, Fraction(1, 4), 10**30 + 1, [1, Fraction(10**20 + 1, 10**20), 3]]


def random_tree(low, high, limit, depth, rng):
    if not depth:
        return ["b"]
    j = rng.randrange(len(low))

    def below(least, greatest):
        ends = [*low[:j], least, *low[j + 1 :]], [*high[:j], greatest, *high[j + 1 :]]
        return random_tree(*ends, limit, depth - 1, rng)

    if rng.random() < 0.15:
        return [f"z {j}", *below(low[j], high[j]), *below(0, 0)]
    cut = min((low[j] + high[j]) // 2, limit - 1)
    lower, upper = below(low[j], cut), below(cut + 1, high[j])
    if rng.random() < 0.5:
        return [f"l {j} {cut + limit}", *lower, *upper]
    return [f"h {j} {cut + limit}", *upper, *lower]


@pytest.mark.parametrize("margin", [0, Fraction(3, 5), Fraction(1, 10)])
@pytest.mark.parametrize("kind", [ma.BSH, ma.BSHH])
def test_both_checkers_prove_the_same_bound(kind, margin, tmp_path):
    informative = 0
    for seed in range(10):
        numbers, rng = np.random.default_rng(seed), random.Random(seed)
        X = numbers.integers(-2, 3, (20, 3)).astype(object) * UNITS[seed % len(UNITS)]
        limit, plain = rng.choice([1, 2, 3]), kind(X.tolist(), [1, -1] * 10, range(1, 21))
        more = [MaxErrors(30, range(10)), Required([0]), MaxFeatures(2), Signs(["x1"])]
        problem = plain.subject_to(IntegerWeights(limit), *rng.sample(more, rng.randrange(3)))
        lines = ["job 0", "centre 1 0 -1", *random_tree([-limit] * 3, [limit] * 3, limit, 6, rng)]
        statement = Statement.of(problem, problem.exact_margin(margin))
        with ProofWriter(tmp_path / "proof", statement) as proof:
            proof.begin("integer")
            proof.raw("\n".join([*lines, ""]).encode())
            proof.finish(problem.size)
        compiled, reference = (
            ma.check_certificate(problem, tmp_path / "proof", margin=margin, reference=is_plain)
            for is_plain in (False, True)
        )
        assert compiled == reference
        informative += reference != problem.size
    assert informative >= 5
