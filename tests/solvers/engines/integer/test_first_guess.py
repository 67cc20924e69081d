"""What the searches for integer weights start from."""

import numpy as np

import maxagree as ma
from maxagree.constraints import IntegerWeights, MaxFeatures


def test_a_large_table_stopped_at_its_first_report_beats_the_constant_answer():
    rng = np.random.default_rng(0)
    X = (rng.random((2000, 60)) < 0.3).astype(int)
    y = X[:, :9].sum(axis=1) + rng.normal(size=2000) > 3
    problem = ma.BSH(X, y).subject_to(MaxFeatures(5), IntegerWeights(5))

    def stop(_):
        raise ma.Stop

    for method in ("integer", "contingency"):
        assert ma.solve(problem, method, progress=stop).count > (~y).sum() + 100
