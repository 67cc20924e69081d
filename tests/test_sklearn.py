"""The scikit-learn estimator."""

import pickle
import subprocess
import sys
import warnings
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_blobs
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import maxagree as ma
from maxagree.sklearn import MaxAgreementClassifier

import oracle

TIED = np.array([[3, 2], [2, 1], [1, 1], [1, 1], [1, 0]]), np.array([0, 1, 0, 1, 0])


def lattice(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 4, (rng.integers(4, 11), 2))
    return X, np.append([0, 1], rng.integers(0, 2, len(X) - 2)), rng


def optimum(X, y, weights=None):
    return oracle.bsh(X.tolist(), (2 * y - 1).tolist(), weights)


def right(model, X, y):
    return model.predict(X) == y


@parametrize_with_checks([MaxAgreementClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_scaling_opens_a_sliver_that_the_default_does_not_use():
    X, y = StandardScaler().fit_transform(TIED[0]), TIED[1]
    assert ma.solve(ma.BSH(X, y)).count == 4
    model = MaxAgreementClassifier().fit(X, y)
    assert (model.count_, model.bound_, model.status_) == (3, 3, "optimal")
    assert right(model, X, y).sum() == 3


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_without_tolerance_the_bound_is_that_of_the_exact_floats():
    X, y = StandardScaler().fit_transform(TIED[0]), TIED[1]
    model = MaxAgreementClassifier(tie_tolerance=0).fit(X, y)
    assert model.bound_ == 4
    assert model.count_ == right(model, X, y).sum()
    assert (model.status_ == "optimal") == (model.count_ == 4)


DISGUISES = {
    "raw": lambda X: X,
    "standard": StandardScaler().fit_transform,
    "min-max": MinMaxScaler((-0.3, 0.7)).fit_transform,
    "single precision": lambda X: StandardScaler().fit_transform(X.astype(np.float32)),
    "offset": lambda X: X * 0.1 + 1e8,
    "mixed scales": lambda X: X * [1e-9 / 3, 1e12 / 7],
    "rotated": lambda X: X @ [[np.cos(1), np.sin(1)], [-np.sin(1), np.cos(1)]],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("disguise", DISGUISES)
def test_tied_data_scores_as_it_does_raw(disguise):
    for seed in range(12):
        raw, y, _ = lattice(seed)
        X = DISGUISES[disguise](raw)
        model = MaxAgreementClassifier().fit(X, y)
        assert model.count_ == model.bound_ == right(model, X, y).sum() == optimum(raw, y), seed


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("code", [999999999, -999999999, 1e18, -9.96921e36])
@pytest.mark.parametrize("scale", [1, np.pi])
def test_a_code_for_missing_values_merges_nothing(code, scale):
    X = np.array([[0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, code]]).T * scale
    y = [0, 0, 0, 0, 1, 1, 1, 1, int(code > 0)]
    model = MaxAgreementClassifier().fit(X, y)
    assert (model.count_, model.status_, model.score(X, y)) == (9, "optimal", 1)


def test_whole_numbers_are_never_merged():
    for tolerance in (None, 0.01):
        X = np.array([[0, 10**15, 10**15 + 1, 2 * 10**15]]).T
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            assert MaxAgreementClassifier(tie_tolerance=tolerance).fit(X, [0, 0, 1, 1]).bound_ == 4
    with pytest.raises(ma.InputError, match="cannot tell apart"):
        MaxAgreementClassifier().fit(10**17 + np.arange(4)[:, None], [0, 0, 1, 1])


def test_the_result_is_the_fitted_classifier_on_the_training_rows(tmp_path):
    frame = pd.DataFrame({"age": [30, 50, 40, 60, 45], "dose": [0.1, 0.2, 0.3, 0.1, 0.2]})
    y = ["no", "yes", "no", "yes", "no"]
    model = MaxAgreementClassifier(nonpositive="age").fit(frame, y)
    result = model.result_
    assert (result.count, result.status) == (model.count_, "optimal")
    assert result.wrong == np.flatnonzero(model.predict(frame) != y).tolist()
    assert list(result.predict(frame)) == list(model.predict(frame))
    ma.write(result, tmp_path / "result.json")
    assert ma.read_result(tmp_path / "result.json").problem.columns == ("age", "dose")


@pytest.mark.parametrize("thresholds", [None, 1])
@pytest.mark.parametrize("class_weight", ["balanced", {0: 1, 1: 2.5}])
def test_class_weights_leave_the_rows_and_shares_of_a_card(class_weight, thresholds, tmp_path):
    frame, y = pd.DataFrame({"a": [1, 1, 0, 0]}), [1, 0, 0, 0]
    model = MaxAgreementClassifier(max_weight=1, class_weight=class_weight, thresholds=thresholds)
    for rows in (frame, frame.to_numpy()):
        ma.write(model.fit(rows, y).result_, tmp_path / "card.json")
        for result in (model.result_, ma.read_result(tmp_path / "card.json")):
            assert str(result).split()[-6:] == ["0", "2", "0%", "1", "2", "50%"]
            assert list(map(int, result.predict(rows))) == [1, 1, 0, 0]


@pytest.mark.filterwarnings("ignore:.*is new")
def test_thresholds_take_raw_rows_with_text_and_gaps():
    frame = pd.DataFrame(
        {
            "age": [20, 30, 40, 50, 60, 70, np.nan, np.nan],
            "town": ["a", "b", "a", "b", "a", None, "b", "a"],
        }
    )
    y = np.array([0, 0, 0, 1, 1, 1, 0, 0])
    new = pd.DataFrame({"age": [25, 65, np.nan], "town": ["elsewhere", "a", "b"]})
    for rows, unseen in ((frame, new), (frame.to_numpy().tolist(), new.to_numpy().tolist())):
        model = MaxAgreementClassifier(thresholds=5, max_features=2, max_weight=1).fit(rows, y)
        assert (model.count_, model.status_, model.score(rows, y)) == (8, "optimal", 1)
        assert model.predict(unseen).tolist() == model.result_.predict(unseen).tolist() == [0, 1, 0]
    model = pickle.loads(pickle.dumps(model.fit(frame, y)))
    assert set(model.conditions_[model.coef_[0] != 0]) == {"age<=40", "age missing"}
    assert "40" in str(model.result_)
    assert model.set_params(nonnegative=["age<=40"]).fit(frame, y).count_ < 8


def test_slivers_are_shut_when_no_lattice_is_there():
    # Three points on a line, with the middle one of the other class, and no pattern in the numbers.
    rng = np.random.default_rng(0)
    for _ in range(10):
        a, b = rng.standard_normal((2, 2))
        X = np.vstack(
            [a + np.outer([0, rng.random(), 1], b), a + 3 * b + [1, 1] * rng.random((4, 2))]
        )
        y, weights = np.array([0, 1, 0, 0, 0, 0, 0]), [100, 100, 100, 1, 1, 1, 1]
        model = MaxAgreementClassifier().fit(X, y, weights)
        assert (model.count_, model.status_) == (204, "optimal")


@pytest.mark.parametrize("step", [StandardScaler(), PCA()])
def test_haberman_in_a_pipeline(step):
    problem = ma.instances.load("haberman")
    X, y = problem.points.floats(), np.where(problem.labels > 0, "yes", "no")
    pipeline = make_pipeline(step, MaxAgreementClassifier()).fit(X, y)
    assert right(pipeline, X, y).sum() == pipeline[-1].count_ == pipeline[-1].bound_ == 240


def test_a_principal_component_of_mere_noise_wins_nothing():
    rng = np.random.default_rng(0)
    raw, y = rng.integers(0, 6, (40, 2)), rng.integers(0, 2, 40)
    X = PCA().fit_transform(np.column_stack([raw, 250 * raw[:, 0]]))
    model = MaxAgreementClassifier().fit(X, y)
    assert (model.count_, model.status_) == (optimum(raw, y), "optimal") and not model.coef_[0, 2]


def test_a_sum_of_other_features_wins_nothing():
    rng = np.random.default_rng(0)
    raw, y = rng.standard_normal((14, 2)), rng.integers(0, 2, 14)
    model = MaxAgreementClassifier().fit(np.column_stack([raw, raw.sum(axis=1)]), y)
    assert (model.count_, model.status_) == (optimum(np.vectorize(Fraction)(raw), y), "optimal")


def test_fractional_and_zero_weights():
    for seed in range(12):
        X, y, rng = lattice(seed)
        sixths = np.append(1, rng.integers(0, 5, len(y) - 1))
        model = MaxAgreementClassifier(class_weight={0: 0.5, 1: 2}).fit(X, y, sixths / 6)
        twelfths = sixths * np.where(y, 4, 1)
        used = twelfths > 0
        best = Fraction(optimum(X[used], y[used], twelfths[used].tolist()), 12)
        assert model.status_ == "optimal"
        assert model.count_ == model.bound_ == pytest.approx(best)
        assert twelfths @ right(model, X, y) == 12 * best


def test_weights_with_no_pattern():
    X, y, rng = lattice(0)
    weights = rng.random(len(y))
    model = MaxAgreementClassifier().fit(X, y, weights)
    best = optimum(X, y, np.rint(weights * 1e14).astype(int).tolist()) / 1e14
    assert model.count_ == pytest.approx(best, rel=1e-9)


def test_class_weights_decide_who_is_given_up():
    X, y = np.array([[0], [0], [0], [1], [1], [1], [1], [1]]), np.array([0, 0, 1, 0, 0, 0, 0, 0])
    assert MaxAgreementClassifier().fit(X, y).predict([[0], [1]]).tolist() == [0, 0]
    for class_weight in ("balanced", {1: 2.5}):
        model = MaxAgreementClassifier(class_weight=class_weight).fit(X, y)
        assert model.predict([[0], [1]]).tolist() == [1, 0]


def test_without_an_intercept():
    for seed in range(15):
        X, y, _ = lattice(seed)
        X = X - [1.5, 2]
        model = MaxAgreementClassifier(fit_intercept=False).fit(X / 7, y)
        assert model.intercept_ == 0
        assert model.count_ == oracle.bshh(X.tolist(), (2 * y - 1).tolist())


def test_the_hyperplane_halves_the_gap():
    model = MaxAgreementClassifier().fit([[0], [1], [2], [10]], [0, 0, 0, 1])
    assert -model.intercept_[0] / model.coef_[0, 0] == pytest.approx(6)


def test_grid_search_and_one_against_the_rest():
    X, y = load_iris(return_X_y=True)
    each = OneVsRestClassifier(MaxAgreementClassifier()).fit(X, y)
    assert [model.count_ for model in each.estimators_] == [150, 125, 149]
    assert each.score(X, y) > 0.83
    X, y = make_blobs(60, centers=[[5, 5], [9, 9]], random_state=0)
    search = GridSearchCV(MaxAgreementClassifier(), {"fit_intercept": [False, True]}, cv=3)
    assert search.fit(X, y).best_params_ == {"fit_intercept": True}
    assert search.best_score_ > 0.9


def test_a_time_limit_warns_and_keeps_its_promises():
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((400, 9)), rng.integers(0, 2, 400)
    with pytest.warns(ConvergenceWarning, match="not proved optimal"):
        model = MaxAgreementClassifier(time_limit=0.1).fit(X, y)
    assert model.status_ == "stopped"
    assert right(model, X, y).sum() == model.count_ < model.bound_ <= 400


@pytest.mark.parametrize(
    ("settings", "weights", "message"),
    [
        ({"tie_tolerance": -1}, None, "tie_tolerance"),
        ({"fit_intercept": "False"}, None, "fit_intercept"),
        ({"thresholds": 0}, None, "thresholds"),
        ({"thresholds": 2, "nonnegative": [0]}, None, "one of the conditions"),
        ({"class_weight": "even"}, None, "class_weight"),
        ({"threads": "2"}, None, "threads"),
        ({"seed": 0.5}, None, "seed"),
        ({"time_limit": "1"}, None, "time limit"),
        ({"class_weight": {0: -1}}, None, "not negative"),
        ({}, [1, 1, -1, 1, 1], "not negative"),
        ({}, [1, 1], "shape"),
        ({"method": "clauses"}, None, "does not solve"),
    ],
)
def test_bad_settings_are_named(settings, weights, message):
    with pytest.raises(ma.InputError, match=message):
        MaxAgreementClassifier(**settings).fit(*TIED, weights)


def test_a_missing_extra_says_what_to_install():
    code = "import sys; sys.modules['sklearn'] = None; import maxagree; maxagree.sklearn"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "[sklearn]" in run.stderr.splitlines()[-1]


def test_a_one_hot_encoder_feeds_the_estimator_a_sparse_matrix():
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    X, y = [["a", "u"], ["b", "v"], ["a", "v"], ["b", "u"], ["c", "u"]], [1, 1, 0, 0, 1]
    model = make_pipeline(OneHotEncoder(), MaxAgreementClassifier()).fit(X, y)
    assert (model[-1].count_, model[-1].status_, model.score(X, y)) == (4, "optimal", 0.8)


@pytest.mark.parametrize("heavy", [10**12, 10**15, 2**53, 10**20])
def test_whole_weights_give_a_true_bound(heavy):
    X, y = [[0], [1], [1], [1]], [0, 1, 0, 0]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = MaxAgreementClassifier().fit(X, y, sample_weight=[float(heavy), 100, 1, 1])
    assert model.count_ <= heavy + 100 <= model.bound_
    assert (model.status_ == "optimal") == (model.count_ == model.bound_) == (not caught)
    assert model.status_ == "optimal" or heavy >= 2**53


def test_light_fractions_count_beside_a_heavy_weight():
    X, y = [[0], [1], [1], [1]], [0, 1, 0, 0]
    model = MaxAgreementClassifier().fit(X, y, sample_weight=[1e14, 10.5, 1, 1])
    assert model.count_ == model.bound_ == 1e14 + 10.5


def test_a_column_that_is_declared_as_categories_is_no_number():
    X = pd.DataFrame({"ward": pd.Categorical([1, 2, 3, 1, 2, 3]), "age": [1.5] * 6})
    y = [0, 1, 0, 0, 1, 0]
    model = MaxAgreementClassifier(nonnegative="age").fit(X, y)
    assert list(model.conditions_) == ["ward=1", "ward=2", "ward=3", "age"]
    assert (model.count_, list(model.predict(X))) == (6, y)
    assert MaxAgreementClassifier().fit(X.astype(float), y).count_ == 4
