"""Tukey depth, against brute force. Ties and near-ties must never fool the float shortcuts."""

import signal
import threading
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import maxagree as ma
from maxagree.depth import queries as depth_queries

import oracle

pytestmark = pytest.mark.filterwarnings("error")

SQUARE = [[0, 0], [2, 0], [0, 2], [2, 2]]


def exact(table):
    return [[Fraction(str(x)) for x in row] for row in np.asarray(table).tolist()]


def brute(queries, data, weights=None):
    size = len(data) if weights is None else sum(weights)
    return [
        size
        - oracle.dhem([[a - b for a, b in zip(x, q, strict=True)] for x in exact(data)], weights)
        for q in exact(queries)
    ]


def lattice(seed, d):
    rng = np.random.default_rng([seed, d])
    data = rng.integers(-3, 4, (rng.integers(1, (12, 14, 10, 8)[d - 1]), d))
    return np.vstack([data[:1], rng.integers(-1, 2, (2, d))]), data, rng


DISGUISES = {
    "integers": lambda a: a,
    "decimals": lambda a: a / 10,
    "rounding opens slivers": lambda a: (a - 0.123) / 0.7,
    "integers with an offset": lambda a: a + 10**12,
    "offset": lambda a: a * 0.1 + 1e9,
    "mixed scales": lambda a: a * np.array([1e-9, 1e12, 1, 1])[: a.shape[1]],
    "extreme": lambda a: a * 1e-310,
    "beyond floats": lambda a: a.astype(object) * Fraction(1, 10**30) + 1,
}


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize("d", [1, 2, 3, 4])
def test_lattices_agree_with_brute_force(d, disguise):
    for seed in range((4, 16, 4, 1)[d - 1]):
        queries, data, rng = lattice(seed, d)
        queries, data = map(DISGUISES[disguise], (queries, data))
        weights = rng.integers(1, 5, len(data)).tolist() if seed % 2 else None
        found = ma.tukey_depth(queries, data, weights=weights)
        assert found.tolist() == brute(queries, data, weights), seed


