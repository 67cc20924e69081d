"""What a class sees on its first day must not wait for the compiler."""

import os
import subprocess
import sys

import numpy as np
import pytest

import maxagree as ma
from maxagree.numerics import wolfe
from maxagree.numerics.interpreting import interpreted

COMMANDS = [
    *(f"solve {name}" for name in ("xor", "tiny_bsh", "tiny_dob", "tiny_max2sat")),
    "solve tiny_bsh --margin 0.1 --max-features 1",
    "tradeoff tiny_bsh",
    "explain bsh dob",
    "explain maxcut bsh",
    "explain max2sat dob tiny_max2sat",
    "explain-margins",
    "verify xor --to dob --samples 2",
    "verify --problem max2sat --to bsh --samples 2",
]
SCRIPT = """
import os, sys
from numba.core import event
from maxagree.cli.main import main

class Refuse(event.Listener):
    def on_start(self, started):
        print("compiles", started.data["dispatcher"], "for", step, file=sys.stderr, flush=True)
        os._exit(1)

    def on_end(self, ended):
        pass

event.register("numba:compile", Refuse())
for step in sys.argv[1:]:
    assert main(step.split()) == 0
"""


def test_lessons_and_small_instances_compile_nothing(tmp_path):
    settings = {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONUTF8": "1"}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, *COMMANDS],
        env=os.environ | settings,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("margin", [0, 0.25])
@pytest.mark.parametrize("seed", range(5))
def test_auto_on_few_points_agrees_with_the_conflict_search(seed, margin):
    problem = ma.instances.lattice(12, 2, seed=seed)
    result = ma.solve(problem, margin=margin)
    assert result.method == "brute"
    assert result.bound == ma.solve(problem, "conflicts", margin).bound
    assert problem.formulate(margin, conflicts=result).is_linear


def test_an_interpreted_kernel_gives_the_same_point():
    rows = np.random.default_rng(0).normal(size=(8, 5)) + 1
    corrals = wolfe.new_corral(5), wolfe.new_corral(5)
    for row in range(4):
        wolfe.admit(rows, row, corrals[0], False)
        interpreted(wolfe.admit)(rows, row, corrals[1], False)
        assert corrals[0].point == pytest.approx(corrals[1].point)
