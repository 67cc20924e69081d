"""Cross-validated accuracy of proved scorecards, beside FasterRisk and logistic regression.

    python benchmarks/held_out.py FILE... --peer-python PYTHON [--thresholds 4] [--items 5]

FasterRisk needs NumPy 1, so PYTHON is that of another environment, with `pip install fasterrisk`.
Both kinds of card get the same yes/no conditions, which are made from each training fold alone.
Logistic regression gets all the standardised columns. `--unconstrained` compares it with the best
halfspace on those columns instead. Seconds are the mean CPU time of one fit.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import maxagree as ma
from maxagree.sklearn import MaxAgreementClassifier

Fitted = tuple[Any, float]
"""A label for every row, and the seconds of the fit."""

FASTER_RISK = """
import json, sys, time
import numpy as np
from fasterrisk.fasterrisk import RiskScoreClassifier, RiskScoreOptimizer

X, y, every, items, points = json.load(sys.stdin)
began = time.process_time()
optimiser = RiskScoreOptimizer(X=np.array(X), y=np.array(y), k=items, lb=-points, ub=points)
optimiser.optimize()
card = RiskScoreClassifier(*optimiser.get_models(0))
print(json.dumps([card.predict(np.array(every)).tolist(), time.process_time() - began]))
"""


def proved_card(X: np.ndarray, y: np.ndarray, every: np.ndarray, args: Any) -> Fitted:
    model = MaxAgreementClassifier(max_features=args.items, max_weight=args.points, time_limit=None)
    return timed(lambda: model.fit(X, y), every)


def faster_risk(X: np.ndarray, y: np.ndarray, every: np.ndarray, args: Any) -> Fitted:
    given = json.dumps([X.tolist(), y.tolist(), every.tolist(), args.items, args.points])
    command = [args.peer_python, "-c", FASTER_RISK]
    answer = subprocess.run(command, input=given, text=True, stdout=subprocess.PIPE, check=True)
    return tuple(json.loads(answer.stdout.splitlines()[-1]))


def logistic(X: np.ndarray, y: np.ndarray, every: np.ndarray, args: Any) -> Fitted:
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    return timed(lambda: model.fit(X, y), every)


def best_halfspace(X: np.ndarray, y: np.ndarray, every: np.ndarray, args: Any) -> Fitted:
    return timed(lambda: ma.solve(ma.BSH(X, y), time_limit=args.time_limit), every)


def timed(fit: Callable[[], Any], every: np.ndarray) -> Fitted:
    began = time.process_time()
    model = fit()
    seconds = time.process_time() - began
    return model.predict(every), seconds


def as_conditions(X: np.ndarray, training: np.ndarray, most: int) -> np.ndarray:
    """Cuts at the training rows' quantiles. A column of few values gets every cut."""
    columns = []
    for column in X.T:
        values = np.unique(column[training])
        if len(values) > most + 1:
            shares = np.arange(1, most + 1) / (most + 1)
            cuts = np.unique(np.quantile(column[training], shares, method="lower"))
        else:
            cuts = values
        columns += [column <= cut for cut in cuts[cuts < values[-1]]]
    return np.column_stack(columns).astype(float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    for name, default in (("thresholds", 4), ("items", 5), ("points", 5), ("folds", 5)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--peer-python", default="python")
    parser.add_argument("--unconstrained", action="store_true")
    parser.add_argument("--time-limit", type=float, default=3, help="for --unconstrained")
    args = parser.parse_args()
    cards = [] if args.unconstrained else [proved_card, faster_risk]
    methods = [*(cards or [best_halfspace]), logistic]

    print("table", *(f"{fit.__name__}: training %, held-out %, s" for fit in methods), sep=" | ")
    means = []
    for path in args.files:
        problem = ma.read(path)
        X, y, folds = problem.points.floats(), np.array(problem.labels), []
        for training, held in StratifiedKFold(args.folds, shuffle=True, random_state=0).split(X, y):
            conditions, fold = as_conditions(X, training, args.thresholds), []
            for fit in methods:
                rows = conditions if fit in cards else X
                labels, seconds = fit(rows[training], y[training], rows, args)
                right = 100 * (y == labels)
                fold += [right[training].mean(), right[held].mean(), seconds]
            folds.append(fold)
        means.append(np.mean(folds, axis=0))
        print(path.stem, *(f"{x:.1f}" for x in means[-1]), sep=" | ", flush=True)
    print("mean", *(f"{x:.1f}" for x in np.mean(means, axis=0)), sep=" | ")


if __name__ == "__main__":
    main()
