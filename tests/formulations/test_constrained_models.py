"""Every constraint in both families of models, against the constrained brute force."""

import highspy
import pulp
import pytest
from constrained import GEOMETRIC, HALFSPACES, KINDS, assert_proved, draw

import maxagree as ma
from maxagree.constraints import IntegerWeights, Linear, MaxErrors, MaxFeatures, Required, Signs

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
SEEDS = 4
TABLE = ma.BSH([[0, 0], [1, 3000], [2, 1000], [3, 2000]], [1, 1, -1, -1], columns=["a", "b"])


def by_highs(formulation, folder=None):
    model = formulation.to_highs()
    if folder is not None:
        formulation.write(path := folder / "model.lp")
        assert model.readModel(str(path)) == highspy.HighsStatus.kOk
    model.run()
    infeasible = model.getModelStatus() == highspy.HighsModelStatus.kInfeasible
    return model, None if infeasible else round(model.getObjectiveValue())


def by_pulp(formulation, folder):
    model = formulation.to_pulp()
    model.solve(pulp.HiGHS(msg=False))
    return model, None if by_highs(formulation)[1] is None else round(pulp.value(model.objective))


def by_cvxpy(formulation, folder):
    pytest.importorskip("cvxpy")
    model = formulation.to_cvxpy()
    model.solve(solver="HIGHS")
    return model, None if model.status == "infeasible" else round(model.value)


def by_scip(formulation, folder=None):
    pytest.importorskip("pyscipopt")
    model = formulation.to_scip()
    model.optimize()
    return model, None if model.getStatus() == "infeasible" else round(model.getObjVal())


def check(problem, margin, optimum, formulation, route, folder=None):
    model, value = route(formulation, folder)
    assert value == optimum, problem.constraints
    # At a tie with the margin, the best solution can be irrational.
    if optimum is not None and (not margin or ma.solve(problem, "brute", margin).count == optimum):
        solution = formulation.decode(model)
        assert problem.feasible(solution, margin) and problem.count(solution, margin) == optimum


@pytest.mark.parametrize("kind", KINDS)
def test_brute_force(kind):
    for seed in range(2 * SEEDS):
        problem, margin, optimum = draw(kind, seed, with_margin=seed % 4 > 1)
        assert_proved(ma.solve(problem, "brute", margin), optimum)


@pytest.mark.parametrize("kind", [*HALFSPACES, "max2sat", "maxcut"])
def test_the_compact_model(kind, tmp_path):
    for seed in range(SEEDS):
        problem, _, optimum = draw(kind, seed)
        route = (by_highs, by_pulp, by_cvxpy, by_scip)[seed % 4]
        check(problem, 0, optimum, problem.formulate(), route, tmp_path)


def test_the_compact_model_of_a_lifted_problem():
    for seed in range(SEEDS):
        problem, _, optimum = draw("bsh", seed, always=[(MaxFeatures, IntegerWeights)[seed % 2]])
        lifted = ma.chain(ma.BSH, ma.DHem).apply(problem).target
        check(lifted, 0, optimum, lifted.formulate(), by_highs)


@pytest.mark.parametrize("kind", ["bsh", "dhem", "dob"])
def test_the_conic_model(kind):
    for seed in range(SEEDS // 2):
        kinds = (Required, MaxErrors, Signs, Linear, MaxFeatures)
        problem, margin, optimum = draw(kind, seed, kinds, with_margin=True, rows=5)
        check(problem, margin, optimum, problem.formulate(margin), by_scip)


@pytest.mark.parametrize("kind", GEOMETRIC)
def test_the_covering_model(kind):
    for seed in range(SEEDS):
        problem, margin, optimum = draw(kind, seed, with_margin=seed % 4 > 1, rows=6)
        check(problem, margin, optimum, problem.formulate(margin, model="covering"), by_highs)


@pytest.mark.parametrize(("kind", "seed"), [("bsh", 0), ("bsh", 3), ("maxcut", 0)])
def test_milp(kind, seed):
    always = [IntegerWeights] * (kind == "bsh")
    problem, margin, optimum = draw(kind, seed, with_margin=seed > 1, always=always)
    result = ma.solve(problem, "milp", margin, solver="HiGHS")
    assert result.count == result.solver_bound == optimum


@pytest.mark.parametrize("solver", [None, "pulp:HiGHS", "cvxpy:HIGHS"])
def test_a_solver_cannot_prove_infeasibility(solver):
    result = ma.solve(TABLE.subject_to(Required([0, 2]), MaxFeatures(0)), "milp", solver=solver)
    assert (result.status, result.solution, result.bound) == ("solver-infeasible", None, 4)
    assert "finds its model infeasible" in result.notes[0]


@pytest.mark.parametrize("scale", ["1e-9", "1/3", "1e12"])
def test_integer_weights_stay_whole_whatever_the_units(scale):
    rows = [[x * ma.Halfspace([scale]).w[0] for x in row] for row in [(0, 3), (2, 2), (1, 2)]]
    problem = ma.BSH(rows, [1, 1, -1]).subject_to(IntegerWeights(2))
    check(problem, 0, 3, problem.formulate(), by_highs)


def test_add_takes_the_names_of_columns_in_their_own_units():
    formulation = TABLE.formulate()
    formulation.add({"a": 1, "b": 1000}, "=", 0)
    a, b = formulation.decode(by_highs(formulation)[0]).w
    assert a < 0 and a == pytest.approx(-1000 * b)
    ball = ma.DOB([[5000], [5001], [5009]], columns=["x"]).formulate()
    ball.add({"x": 1}, ">=", 5005)
    assert ball.decode(by_scip(ball)[0]).center[0] > 5008


def test_the_separability_lp_obeys_signs():
    assert by_highs(TABLE.subject_to(Signs(["a"])).formulate(model="separability"))[1] is None
    problem = TABLE.subject_to(Linear({"a": 1, "b": 7000}, "=="))
    formulation = problem.formulate(model="separability")
    solution = formulation.decode(by_highs(formulation)[0])
    assert problem.feasible(solution) and problem.count(solution) == 4


def test_what_a_model_cannot_say_is_refused_by_name():
    with pytest.raises(ma.InputError, match="separability model does not take MaxFeatures"):
        TABLE.subject_to(MaxFeatures(1)).formulate(model="separability")
    with pytest.raises(ma.InputError, match="IntegerWeights at a margin"):
        TABLE.subject_to(IntegerWeights(1)).formulate(0.1)


def test_decoding_warns_of_a_broken_constraint():
    formulation = TABLE.subject_to(Required([0])).formulate()
    with pytest.warns(UserWarning, match="it breaks Required"):
        formulation.decode({"t": 1})
