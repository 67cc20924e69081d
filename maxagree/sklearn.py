"""The linear classifier with the fewest training errors, as a scikit-learn estimator."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse

from maxagree.constraints import IntegerWeights, MaxFeatures, Signs
from maxagree.errors import InputError, require
from maxagree.exact.numbers import quoted, whole_number
from maxagree.formats.new_rows import encode_rows, fit_encoding
from maxagree.limits import MAX_COLUMNS, MAX_INTEGER_WEIGHT
from maxagree.problems import BSH, BSHH, Halfspace, Provenance, Result
from maxagree.problems.columns import Encoding, Feature, declared_categories, default_names
from maxagree.solvers.budget import Budget
from maxagree.solvers.ties import checked_tolerance
from maxagree.solvers.tolerant import Table, fit_hyperplane, integer_weights, scores

require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.exceptions import ConvergenceWarning  # noqa: E402
from sklearn.utils import _safe_indexing, check_array, class_weight, multiclass, validation  # noqa: E402

__all__ = ["MaxAgreementClassifier"]

_FLOATS = [np.float64, np.float32]


class MaxAgreementClassifier(ClassifierMixin, BaseEstimator):
    """The linear classifier that gets the most training weight right, with a proof.

    It takes two classes; wrap it in `OneVsRestClassifier` for more. The categorical columns of a
    data frame get a coefficient for each category.

    Scaling in floating point opens slivers between points that were tied. The fit undoes such
    rounding, so it gives scaled data the optimum of the raw data.

    Args:
        fit_intercept: If false, the hyperplane passes through the origin.
        thresholds: Turn each numeric feature into at most this many yes/no conditions, such as
            `age<=30`. X may then have text and gaps too, which get conditions of their own.
        max_features: At most this many coefficients are not 0. None sets no limit.
        max_weight: The coefficients are integers from minus this to this, in the features' own
            units. The intercept is any number.
        nonnegative: Features whose coefficients are at least 0: names, or positions from 0.
            With `thresholds`, the names of conditions.
        nonpositive: Features whose coefficients are at most 0.
        class_weight: A dict from class to weight, or "balanced". It multiplies `sample_weight`.
        tie_tolerance: None undoes only rounding. A number also lets each value move by that share
            of its feature's range, except that 0 takes the floats exactly as they are.
        time_limit: Seconds, or None. A fit that runs out keeps its best hyperplane, and warns.
        method: As in `solve`.
        threads: As in `solve`.
        seed: As in `solve`.

    Attributes:
        coef_: Shape (1, n_features), or one for each condition. Without `max_weight`, it has
            length 1 when each feature's range is the unit.
        conditions_: With `thresholds` or categorical columns, each coefficient's name. Else None.
        intercept_: Shape (1,).
        classes_: The two classes; the second is on the positive side.
        count_: The training weight that `predict` gets right.
        bound_: No allowed hyperplane gets more training weight right, but through slivers.
        status_: "optimal" if `count_` reaches `bound_`, otherwise "stopped".

    >>> X, y = [[0, 0], [1, 1], [0, 1], [1, 0]], [1, 1, 0, 0]
    >>> model = MaxAgreementClassifier().fit(X, y)
    >>> model.count_, model.status_, model.score(X, y)
    (3, 'optimal', 0.75)
    """

    classes_: np.ndarray
    coef_: np.ndarray
    intercept_: np.ndarray
    n_features_in_: int

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        thresholds: int | None = None,
        max_features: int | None = None,
        max_weight: int | None = None,
        nonnegative: Any = None,
        nonpositive: Any = None,
        class_weight: dict[Any, float] | str | None = None,
        tie_tolerance: float | None = None,
        time_limit: float | None = 10.0,
        method: str = "auto",
        threads: int = 1,
        seed: int = 0,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.thresholds = thresholds
        self.max_features = max_features
        self.max_weight = max_weight
        self.nonnegative = nonnegative
        self.nonpositive = nonpositive
        self.class_weight = class_weight
        self.tie_tolerance = tie_tolerance
        self.time_limit = time_limit
        self.method = method
        self.threads = threads
        self.seed = seed

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Find the hyperplane. Weights may be fractions, and rows of weight 0 are ignored."""
        self._check_parameters()
        budget = Budget(self.time_limit)
        is_raw = self.thresholds is not None or bool(declared_categories(X))
        if not is_raw:
            given = X
            X, y = validation.validate_data(self, X, y, accept_sparse="csr", dtype=_FLOATS)
            _check_whole_numbers(given, X)
        else:
            y = validation.validate_data(self, y=y)
            X = self._raw_rows(X, reset=True)
            validation.check_consistent_length(X, y)
        multiclass.check_classification_targets(y)
        classes, sides = np.unique(y, return_inverse=True)
        if len(classes) == 1:
            raise InputError("y has only one class, and two are needed")
        if len(classes) > 2:
            raise InputError(
                f"Only binary classification is supported. y has {len(classes)} classes: "
                "wrap the estimator in OneVsRestClassifier"
            )
        weights = self._weights(classes, sides, sample_weight)
        used = weights > 0
        whole = integer_weights(weights[used])
        self._encoding = self.conditions_ = None
        if is_raw:
            # Quantiles count a row as often as its sample weight says, whatever its class.
            repeats = integer_weights(_sample_weights(sample_weight, len(y))[used])
            self._encoding = fit_encoding(_safe_indexing(X, used), self.thresholds, repeats)
            self.conditions_ = np.array(self._encoding.names, dtype=object)
            X = encode_rows(X, self._encoding).floats()
        training = Table(
            X[used], 2 * sides[used] - 1, whole, self.fit_intercept, self._constraints()
        )
        fitted = fit_hyperplane(
            training,
            tolerance=None if self.tie_tolerance is None else float(self.tie_tolerance),
            time_limit=None if self.time_limit is None else budget.remaining(),
            method=self.method,
            threads=self.threads,
            seed=self.seed,
        )
        self._training, self._fitted, self._seconds = training, fitted, budget.elapsed()
        self.classes_ = classes
        self.coef_, self.intercept_ = fitted.w[None, :], np.array([0.0 - fitted.t])

        right = (self._values(X) > 0) == sides
        gap = max(fitted.bound - int(whole[right[used]].sum()), 0)
        self.count_, self.bound_ = _in_own_weights(weights[used], whole, right[used], gap)
        is_open = gap > 0 or self.bound_ > self.count_
        self.status_ = "stopped" if is_open else "optimal"
        if is_open:
            if not gap:
                cause = "The weights are too large to be exact"
            elif fitted.search and fitted.search.status == "optimal":
                cause = "The best hyperplane needs more digits than floats have"
            else:
                cause = "The time_limit ran out"
            warnings.warn(
                f"the fit is not proved optimal: it gets {self.count_} right, and the bound is "
                f"{self.bound_}. {cause}",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    @property
    def result_(self) -> Result:
        """The fit as a `Result`, which prints as a summary or a scorecard and can be saved.

        Its rows are the training rows of positive weight, and its weights are whole numbers.
        """
        validation.check_is_fitted(self, "coef_")
        table, (w, t, bound, search, is_tolerant) = self._training, self._fitted
        names = self._names() or default_names(len(w))
        problem = (BSH if table.intercept else BSHH)(
            table.X,
            np.array(self.classes_.tolist(), dtype=object)[(table.labels + 1) // 2],
            table.weights,
            positive=self.classes_.tolist()[1],
            columns=names,
        )
        encoding = self._encoding
        if self.class_weight is not None:  # A card counts its rows without the classes' factors.
            no, yes = (int(np.gcd.reduce(table.weights[table.labels == y])) or 1 for y in (-1, 1))
            inputs = tuple(range(len(names)))
            plain = Encoding(tuple(names), inputs, tuple(map(Feature, inputs)), bool(self._names()))
            encoding = replace(encoding or plain, class_weights=(no, yes))
        problem._set(_provenance=Provenance(encoding=encoding))
        problem = problem.subject_to(*(_renamed(each, names) for each in table.constraints))
        solution = Halfspace(w.tolist(), float(t))
        settings = dict(search.settings) if search else {}
        if is_tolerant:
            settings["tie_tolerance"] = float(self.tie_tolerance or np.finfo(table.X.dtype).eps)
        return Result(
            problem,
            solution,
            max(bound, problem.count(solution)),
            method=search.method if search else "heuristic",
            seconds=self._seconds,
            settings=settings,
        )

    def decision_function(self, X: Any) -> np.ndarray:
        """`X @ coef_[0] + intercept_[0]`, which is positive for the second class."""
        validation.check_is_fitted(self, "coef_")
        if self._encoding is not None:
            return self._values(encode_rows(self._raw_rows(X, False), self._encoding).floats())
        return self._values(validation.validate_data(self, X, accept_sparse="csr", reset=False))

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row."""
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]

    def _values(self, X: Any) -> np.ndarray:
        return scores(X, self.coef_[0]) + self.intercept_[0]

    def _check_parameters(self) -> None:
        """`solve` checks the parameters that it is given, and each constraint its own."""
        if not isinstance(self.fit_intercept, bool | np.bool_):
            raise InputError(f"fit_intercept: {quoted(self.fit_intercept)} is not True or False")
        if self.thresholds is not None:
            whole_number(self.thresholds, "thresholds", 1, MAX_COLUMNS)
        if self.tie_tolerance is not None:
            checked_tolerance(self.tie_tolerance, "tie_tolerance")
        if not (isinstance(self.class_weight, dict | None) or self.class_weight == "balanced"):
            raise InputError(
                f'class_weight: {quoted(self.class_weight)} is not a dict, "balanced" or None'
            )

    def _raw_rows(self, X: Any, reset: bool) -> Any:
        """A data frame keeps the types of its columns, and so its categories."""
        if not hasattr(X, "columns"):
            X = X.toarray() if issparse(X) else X
            kind = None if isinstance(X, np.ndarray) else object
            X = check_array(X, dtype=kind, ensure_all_finite=False)
        return validation.validate_data(self, X, skip_check_array=True, reset=reset)

    def _names(self) -> list[str]:
        """The names of the coefficients, if they have any."""
        if self.conditions_ is not None:
            return list(self.conditions_)
        return list(getattr(self, "feature_names_in_", ()))

    def _constraints(self) -> list[Any]:
        constraints: list[Any] = []
        signs = self._columns("nonnegative"), self._columns("nonpositive")
        if any(signs):
            constraints.append(Signs(*signs))
        if self.max_features is not None:
            most = whole_number(self.max_features, "max_features", 0, MAX_COLUMNS)
            constraints.append(MaxFeatures(most))
        if self.max_weight is not None:
            most = whole_number(self.max_weight, "max_weight", 0, MAX_INTEGER_WEIGHT)
            constraints.append(IntegerWeights(most))
        return constraints

    def _columns(self, parameter: str) -> tuple[str, ...]:
        """The features that a parameter lists, as the columns x1, x2, ... of the fit."""
        given, names = getattr(self, parameter), self._names()
        if given is None:
            return ()
        columns = []
        for feature in [given] if isinstance(given, str) or not np.iterable(given) else given:
            if self.conditions_ is not None and feature not in names:
                raise InputError(
                    f"{parameter}: name one of the conditions, such as {quoted(names[0])}, "
                    f"not {quoted(feature)}"
                )
            j = names.index(feature) if isinstance(feature, str) and feature in names else feature
            if (
                isinstance(j, bool)
                or not isinstance(j, Integral)
                or not 0 <= int(j) < (len(names) or self.n_features_in_)
            ):
                raise InputError(
                    f"{parameter}: {quoted(feature)} is neither the name of a feature of X nor "
                    f"a position from 0 to {self.n_features_in_ - 1}"
                )
            columns.append(f"x{int(j) + 1}")
        return tuple(columns)

    def _weights(self, classes: np.ndarray, sides: np.ndarray, given: Any) -> np.ndarray:
        weights = _sample_weights(given, len(sides))
        if self.class_weight == "balanced":
            totals = np.bincount(sides, weights)
            factors = totals.sum() / (2 * np.where(totals, totals, 1))
        else:
            factors = class_weight.compute_class_weight(
                self.class_weight, classes=classes, y=classes
            )
        if weights.min() < 0 or not (np.isfinite(factors) & (factors >= 0)).all():
            raise InputError("sample and class weights must be finite, and not negative")
        weights = weights * factors[sides]
        if not weights.any():
            raise InputError("all sample weights are zero, after multiplying by class weights")
        return weights

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = tags.input_tags.string = self.thresholds is not None
        tags.classifier_tags.multi_class = False
        # Only the training count is promised. Equally optimal hyperplanes can differ on new data.
        tags.classifier_tags.poor_score = True
        return tags


def _sample_weights(given: Any, rows: int) -> np.ndarray:
    if given is None or isinstance(given, Real):
        given = np.full(rows, 1 if given is None else given)
    weights = check_array(given, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has shape {weights.shape}, for {rows} rows")
    return weights


def _check_whole_numbers(given: Any, X: Any) -> None:
    """Past 2^53, converting to floats can give different whole numbers the same value."""
    if issparse(X):
        return
    for j in np.flatnonzero(np.abs(X).max(axis=0) >= 2**53):
        own = given[given.columns[j]] if hasattr(given, "columns") else [row[j] for row in given]
        if len(set(own)) > len(np.unique(X[:, j])):
            raise InputError(
                f"feature {j} has values that floats cannot tell apart: subtract a constant from it"
            )


def _renamed(constraint: Any, names: Sequence[str]) -> Any:
    """A constraint on the columns x1, x2, ..., for columns of these names."""
    if not isinstance(constraint, Signs):
        return constraint
    name = dict(zip(default_names(len(names)), names, strict=True))
    sides = constraint.nonnegative, constraint.nonpositive
    return Signs(*(tuple(name[column] for column in side) for side in sides))


def _in_own_weights(
    weights: np.ndarray, whole: np.ndarray, right: np.ndarray, gap: int
) -> tuple[float, float]:
    """The count and the bound, from the gap that is left in the search's `whole` weights."""
    if not (weights == np.rint(weights)).all():
        count = math.fsum(weights[right])
        return count, count + float(Fraction(math.fsum(weights)) * gap / int(whole.sum()))
    own = np.array(list(map(int, weights.tolist())), dtype=object)
    count, total, scale = int(own[right].sum()), int(own.sum()), int(whole.sum())
    # Whole weights are rounded only if their sum passes 2^53. Another hyperplane may then gain
    # what a wrong row lost by that, or be rid of what a right row won.
    lost = own * scale - whole.astype(object) * total
    hidden = np.maximum(np.where(right, -lost, lost), 0).sum()
    return count, min(count + (gap * total + int(hidden)) // scale, total)
