"""A result for moved points passes only if the caller allows the move, whoever stored it."""

import json
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import maxagree as ma
from maxagree.cli.main import main

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

STORED = Path(__file__).parents[1] / "stored" / "v2"


def rounds_as_the_writer_did():
    """Version 2 moved rotated points by LAPACK, whose last digits depend on its instructions."""
    libraries = [each for each in threadpool_info() if each["user_api"] == "blas"]
    return bool(libraries) and all(
        each.get("architecture") in ("Haswell", "Zen") for each in libraries
    )


SAME_ROUNDING = pytest.mark.skipif(not rounds_as_the_writer_did(), reason="another BLAS wrote it")


@pytest.mark.parametrize("name", [pytest.param("tied_rotated", marks=SAME_ROUNDING), "tied_coded"])
def test_a_result_of_an_earlier_version_speaks_of_the_points_as_they_were_moved(name, capsys):
    table, result, proof = (str(STORED / f"{name}.{kind}") for kind in ("csv", "json", "cert"))
    command = ["check", table, result, "--certificate", proof, "--json"]
    assert main(command) == 1
    assert "--tie-tolerance" in capsys.readouterr().out
    assert main([*command, "--tie-tolerance", "1e-9"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["optimal"], report["tie_tolerance"]) == (True, 1e-9)
    opened = ma.read_result(result, ma.read(table))
    assert ma.check_certificate(opened.problem, proof) == opened.count


def test_the_points_that_a_result_holds_are_not_moved_again():
    rng = np.random.default_rng(0)
    rotated = rng.integers(0, 5, (20, 3)) @ np.linalg.qr(rng.normal(size=(3, 3)))[0]
    problem = ma.BSH(rotated, rng.integers(0, 2, 20))
    result = ma.solve(problem, tie_tolerance=1e-9, certificate="proof")
    assert result.problem != problem
    ma.write(result, "r.json")
    assert (
        main(["check", "r.json", "r.json", "--certificate", "proof", "--tie-tolerance", "1e-9"])
        == 0
    )


def test_the_verdict_names_the_columns_that_the_result_leaves_out(capsys):
    Path("t.csv").write_text("a,b,ill\n1,0,0\n1,1,1\n")
    main(["solve", "t.csv", "--columns", "a", "--json"])
    Path("r.json").write_text(capsys.readouterr().out)
    assert main(["check", "t.csv", "r.json"]) == 0
    assert "without the columns 'b'" in capsys.readouterr().out
