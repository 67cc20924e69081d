"""MAX-2-SAT by RC2, the core-guided solver of python-sat: `method="rc2"`."""

from maxagree.problems import MaxE2Sat
from maxagree.solvers.engine import Engine

ENGINE = Engine(
    "rc2",
    MaxE2Sat,
    summary="the core-guided MaxSAT solver of python-sat",
    module=f"{__name__}.running",
)
