"""A kernel that another one calls is compiled once, as a part of it, and still serves Python."""

import gc

import numpy as np

from maxagree.numerics.linking import Kernel


def _scaled(x, factor):
    return x * factor


def _thrice(x):
    return scaled(x, 2) + scaled(x, factor=3) + scaled(x, int(x))


def _fill(size):
    return np.full(size, scaled(1.5, 2))


def _total(size):
    return fill(size).sum()


scaled, thrice, fill, total = (Kernel(each, {}) for each in (_scaled, _thrice, _fill, _total))


def test_constants_make_no_further_signatures_and_python_can_call_a_callee():
    assert thrice(5.0) == 50
    assert len(scaled._callee.signatures) == 1
    assert not scaled.signatures
    assert scaled(5.0, 2) == 10
    assert gc.isenabled()


def test_a_callee_may_return_an_array_of_its_own():
    assert total(1000) == 3000
