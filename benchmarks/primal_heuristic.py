"""Large tables under a time limit, beside scikit-learn's logistic regression and linear SVM.

    python benchmarks/primal_heuristic.py [--limit 5] [--method auto] [TABLE ...]

Set OMP_NUM_THREADS=1 for one thread. The seconds include building the problem from the arrays.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import maxagree as ma
from maxagree.sklearn import MaxAgreementClassifier

Rng = np.random.Generator


def labelled(X: Any, rng: Rng, noise: float, share: float = 0.5) -> tuple[Any, np.ndarray]:
    """Labels from a random hyperplane, with noise in units of its values' deviation."""
    values = X @ rng.standard_normal(X.shape[1])
    values = values + noise * values.std() * rng.standard_normal(len(values))
    return X, (values > np.quantile(values, 1 - share)).astype(int)


def gaussian(rng: Rng, m: int, d: int, noise: float, share: float = 0.5) -> Any:
    return labelled(rng.standard_normal((m, d)), rng, noise, share)


def unscaled(rng: Rng, m: int, d: int, noise: float) -> Any:
    """Correlated columns in units from 1e-4 to 1e5, with offsets, and a third with long tails."""
    X = rng.standard_normal((m, d)) + 2 * rng.standard_normal((m, 1))
    X[:, ::3] = np.exp(X[:, ::3] / 2)
    X, y = labelled(X, rng, noise)
    return (X + 30 * rng.standard_normal(d)) * 10 ** rng.uniform(-4, 5, d), y


def one_hot(rng: Rng, m: int, columns: int, levels: int, noise: float) -> Any:
    places = (levels * rng.random((m, columns)) ** 2).astype(int) + levels * np.arange(columns)
    starts = np.arange(m + 1, dtype=np.int32) * columns
    X = sparse.csr_array((np.ones(places.size), places.ravel().astype(np.int32), starts))
    return labelled(X, rng, noise)


def words(rng: Rng, m: int, d: int, entries: int, noise: float) -> Any:
    """A few common columns and many rare ones, as in text."""
    rows, columns = rng.integers(m, size=entries), (d * rng.random(entries) ** 3).astype(int)
    places = rows.astype(np.int32), columns.astype(np.int32)
    return labelled(sparse.csr_array((rng.random(entries), places), shape=(m, d)), rng, noise)


TABLES: dict[str, Callable[[Rng], Any]] = {
    "tall": lambda rng: gaussian(rng, 150_000, 9, 0.7),
    "very-tall": lambda rng: gaussian(rng, 1_000_000, 2, 0.7),
    "tall-unscaled": lambda rng: unscaled(rng, 50_000, 40, 0.3),
    "rare-class": lambda rng: gaussian(rng, 100_000, 20, 2.0, share=0.02),
    "tall-separable": lambda rng: gaussian(rng, 40_000, 50, 0),
    "middle": lambda rng: gaussian(rng, 2500, 400, 1.2),
    "middle-unscaled": lambda rng: unscaled(rng, 10_000, 200, 0.2),
    "square": lambda rng: gaussian(rng, 1400, 1400, 1.0),
    "barely-separable": lambda rng: gaussian(rng, 2000, 1000, 3.0),
    "wide": lambda rng: gaussian(rng, 150, 4000, 0),
    "wide-unscaled": lambda rng: unscaled(rng, 100, 20_000, 1.0),
    "one-hot": lambda rng: one_hot(rng, 100_000, 20, 25, 0.5),
    "one-hot-repeats": lambda rng: one_hot(rng, 300_000, 4, 5, 0.7),
    "one-hot-wide": lambda rng: one_hot(rng, 30_000, 10, 1000, 1.0),
    "sparse": lambda rng: words(rng, 5000, 20_000, 200_000, 1.0),
    "sparse-large": lambda rng: words(rng, 50_000, 50_000, 2_000_000, 1.0),
    "sparse-tall": lambda rng: words(rng, 200_000, 5000, 2_000_000, 0.5),
}


def peers(X: Any, y: np.ndarray) -> list[int]:
    models = LogisticRegression(C=1), LogisticRegression(C=100, max_iter=1000), LinearSVC()
    return [int((model.fit(X, y).predict(X) == y).sum()) for model in models]


def ours(method: str, X: Any, y: np.ndarray, limit: float) -> tuple[int, int]:
    if method == "estimator":
        model = MaxAgreementClassifier(time_limit=limit).fit(X, y)
        return model.count_, model.bound_
    result: Any
    if method == "approximate":
        result = ma.approximate(ma.BSH(X, y), margin=0.1, time_limit=limit)
    else:
        result = ma.solve(ma.BSH(X, y), method, time_limit=limit)
    return result.count, result.bound


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=TABLES, help=", ".join(TABLES))
    parser.add_argument("--limit", type=float, default=5)
    parser.add_argument("--method", default="auto", help="of solve, or approximate or estimator")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # The peers and the estimator warn when they stop early.
    for d in (3, 12):  # Compiling is not timed.
        ours(args.method, *gaussian(np.random.default_rng(0), 300, d, 1.0), 0.5)
    print("| table | size | LR, C = 1 | LR, C = 100 | SVM | maxagree | bound | seconds |")
    print("|---|---|---|---|---|---|---|---|")
    for name in args.tables:
        X, y = TABLES[name](np.random.default_rng(args.seed))
        began = time.perf_counter()
        count, bound = ours(args.method, X, y, args.limit)
        seconds = time.perf_counter() - began
        cells = name, f"{X.shape[0]} x {X.shape[1]}", *peers(X, y), count, bound, f"{seconds:.1f}"
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
