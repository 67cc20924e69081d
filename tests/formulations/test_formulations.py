"""Every route from a formulation to a solver and back, against the oracle."""

import warnings
from fractions import Fraction

import highspy
import pulp
import pytest
import scipy.sparse
from small_problems import GEOMETRIC, KINDS, draw

import maxagree as ma

LINEAR = ("bsh", "bshh", "bshem", "dhem", "max2sat", "maxcut")
XOR = ma.BSH([[0, 0], [1, 1], [0, 1], [1, 0]], [1, 1, -1, -1])
FALLING = ma.BSH([0, 1, 2, 3, 4], [1, 1, -1, -1, -1])


def by_pulp(formulation, folder=None):
    model = formulation.to_pulp()
    model.solve(pulp.HiGHS(msg=False))
    return model, pulp.value(model.objective)


def by_cvxpy(formulation, folder=None):
    pytest.importorskip("cvxpy")
    if not formulation.is_linear:
        pytest.importorskip("pyscipopt")
    model = formulation.to_cvxpy()
    return model, model.solve(solver="HIGHS" if formulation.is_linear else "SCIP")


def by_highs(formulation, folder=None):
    model = formulation.to_highs()
    model.run()
    return model, model.getObjectiveValue()


def by_scip(formulation, folder=None):
    pytest.importorskip("pyscipopt")
    model = formulation.to_scip()
    model.optimize()
    return model, model.getObjVal()


def by_file(formulation, path):
    formulation.write(path)
    model = highspy.Highs()
    model.silent()
    assert model.readModel(str(path)) == highspy.HighsStatus.kOk
    model.run()
    return model, model.getObjectiveValue()


def by_lp(formulation, folder):
    return by_file(formulation, folder / "model.lp")


def by_mps(formulation, folder):
    model, value = by_file(formulation, folder / "model.mps")
    return model, -value


ROUTES = [by_pulp, by_cvxpy, by_highs, by_scip, by_lp, by_mps]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("kind", LINEAR)
def test_the_compact_model_gives_the_optimum(kind, route, tmp_path):
    for seed in range(3):
        problem, _, optimum = draw(kind, seed)
        formulation = problem.formulate()
        model, value = route(formulation, tmp_path)
        assert round(value) == problem.count(formulation.decode(model)) == optimum, seed


@pytest.mark.parametrize("route", [by_cvxpy, by_scip])
@pytest.mark.parametrize("kind", GEOMETRIC)
def test_the_conic_model_gives_the_optimum(kind, route):
    for seed in range(3):
        problem, margin, optimum = draw(kind, seed, with_margin=seed > 0)
        formulation = problem.formulate(margin)
        model, value = route(formulation)
        assert round(value) == optimum, seed
        rational = ma.solve(problem, "brute", margin).count
        assert problem.count(formulation.decode(model), margin) == optimum or rational < optimum


@pytest.mark.parametrize("kind", GEOMETRIC)
def test_the_covering_model_over_all_conflicts_is_exact(kind, tmp_path):
    for seed in range(12):
        problem, margin, optimum = draw(kind, seed, with_margin=seed % 4 > 1)
        formulation = problem.formulate(margin, model="covering")
        model, value = ROUTES[seed % len(ROUTES)](formulation, tmp_path)
        assert round(value) == optimum, seed
        if not margin:
            assert problem.count(formulation.decode(model)) == optimum, seed
        assert by_highs(formulation.relaxed())[1] >= optimum - 1e-6


@pytest.mark.parametrize("route", [by_pulp, by_highs, by_lp, by_mps])
@pytest.mark.parametrize("kind", GEOMETRIC)
def test_a_conic_model_takes_the_linear_route_where_cones_cannot_go(kind, route, tmp_path):
    for seed in range(4):
        problem, margin, optimum = draw(kind, seed, with_margin=seed > 0)
        model, value = route(problem.formulate(margin), tmp_path)
        assert round(value) == optimum, seed
        count = problem.count(problem.formulate(margin).decode(model), margin)
        assert count == optimum or ma.solve(problem, "brute", margin).count < optimum


@pytest.mark.filterwarnings("ignore:the model kept")
def test_a_ball_with_too_many_conflicts_to_list_reaches_pulp_too():
    places = [i * i % 997 for i in range(260)]
    optimum = max(sum(start <= x < start + 900 for x in places) for start in places)
    problem = ma.DOB([[x] for x in places], radius=450)
    formulation = problem.formulate()
    model, value = by_pulp(formulation)
    assert round(value) == problem.count(formulation.decode(model)) == optimum
    formulation.add({"z3": 1}, "=", 1)
    with pytest.raises(ma.InputError, match="too many conflicts"):
        formulation.to_pulp()


