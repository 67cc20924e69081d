from itertools import product
from random import Random

import numpy as np
import pytest

from maxagree.verification.arrangement import faces


def signs(rows, points):
    return set(map(tuple, np.sign(np.array(points, dtype=object) @ np.array(rows).T).tolist()))


@pytest.mark.parametrize("seed", range(30))
def test_there_is_one_point_for_each_face_that_a_fine_grid_meets(seed):
    random = Random(seed)
    d = random.randint(1, 3)
    rows = [[random.randint(-1, 1) for _ in range(d)] for _ in range(random.randint(1, 7))]
    points = faces(np.array(rows), 10**6)
    # A corner has entries up to 2, and each face holds a sum of at most three corners.
    assert signs(rows, points) == signs(rows, list(product(range(-6, 7), repeat=d)))
    assert len(points) == len(signs(rows, points))


def test_too_many_faces_are_not_listed():
    assert faces(np.array([[1, i, i * i, i**3] for i in range(30)]), 1000) is None
