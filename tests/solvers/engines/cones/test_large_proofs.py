"""Brief leaves and the compiled checker. `check` holds every proof to both checkers."""

import gzip
import io
import random
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import cone_families as families
import numpy as np
import pytest
from test_cone_proofs import QUADRANT, TRIANGLE, check, mutants

import maxagree as ma
from maxagree.cli.main import main
from maxagree.constraints import Linear, MaxErrors, MaxFeatures, Signs
from maxagree.proofs import checking, cones
from maxagree.proofs.compiled import arrays, text, tree, walking
from maxagree.proofs.stream import ProofError


@pytest.fixture
def prove(tmp_path):
    def certificate(problem, **options):
        result = ma.solve(problem, "cones", certificate=tmp_path / "proof", **options)
        return result.count, gzip.decompress((tmp_path / "proof").read_bytes()).decode().split("\n")

    return certificate


@pytest.fixture
def handed_back(monkeypatch):
    """The lines of the leaves that the kernels have left to the plain checker."""
    lines, plainly = [], tree.CompiledTree._check_plainly

    def noting(self, cone, line, number):
        lines.append(line)
        plainly(self, cone, line, number)

    monkeypatch.setattr(tree.CompiledTree, "_check_plainly", noting)
    return lines


def statement_of(problem):
    return checking.Statement.of(problem, problem.exact_margin(0))


def in_blocks(lines, *size):
    return text.BlockLines(io.BytesIO("\n".join(lines).encode()), *size)