def test_the_linear_route_keeps_the_users_rows_or_refuses():
    problem = ma.DOB([[500], [501], [505]])
    formulation = problem.formulate()
    formulation.add({"z3": 1}, "=", 1)
    solution = formulation.decode(by_pulp(formulation)[0])
    assert problem.satisfied(solution).tolist() == [False, False, True]
    formulation.add({"c1": 1}, ">=", 0)
    with pytest.raises(ma.InputError, match="has no c1"):
        formulation.to_pulp()


def test_the_covering_relaxation_is_stronger_than_the_compact_one(tmp_path):
    assert by_lp(XOR.formulate(model="covering").relaxed(), tmp_path)[1] == pytest.approx(3)
    assert by_mps(XOR.formulate().relaxed(), tmp_path)[1] > 3.999


def test_decoding_warns_of_a_conflict_that_the_model_lacked():
    formulation = XOR.formulate(conflicts=[])
    with pytest.warns(UserWarning, match=r"rows \[0, 1, 2, 3\], which conflict"):
        assert XOR.count(formulation.decode(by_highs(formulation)[0])) == 3


@pytest.mark.parametrize("route", ROUTES)
def test_an_added_constraint_is_solved_and_survives_decoding(route, tmp_path):
    formulation = FALLING.formulate()
    formulation.add({"w1": 1}, ">=", 0)
    solution = formulation.decode(route(formulation, tmp_path)[0])
    assert solution.w[0] >= 0 and FALLING.count(solution) == 3


def test_a_constraint_can_be_added_in_pulp():
    formulation = FALLING.formulate()
    model = formulation.to_pulp()
    model += model.variablesDict()["w1"] >= 0
    model.solve(pulp.HiGHS(msg=False))
    solution = formulation.decode(model)
    assert solution.w[0] >= 0 and FALLING.count(solution) == 3


def test_a_constraint_can_be_added_in_cvxpy():
    cp = pytest.importorskip("cvxpy")
    formulation = FALLING.formulate()
    model = formulation.to_cvxpy()
    model = cp.Problem(model.objective, [*model.constraints, model.var_dict["w"][0] >= 0])
    model.solve(solver="HIGHS")
    solution = formulation.decode(model)
    assert solution.w[0] >= 0 and FALLING.count(solution) == 3


@pytest.mark.parametrize("route", ROUTES[:3] + ROUTES[4:])
def test_the_separability_lp(route, tmp_path):
    formulation = FALLING.formulate(model="separability")
    assert FALLING.count(formulation.decode(route(formulation, tmp_path)[0])) == 5
    formulation = XOR.formulate(model="separability")
    with pytest.raises(ma.InputError, match="no solution"):
        formulation.decode(route(formulation, tmp_path)[0])


def test_an_unsolved_model_is_not_decoded():
    formulation = XOR.formulate()
    for model in (formulation.to_pulp(), formulation.to_highs(), {}):
        with pytest.raises(ma.InputError, match="no solution"):
            formulation.decode(model)


@pytest.mark.parametrize(
    ("problem", "best"),
    [
        (ma.DHem([[3, 0], [0, 5], [1, 1]]), 0.5**0.5),
        (ma.BSH([0.75, -0.75], [1, -1]), 0.6),
        (ma.DOB([[0, 0], [6, 8], [3, 3]], radius=20), 0.75),
    ],
)
def test_the_maximum_margin_program(problem, best):
    pytest.importorskip("cvxpy")
    formulation = problem.formulate(model="max-margin")
    model = formulation.to_cvxpy()
    assert model.solve() == pytest.approx(best, abs=1e-6)
    assert problem.count(formulation.decode(model), margin=best - 1e-4) == problem.size


@pytest.mark.parametrize("scale", [Fraction(1, 10**400), Fraction(1, 10**9), 10**12, 10**400])
@pytest.mark.parametrize("offset", [0, 10**9])
def test_units_and_offsets_of_the_data_do_not_matter(scale, offset, tmp_path):
    rows = [[(x + offset) * scale, y] for x, y in [(0, 0), (1, 1), (0, 1), (1, 0), (3, 3)]]
    problem = ma.BSH(rows, [1, 1, -1, -1, 1])
    formulation = problem.formulate()
    assert problem.count(formulation.decode(by_lp(formulation, tmp_path)[0])) == 4
    balls = ma.DOB([(x + offset) * scale for x in (0, 1, 2, 3, 9)], radius=2 * scale)
    formulation = balls.formulate()
    assert balls.count(formulation.decode(by_scip(formulation)[0])) == 4


@pytest.mark.parametrize("route", [by_lp, by_mps])
def test_column_names_stay_comments(route, tmp_path):
    names = ["a\nEnd\r\nENDATA", "\\end{array}$$ <b>é *\\ " + "x" * 999]
    problem = ma.BSH(XOR.points, XOR.labels, columns=names)
    formulation = problem.formulate()
    assert route(formulation, tmp_path)[1] == pytest.approx(3)
    assert max(map(len, next(tmp_path.iterdir()).read_text().splitlines())) < 255
    assert "<b>" not in formulation._repr_latex_()
    assert "\nEnd" not in str(formulation)


