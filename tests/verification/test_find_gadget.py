"""The best gadgets, their duals, and the hardness that they prove."""

import json
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
import wrong_reductions as wrong
from flint import fmpz_mat
from max3sat import Max3Sat

import maxagree as ma
from maxagree.cli.main import main
from maxagree.reductions import (
    FourPoints,
    Guarantee,
    ParityClauses,
    ParityEdges,
    ParityPoints,
    SevenPoints,
    ThirteenPoints,
    find_gadget,
    hardness,
)
from maxagree.reductions.best_gadgets import GADGETS
from maxagree.reductions.inapproximability import PREMISES
from maxagree.verification.arrangement import halfspace_cells

import oracle


@pytest.mark.parametrize(
    ("source", "target", "ratio", "size"),
    [
        ("max2sat", "bsh", 2, 4),
        ("maxcut", "bsh", Fraction(7, 3), 13),
        ("maxcut", "dhem", Fraction(7, 3), 13),
        ("max2sat", "maxcut", 0, 3),
        ("parity", "max2sat", 10, 12),
        (Max3Sat, "max2sat", Fraction(5, 2), 8),
    ],
)
def test_the_best_gadget_is_found_and_its_dual_excludes_a_better_one(source, target, ratio, size):
    gadget = find_gadget(source, target)
    promise, pool = gadget.guarantee, gadget.candidates
    assert (Fraction(promise.offset, promise.scale), promise.size) == (ratio, size)
    item = gadget.source.of_literals(gadget.source.width, [range(1, gadget.source.width + 1)])
    for images, multipliers in gadget.dual[::10]:
        assert all(y > 0 or solution in images for solution, y in multipliers.items())
        rows = (y * pool.satisfied(s).astype(object) for s, y in multipliers.items())
        assert min(sum(rows, np.zeros(len(pool), dtype=object))) >= 0
        assert sum(multipliers.values()) <= 1
        assert sum(y * item.count(gadget.back(item, s)) for s, y in multipliers.items()) <= -ratio


def test_the_printed_class_can_be_saved_and_verified(tmp_path, capsys):
    assert main(["gadget", "maxcut", "bsh", "--grid", "4"]) == 0
    (tmp_path / "found.py").write_text(capsys.readouterr().out)
    assert main(["verify", str(tmp_path / "found.py"), "--json"]) == 0
    row = json.loads(capsys.readouterr().out)
    assert row["proved"] and "opt' = 4*opt + 9*m" in row["steps"][0]["guarantee"]


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        (("bsh", "bsh"), {}, "starts from a MaxCut"),
        (("maxcut", "dob"), {}, "leads to a Formula"),
        (("maxcut", "bsh"), {"grid": 15}, "too many points"),
        (("parity", "max2sat"), {"auxiliaries": 0}, "there is no gadget"),
        ((Max3Sat, "max2sat"), {"auxiliaries": 4}, "too many meanings"),
    ],
)
def test_a_search_that_cannot_succeed_says_why(arguments, settings, message):
    with pytest.raises(ma.InputError, match=message):
        find_gadget(*arguments, **settings)


@pytest.mark.parametrize("gadget", GADGETS, ids=repr)
def test_a_shipped_gadget_is_proved(gadget):
    assert ma.verify(gadget).proved


def test_fractional_weights_are_scaled_with_their_guarantee():
    class Thirds(ThirteenPoints):
        guarantee = Guarantee(offset="7/3", size="13/3")
        weights = ["1/3"] * 13

    class Lopsided(Thirds):
        weights = ["1/3"] * 12 + ["1/2"]

    assert ma.verify(Thirds()).proved and ma.verify(Lopsided()).status == "failed"
    path = ma.MaxCut([[0, 2, 0], [2, 0, -1], [0, -1, 0]])
    points = Thirds().instance(path)
    assert points == ThirteenPoints().instance(path)
    edge = Thirds().instance(path.take([0]))
    assert oracle.bsh(list(edge.points), edge.labels, edge.weights) == 3 * 2 + 7 * 2


def test_a_reference_is_shared_and_may_come_back_false():
    system = ma.Parity(3, [(1, 2, 3), (-1, 2, 3), (1, -2, -3)])
    reduced = ParityEdges().apply(system)
    assert reduced.target.n == 3 + 3 * 4 + 1
    for values in product((False, True), repeat=3):
        cut = reduced.push_forward(ma.Assignment(values))
        mirrored = ma.Assignment(not side for side in cut.values)
        assert reduced.pull_back(mirrored).values == values
        assert reduced.target.count(mirrored) == 30 + 2 * system.count(ma.Assignment(values))
    with pytest.raises(ma.InputError, match="equation 1: .* is not three literals"):
        ma.Parity(3, [(1, 2)])


@pytest.mark.parametrize("seed", range(12))
def test_there_are_as_many_cells_as_zaslavsky_counts(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(-2, 3, (6, 2 + seed % 3)).astype(object)
    rows = rows * 10**12 + rng.integers(-1, 2, rows.shape) if seed % 4 == 0 else rows
    rows = rows[(rows != 0).any(axis=1)]
    subsets = (part for k in range(1, len(rows) + 1) for part in combinations(rows.tolist(), k))
    count = 1 + sum((-1) ** (len(part) - fmpz_mat(list(part)).rank()) for part in subsets)
    signs = np.sign(halfspace_cells(rows, 0).astype(object) @ rows.T)
    assert signs.all() and len(signs) == len(set(map(tuple, signs))) == count


def test_every_constant_follows_from_one_premise():
    clauses = hardness(ParityClauses())
    assert (clauses.gap, clauses.delta) == ((Fraction(11, 12), Fraction(7, 8)), Fraction(1, 22))
    theorems = [
        hardness(SevenPoints(), premise=clauses),
        hardness(ParityClauses() >> SevenPoints()),
        hardness(FourPoints() >> ma.chain(ma.BSH, ma.DHem), gap=clauses.gap),
        hardness(ParityEdges() >> ThirteenPoints()),
        hardness(ParityPoints()),
    ]
    assert [str(each.delta) for each in theorems] == ["3/418", "1/118", "1/70", "3/148", "1/8"]
    assert all("Stronger bounds are known" in str(each) for each in theorems)
    assert "edges may be negative" in str(hardness(ParityEdges()))
    assert [PREMISES[kind].delta for kind in (ma.MaxE2Sat, ma.BSH)] == [
        clauses.delta,
        theorems[0].delta,
    ]


def test_only_a_proved_step_gives_a_theorem_without_a_condition():
    class Mine(FourPoints):
        pass

    assert not hardness(Mine()).conditions
    with pytest.raises(ma.InputError, match="verify refutes it"):
        hardness(wrong.SameClauseTwice(), gap=("3/4", "11/16"))
    with pytest.raises(ma.InputError, match="c > s"):
        hardness(Mine(), gap=("1/2", 1))