def noisy(kind, rows=60, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 2)) if kind == "floats" else rng.integers(0, 12, (rows, 2))
    y = rng.random(rows) < 0.5
    problem = ma.BSH(X, y, rng.integers(1, 1000, rows) if kind == "weights" else None)
    return problem.subject_to(MaxErrors(rows // 12, y)) if kind == "capped" else problem


KINDS = ["lattice", "floats", "weights", "capped"]


@pytest.mark.parametrize("kind", KINDS)
def test_most_leaves_are_brief_and_the_kernels_decide_them(kind, prove, handed_back):
    problem = noisy(kind, 200)
    count, lines = prove(problem)
    assert check(problem, lines) == count
    brief = [line for line in lines if line.startswith("m ")]
    assert len(brief) > sum(line.startswith("b ") and line.count(" ") > 20 for line in lines)
    assert not [line for line in handed_back if not line.startswith(b"c ")]


@pytest.mark.parametrize("seed", range(4))
def test_the_checkers_agree_on_changed_proofs_of_subsets(seed, prove):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-2, 2, (24, 5)), rng.random(24) < 0.5
    others = [MaxErrors(4, y), Signs(["x1"], ["x2"]), Linear({"x3": 1, "x4": -1})][:seed]
    problem = (ma.BSH if seed % 2 else ma.BSHH)(X, y).subject_to(MaxFeatures(2), *others)
    count, lines = prove(problem)
    assert check(problem, lines) == count and any(line.startswith("u ") for line in lines)
    refused = 0
    for mutant in mutants(lines[:-1], random.Random(seed), 40):
        try:
            assert check(problem, mutant) == count
        except ProofError:
            refused += 1
    assert refused > 10


def test_screened_subsets_have_compressed_leaves_too(prove):
    rng = np.random.default_rng(0)
    problem = ma.BSH(rng.normal(size=(60, 4)), rng.random(60) < 0.5).subject_to(MaxFeatures(2))
    count, lines = prove(problem)
    assert check(problem, lines) == count
    last = max(i for i, line in enumerate(lines) if line.startswith("u "))
    assert any(line.startswith("m ") for line in lines[last:])


@pytest.mark.parametrize("family", [families.slivers, families.mixed, families.rotated])
def test_compressed_leaves_check_although_the_search_rounded(family, prove):
    problem = family(np.random.default_rng(2), 60, 3)
    count, lines = prove(problem)
    assert check(problem, lines) == count


@pytest.mark.parametrize("kind", KINDS)
def test_the_checkers_agree_on_changed_proofs(kind, prove):
    problem = noisy(kind, 30)
    count, lines = prove(problem)
    assert any(line.startswith("m ") for line in lines)
    refused = 0
    for k, mutant in enumerate(mutants(lines[:-1], random.Random(1), 30)):
        try:
            assert check(problem, mutant, threads=1 + k % 2) == count
        except ProofError:
            refused += 1
    assert refused > 10


@pytest.mark.parametrize(
    "damage",
    ["", " ", "b", "b ", "b 01", "b 1 ", "b  1", "b 1\r", "b 0x1", "b +1", "b 1_0", "b 1 \xff"]
    + ["o 1", "x", "f", "s", "s 0 1 2 1", "s 0 1 1 0", "s 0 1 1 1 1", "m 1", "m 2 0", "c 1", "z"]
    + ["b " + "9" * 15, "b " + "9" * 19, "b 1" + " 1" * 99, "b 2 0 1 1" + " 999999999999999 1" * 3],
)
def test_the_checkers_agree_on_odd_lines(damage, prove):
    _, (header, *_) = prove(TRIANGLE)
    try:
        assert check(TRIANGLE, [header, *QUADRANT, damage, "b 0", "b 0", "b 0", "end 3"]) == 3
    except ProofError as error:
        assert str(error).startswith("line ")


def test_a_sum_that_only_equals_a_whole_number_is_not_rounded_past_it(prove):
    """In the first quadrant, these multipliers give the terms 1 and -1 at both generators."""
    problem = ma.DHem([[-2, 1], [1, -2]])
    header = prove(problem)[1][0].replace('"plain"', '"cones"')
    with pytest.raises(ProofError, match="line 8: the cone is shown to have 0 errors"):
        check(problem, [header, *QUADRANT, "b 1 14 128 128 1 0 1 0", "b 0", "f", "b 0", "b 0"])


def test_values_stay_upper_bounds_and_exact_while_they_can():
    rng = random.Random(0)
    for _ in range(300):
        a, b = (rng.randrange(1, 2 ** rng.randrange(1, 50)) for _ in range(2))
        x = float(rng.randrange(2 ** rng.randrange(1, 80)))
        y = float(-round(Fraction(int(x) * a, b)))  # The terms nearly cancel.
        out = np.zeros(1)
        assert walking._combine.py_func(np.array([x]), a, np.array([y]), b, out, 1)
        true = a * int(x) + b * int(y)
        assert out[0].is_integer() and int(out[0]) >= true
        assert int(out[0]) == true or a * int(x) - b * int(y) >= 2**53


@pytest.mark.parametrize("block", [1, 300])
def test_lines_may_straddle_blocks(block, prove):
    problem = noisy("lattice")
    for each in (problem, problem.subject_to(MaxFeatures(1))):
        count, lines = prove(each)
        assert checking.proved_bound(statement_of(each), in_blocks(lines, block), 2) == count


def test_cones_without_room_go_to_the_plain_checker(prove, handed_back):
    class Cramped(tree.CompiledTree):
        tasks = tree.Tasks(1)

        def _arrays(self, *arguments):
            rows = super()._arrays(*arguments)
            return rows._replace(table=rows.table[: len(rows.numbers) * 4])

    problem = noisy("lattice")
    count, lines = prove(problem)
    assert cones.check(statement_of(problem), in_blocks(lines), Cramped) == count
    assert len(handed_back) > 10


def test_a_tree_may_be_deeper_than_the_kernels_go_but_not_endless(prove):
    _, (header, *_) = prove(TRIANGLE)
    depth = 2 * arrays.MOST_DEPTH
    steps = [*QUADRANT, *["s 0 999 1 1"] * depth, *["b 0"] * (depth + 2), "f", "b 0", "b 0"]
    assert check(TRIANGLE, [header, *steps, "end 3"]) == 3
    for kind in (cones.ConeTree, tree.CompiledTree):
        small = type("Small", (kind,), {"most_pending": 100})
        with pytest.raises(ProofError, match="too many unfinished cones"):
            cones.check(statement_of(TRIANGLE), in_blocks([header, *steps]), small)


def test_threads_name_the_first_false_line(prove):
    problem = noisy("floats")
    _, lines = prove(problem)
    first = next(i for i, line in enumerate(lines) if line.startswith("m "))
    lines[first] = "m 9" + lines[first][2:]
    with pytest.raises(ProofError, match=f"^line {first + 1}: "):
        check(problem, [*lines[:-5], "nonsense"], threads=3)


@pytest.mark.parametrize("kind", ["cones", "conflicts"])
def test_a_released_certificate_checks_as_a_large_one_would(kind, handed_back):
    stored = Path(__file__).parents[3] / "stored" / "v1"
    result = ma.read_result(stored / f"{kind}.json")
    statement = checking.Statement.of(result.problem, result.margin)
    with gzip.open(stored / f"{kind}.cert") as stream:
        assert checking.proved_bound(statement, text.BlockLines(stream)) == result.count
    assert not handed_back


LARGE = noisy("floats", 900)
"""Its certificate goes to the compiled checker."""


def test_a_file_cut_short_is_refused_alike(prove, tmp_path):
    problem, path = LARGE, tmp_path / "proof"
    prove(problem)
    path.write_bytes(path.read_bytes()[:-200])
    for reference in (True, False):
        with pytest.raises(ProofError, match="damaged or cut short"):
            ma.check_certificate(problem, path, reference=reference)


def test_progress_rises_to_the_whole_and_can_stop(prove, tmp_path):
    def stop(now):
        raise ma.Stop

    problem, seen = LARGE, []
    count, _ = prove(problem)
    assert ma.check_certificate(problem, tmp_path / "proof", progress=seen.append) == count
    shares = [now.share for now in seen]
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1)
    assert (seen[0].bound, seen[-1].bound) == (problem.size, count)
    with pytest.raises(ma.Stop):
        ma.check_certificate(problem, tmp_path / "proof", threads=2, progress=stop)
    for wrong in ({"threads": 0}, {"progress": 3}):
        with pytest.raises(ma.InputError, match=next(iter(wrong))):
            ma.check_certificate(problem, tmp_path / "proof", **wrong)


def test_the_command_line_chooses_the_checker(tmp_path, capsys, monkeypatch):
    used, tasks = [], tree.Tasks
    monkeypatch.setattr(tree, "Tasks", lambda threads: used.append(threads) or tasks(threads))
    proof, result = str(tmp_path / "proof"), tmp_path / "result.json"
    ma.write(LARGE, data := str(tmp_path / "data.json"))
    assert main(["solve", data, "--method", "cones", "--json", "--certificate", proof]) == 0
    result.write_text(capsys.readouterr().out)
    for flags in (["--reference"], ["--threads", "2"]):
        assert main(["check", data, str(result), "--certificate", proof, *flags]) == 0
        assert "the solution is optimal" in capsys.readouterr().out
    assert used == [2]


def test_a_small_certificate_needs_no_compiler(prove, tmp_path):
    prove(ma.instances.load("haberman"))
    script = (
        "import sys, maxagree as ma;"
        "print(ma.check_certificate(ma.instances.load('haberman'), sys.argv[1]),"
        " 'numba' in sys.modules)"
    )
    run = [sys.executable, "-c", script, tmp_path / "proof"]
    assert subprocess.run(run, capture_output=True, text=True).stdout.split() == ["240", "False"]