def test_it_prints_as_mathematics():
    formulation = XOR.formulate()
    assert "w1 + w2 - t >= 0.00003 - 3.00003 (1 - z2)" in str(formulation)
    assert r"w_{1} + w_{2} - t \ge 0.00003 - 3.00003 (1 - z_{2})" in formulation._repr_latex_()
    assert "|(c1 - 1, c2 - 1/3)| <= 0.5" in str(ma.DOB([[1, "1/3"]]).formulate(0.5))


def test_a_long_model_prints_short_but_shows_the_users_rows():
    formulation = ma.DHem([[i, 1] for i in range(500)]).formulate()
    formulation.add({"w1": 1, "w2": "-1/3"}, "=", 0)
    assert len(str(formulation).splitlines()) < 50
    assert "w1 - 1/3 w2 = 0" in str(formulation)


@pytest.mark.parametrize("kind", KINDS)
def test_a_relaxed_model_decodes_to_some_solution(kind):
    problem, _, optimum = draw(kind, 1)
    formulation = problem.formulate().relaxed()
    model, value = by_scip(formulation)
    with warnings.catch_warnings(action="error"):
        assert problem.count(formulation.decode(model)) <= optimum <= value + 1e-4


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: XOR.formulate(model="max-margin").to_pulp(), "has cones"),
        (lambda: XOR.formulate(0.1).relaxed().to_pulp(), "has cones"),
        (lambda: XOR.formulate(model="big"), "is unknown"),
        (lambda: XOR.formulate(0.1, model="separability"), "takes no margin"),
        (lambda: XOR.formulate(conflicts=[(0, 4)]), r"conflicts\[0\]"),
        (lambda: XOR.formulate(conflicts=ma.solve(XOR, "brute")), "gives no conflicts"),
        (lambda: XOR.formulate(epsilon=0), "not between"),
        (lambda: XOR.formulate().add({"w3": 1}, ">=", 0), "no variable 'w3'"),
        (lambda: XOR.formulate().add({"w1": 1}, ">", 0), "the sense"),
        (lambda: XOR.formulate().write("model.txt"), "must end in"),
        (lambda: XOR.formulate().decode("model"), "takes a solved model"),
        (lambda: ma.MaxE2Sat(1, [(1,)]).formulate(0.1), "no margin"),
        (lambda: ma.MaxE2Sat(1, [(1,)]).formulate(model="covering"), "no covering model"),
        (lambda: ma.DHem([[i, 1] for i in range(300)]).formulate(model="covering"), "too many"),
    ],
)
def test_mistakes_are_refused(mistake, message):
    with pytest.raises(ma.InputError, match=message):
        mistake()


def test_a_model_and_a_summary_leave_out_the_idle_variables_of_a_huge_header():
    formula = ma.MaxE2Sat(10**6, [(1, 1), (-1, 999_999), (-5, -5)])
    formulation = formula.formulate()
    assert formulation.variables[:4] == ("x1", "x5", "x999999", "z1")
    solution = formulation.decode(by_highs(formulation)[0])
    assert formula.count(solution) == 3
    assert formula.solution_text(solution).startswith("1 -5 999999 (the other")


@pytest.mark.parametrize("kind", ["free", "constrained", "ball"])
def test_columns_that_are_all_zero_stay_out_of_a_very_wide_model(kind):
    places = [0, 1, 2, 3], [4, 19_999, 4, 19_999]
    X = scipy.sparse.coo_array(([1, 1, -1, -1], places), shape=(4, 20_000))
    problem = ma.DOB(X, 0.8) if kind == "ball" else ma.BSH(X, [1, 1, -1, -1])
    if kind == "constrained":
        problem = problem.subject_to(ma.constraints.MaxFeatures(1), ma.constraints.Signs(["x9"]))
    formulation, letter = problem.formulate(), "c" if kind == "ball" else "w"
    assert {f"{letter}5", f"{letter}20000"} < set(formulation.variables)
    assert len(formulation.variables) < 20
    solution = formulation.decode(by_pulp(formulation)[0])
    assert problem.feasible(solution)
    assert problem.count(solution) == {"free": 4, "constrained": 3, "ball": 2}[kind]


def test_a_qubo_is_printed_without_the_variables_that_only_its_header_has(tmp_path):
    (tmp_path / "q.txt").write_text("50000 2\n1 1 -1\n1 5 2\n")
    text = str(ma.solve(ma.read(tmp_path / "q.txt", problem="qubo")))
    assert "x1 = 1, x5 = 0 (the other variables occur nowhere)" in text