@pytest.mark.parametrize("d", [2, 3, 4, 5, 6])
def test_general_position_needs_no_search_and_agrees_with_one(d, monkeypatch):
    rng = np.random.default_rng(d)
    data = rng.standard_normal((60 // d + 6, d))
    queries = np.vstack([data[:2], rng.standard_normal((4, d)) * [[0], [0.2], [0.5], [5]]])
    searched = [each.depth for each in ma.tukey_depth(queries, data, witness=True)]
    monkeypatch.delattr(depth_queries._Call, "_search_one")
    assert ma.tukey_depth(queries, data).tolist() == searched


@pytest.mark.parametrize("d", [1, 2, 3])
def test_the_witness_passes_through_the_query_and_holds_its_depth(d):
    for seed in range(12):
        queries, data, _ = lattice(seed, d)
        found = ma.tukey_depth(queries / 10, data / 10, witness=True)
        assert [each.depth for each in found] == brute(queries, data)
        for query, (depth, halfspace) in zip(exact(queries / 10), found, strict=True):
            assert any(halfspace.w)
            assert oracle.dot(halfspace.w, query) == halfspace.t
            assert sum(oracle.dot(halfspace.w, x) >= halfspace.t for x in exact(data / 10)) == depth


@pytest.mark.parametrize("shape", [(400, 2), (30, 3), (12, 3)])
def test_threads_change_nothing(shape):
    data = np.random.default_rng(0).integers(0, 9, shape)
    assert ma.tukey_depth(data, data, threads=3).tolist() == ma.tukey_depth(data, data).tolist()


def test_rows_with_denominators_of_their_own():
    data = [[Fraction(i % 5, 101 + i), Fraction(i % 3, 2 * i + 1)] for i in range(25)]
    assert ma.tukey_depth(data[:3], data).tolist() == brute(data[:3], data)


@pytest.mark.parametrize("point", [[1, 1], np.array([1.0, 1.0]), pd.Series([1, 1])])
def test_a_flat_list_is_one_point(point):
    assert ma.tukey_depth(point, SQUARE).tolist() == [2]


def test_flat_lists_are_columns_in_one_dimension():
    assert ma.tukey_depth([0, 2, 2.5], [1, 2, 2, 3]).tolist() == [0, 3, 1]


def test_data_frames_are_matched_by_column_name():
    data = pd.DataFrame({"a": [0, 2, 0, 2], "b": [10, 10, 12, 12]})
    assert ma.tukey_depth(pd.DataFrame({"b": [11], "a": [1]}), data).tolist() == [2]


@pytest.mark.parametrize(
    ("queries", "data", "message"),
    [
        ([[1, 1, 1]], SQUARE, "the queries have 3 coordinates, but the data has 2"),
        ([1, 1, 1], SQUARE, "the queries have 3 coordinates, but the data has 2"),
        (np.array([[1, np.nan]]), SQUARE, "queries: row 1, column 2: nan is not a finite"),
        ([[1, 1]], np.empty((0, 2)), "data: there are no rows"),
    ],
)
def test_bad_input_is_named(queries, data, message):
    with pytest.raises(ma.InputError, match=message):
        ma.tukey_depth(queries, data)


def test_a_crowded_lattice_needs_no_search_in_three_dimensions(monkeypatch):
    data = np.random.default_rng(0).integers(-2, 3, (70, 3))
    queries = np.vstack([data[:25], data[25:40] / 2])
    searched = [each.depth for each in ma.tukey_depth(queries, data, witness=True)]
    monkeypatch.delattr(depth_queries._Call, "_search_one")
    assert ma.tukey_depth(queries, data).tolist() == searched


@pytest.mark.parametrize("d", [3, 4, 5])
def test_tied_small_data_needs_no_search(d, monkeypatch):
    monkeypatch.delattr(depth_queries._Call, "_search_one")
    for seed in range(25):
        rng = np.random.default_rng(seed)
        data = np.vstack([np.eye(d, dtype=int), rng.integers(-1, 2 + seed % 2, (15, d))])
        queries, weights = rng.integers(-1, 2, (2, d)) / 2, rng.integers(1, 4, len(data))
        expected = [ma.solve(ma.DHem(data - query, weights)).count for query in queries]
        assert (weights.sum() - ma.tukey_depth(queries, data, weights=weights)).tolist() == expected


@pytest.mark.parametrize(("m", "d"), [(300, 2), (150, 3), (50, 4)])
def test_pencils_agree_with_the_search_on_skewed_and_weighted_data(m, d):
    rng = np.random.default_rng(m)
    data = rng.standard_cauchy((m, d)) @ rng.normal(size=(d, d))
    queries, weights = np.vstack([data[:3], rng.normal(size=(4, d))]), rng.integers(1, 50, m)
    searched = ma.tukey_depth(queries, data, weights=weights, witness=True)
    assert ma.tukey_depth(queries, data, weights=weights).tolist() == [x.depth for x in searched]


@pytest.mark.parametrize("witness", [False, True])
def test_a_time_limit_that_suffices_gives_equal_bounds(witness):
    found = ma.tukey_depth([[1, 1], [0, 0]], SQUARE, witness=witness, time_limit=60)
    assert found.lower.tolist() == found.upper.tolist() == [2, 1]
    assert all(found.halfspaces) == witness


@pytest.mark.parametrize("threads", [1, 2])
def test_a_time_limit_is_shared_by_queries_that_are_out_of_reach(threads):
    data = np.random.default_rng(0).integers(-99, 100, (400, 12))
    found = ma.tukey_depth(0 * data[:2], data, witness=True, threads=threads, time_limit=0.3)
    assert (found.lower < found.upper).all()
    for halfspace, upper in zip(found.halfspaces, found.upper, strict=True):
        assert upper == (400 if halfspace is None else (data @ halfspace.w >= 0).sum())


def test_no_time_at_all_proves_nothing():
    found = ma.tukey_depth(SQUARE, SQUARE, time_limit=0)
    assert (found.lower.tolist(), found.upper.tolist()) == ([0] * 4, [4] * 4)


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="it sends a POSIX signal")
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_the_whole_call(threads):
    data = np.random.default_rng(0).integers(-99, 100, (400, 12))
    ma.tukey_depth(0 * data[0], data, time_limit=0.1)
    press = threading.Timer(0.2, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    press.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            ma.tukey_depth(0 * data[:50], data, threads=threads)
    finally:
        press.cancel()
        signal.signal(signal.SIGINT, usual)
