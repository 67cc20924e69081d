"""A solve leaves the process that called it as it was."""

import ctypes
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import highspy
import networkx
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import maxagree as ma
from maxagree.numerics.blas import one_blas_thread
from maxagree.solvers.budget import Budget
from maxagree.solvers.engines.separable.running import _linear_program
from maxagree.solvers.runtime.frontier import Frontier

XOR = ma.instances.load("xor")


def users_run(threads):
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("threads", threads)
    highs.addVariable(0, 1, 1)
    return highs.run() == highspy.HighsStatus.kOk


@pytest.mark.parametrize(
    "ours",
    [
        lambda: ma.solve(ma.instances.load("tiny_bsh"), "conflicts"),
        lambda: _linear_program(XOR.points.floats() + 1, Budget()),
    ],
)
def test_the_user_may_give_highs_any_threads_before_and_after(ours):
    def session():
        ours()
        first = users_run(7)
        ours()
        return first and users_run(7)

    with ThreadPoolExecutor(1) as fresh_thread:  # HiGHS has one pool for each thread.
        assert fresh_thread.submit(session).result()


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


needs_blas = pytest.mark.skipif(not blas_threads(), reason="this BLAS has no threads to set")


@needs_blas
@pytest.mark.parametrize("method", ["cones", "conflicts", "sdp"])
def test_a_search_holds_blas_to_one_thread_and_then_lets_go(method, monkeypatch):
    problem = ma.MaxCut(networkx.complete_graph(9)) if method == "sdp" else XOR
    seen = set()
    ma.solve(problem, method)  # This loads the libraries that it needs.
    take = Frontier.take
    monkeypatch.setattr(Frontier, "take", lambda self: seen.update(blas_threads()) or take(self))
    with threadpool_limits(3, "blas"):
        before = blas_threads()
        ma.solve(problem, method)
        assert seen == {1}
        assert blas_threads() == before != {1}


@needs_blas
def test_searches_that_overlap_give_blas_back_when_the_last_one_ends():
    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(3, "blas"):
        before = blas_threads()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert blas_threads() == {1}
        assert blas_threads() == before != {1}


def test_the_handler_of_a_program_that_embeds_python_is_left_alone(monkeypatch):
    monkeypatch.setattr(signal, "getsignal", lambda number: None)
    monkeypatch.setattr(signal, "signal", None)
    assert ma.solve(XOR, "brute").count == 3


@pytest.mark.skipif(sys.platform == "win32", reason="it needs the C library of POSIX")
def test_a_handler_that_was_set_from_c_is_put_back():
    caught, library = [], ctypes.CDLL(None)
    handler = ctypes.CFUNCTYPE(None, ctypes.c_int)(caught.append)
    library.signal(signal.SIGINT, handler)
    try:
        ma.solve(XOR, "brute")
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        pass
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    assert caught == [signal.SIGINT]


@pytest.mark.skipif(not shutil.which("glpsol"), reason="GLPK is not installed")
def test_glpk_takes_a_fractional_time_limit():
    result = ma.solve(XOR, "milp", time_limit=20.5, solver="pulp:GLPK_CMD")
    assert (result.count, result.solver_optimal, result.notes) == (3, True, ())
