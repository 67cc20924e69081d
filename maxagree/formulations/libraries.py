"""A program in each modelling library's own objects, and the values back from a solved one."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from maxagree.errors import InputError, require
from maxagree.exact.numbers import quoted
from maxagree.formulations.program import Affine, Number, Program, Terms, floats

_SENSES = {"<=": operator.le, ">=": operator.ge, "=": operator.eq}
_Floats = Mapping[str, float]


def to_pulp(program: Program) -> Any:
    """Uses only what PuLP 3.3 and PuLP 4 have in common."""
    import pulp

    model = pulp.LpProblem("maxagree", pulp.LpMaximize)
    variables = {
        name: model.add_variable(
            name, _float(lower), _float(upper), "Integer" if integer else "Continuous"
        )
        for name, lower, upper, integer in program.variables()
    }

    def form(terms: _Floats) -> Any:
        total = pulp.lpSum([])
        for name, value in terms.items():
            total.addterm(variables[name], value)
        return total

    model.setObjective(form(floats(program.objective_with_idle_variables())))
    for row in program.rows:
        terms, bound = row.in_floats()
        left = form(terms or {next(iter(variables)): 0})
        model.addConstraint(_SENSES[row.sense](left, bound), row.name)
    return model


def to_cvxpy(program: Program) -> Any:
    import cvxpy as cp
    from scipy.sparse import csr_array

    vectors, constraints = [], []
    for name, block in program.blocks.items():
        if name == "Y":
            matrix = cp.Variable((program.order, program.order), name=name, PSD=True)
            vectors.append(matrix[np.triu_indices(program.order, 1)])
            constraints.append(cp.diag(matrix) == 1)
            continue
        shape = () if block[0].name == name else (len(block),)
        kind = {"boolean" if block[0].binary else "integer": block[0].integer}
        vectors.append(cp.Variable(shape, name=name, **kind).flatten("C"))
    x = cp.hstack(vectors)

    def forms(terms: Iterable[Terms | _Floats]) -> Any:
        values, columns, starts = _sparse(terms, program)
        return csr_array((values, columns, starts), shape=(len(starts) - 1, x.size)) @ x

    def affine(entries: list[Affine]) -> Any:
        return forms(e.terms for e in entries) + np.array([float(e.constant) for e in entries])

    lower, upper = _ranges(program)
    for compare, ends in ((operator.ge, lower), (operator.le, upper)):
        if len(bounded := np.flatnonzero(np.isfinite(ends))):
            constraints.append(compare(x[bounded], ends[bounded]))
    for sense, compare in _SENSES.items():
        if rows := [row.in_floats() for row in program.rows if row.sense == sense]:
            terms, bounds = zip(*rows, strict=True)
            constraints.append(compare(forms(terms), np.array(bounds)))
    if cones := [cone.plain() for cone in program.cones]:  # They all have the same dimension.
        entries = affine([entry for cone in cones for entry in cone.entries])
        radii = affine([cone.radius for cone in cones])
        constraints.append(cp.SOC(radii, entries.reshape((len(cones), -1), order="C"), axis=1))
    return cp.Problem(cp.Maximize(cp.sum(forms([program.objective]))), constraints)


def to_highs(program: Program) -> Any:
    import highspy

    variables, rows = list(program.variables()), program.rows
    forms = [row.in_floats() for row in rows]
    lp = highspy.HighsLp()
    lp.sense_ = highspy.ObjSense.kMaximize
    lp.num_col_, lp.num_row_ = len(variables), len(rows)
    lp.col_names_, lp.row_names_ = [v.name for v in variables], [row.name for row in rows]
    lp.col_cost_ = np.array([float(program.objective.get(v.name, 0)) for v in variables])
    lp.col_lower_, lp.col_upper_ = _ranges(program)
    sides = [(row.sense, bound) for row, (_, bound) in zip(rows, forms, strict=True)]
    lp.row_lower_ = [-math.inf if sense == "<=" else bound for sense, bound in sides]
    lp.row_upper_ = [math.inf if sense == ">=" else bound for sense, bound in sides]
    matrix = lp.a_matrix_
    matrix.format_ = highspy.MatrixFormat.kRowwise
    matrix.value_, matrix.index_, matrix.start_ = _sparse((terms for terms, _ in forms), program)
    if any(variable.integer for variable in variables):
        lp.integrality_ = [highspy.HighsVarType(int(v.integer)) for v in variables]
    model = highspy.Highs()
    model.setOptionValue("output_flag", False)
    model.setOptionValue("mip_rel_gap", 0.0)  # The default loses one count in 10,000.
    if model.passModel(lp) == highspy.HighsStatus.kError:
        raise InputError("HiGHS refuses the model: a coefficient is too large for it")
    return model


def to_scip(program: Program) -> Any:
    scip = require("pyscipopt", "scip")
    model = scip.Model("maxagree")
    model.hideOutput()
    variables = {
        name: model.addVar(name, "I" if integer else "C", _float(lower), _float(upper))
        for name, lower, upper, integer in program.variables()
    }

    def form(terms: Terms | _Floats) -> Any:
        return scip.quicksum(float(value) * variables[name] for name, value in terms.items())

    def named(name: str, entry: Affine, lower: float | None) -> Any:
        """SCIP recognises a cone best when each entry is one variable."""
        variable = model.addVar(name, lb=lower)
        model.addCons(variable == form(entry.terms) + float(entry.constant))
        return variable

    model.setObjective(form(program.objective), "maximize")
    for row in program.rows:
        terms, bound = row.in_floats()
        model.addCons(_SENSES[row.sense](form(terms), bound), name=row.name)
    for name, entries, radius, _ in (cone.plain() for cone in program.cones):
        sides = [named(f"{name}_{j}", entry, None) for j, entry in enumerate(entries, 1)]
        length = scip.sqrt(scip.quicksum(side * side for side in sides))
        model.addCons(length <= named(f"{name}_radius", radius, 0), name=name)
    return model


def values_of(solved: Any, program: Program) -> dict[str, float]:
    """The value of each of the program's variables in a solved model."""
    found = solved if isinstance(solved, Mapping) else found_values(solved, program)
    if not found:
        raise InputError("the model has no solution: it is unsolved, infeasible or stopped early")
    values = dict.fromkeys((variable.name for variable in program.variables()), 0.0)
    if not values.keys() & found.keys():
        raise InputError("the solution has none of this model's variables")
    for name in values.keys() & found.keys():
        try:
            values[name] = float(found[name])
        except (TypeError, ValueError):
            values[name] = math.nan
        if not math.isfinite(values[name]):
            raise InputError(f"{name}: {quoted(found[name])} is not a finite number")
    return values


def found_values(solved: Any, program: Program) -> dict[str, float]:
    """What a library's model holds. Empty if it has no solution, whatever numbers it shows."""
    libraries = _libraries_of(solved)
    if "pulp" in libraries and hasattr(solved, "variables"):
        found = {v.name: v.varValue for v in solved.variables() if v.varValue is not None}
        if hasattr(solved, "sol_status"):
            return found if solved.sol_status > 0 else {}
        # PuLP 4 keeps no status with the model, and leaves numbers in an infeasible one.
        return found if found and all(row.valid(1e-4) for row in solved.constraints()) else {}
    if "cvxpy" in libraries and hasattr(solved, "var_dict"):
        vectors = {name: v.value for name, v in solved.var_dict.items() if v.value is not None}
        if program.order and np.shape(vectors.get("Y", 0)) == (program.order, program.order):
            vectors["Y"] = vectors["Y"][np.triu_indices(program.order, 1)]
        return {
            variable.name: value
            for name in vectors.keys() & program.blocks.keys()
            for variable, value in zip(program.blocks[name], np.ravel(vectors[name]), strict=False)
        }
    if "highspy" in libraries and hasattr(solved, "getInfo"):
        if solved.getInfo().primal_solution_status != 2:  # kSolutionStatusFeasible
            return {}
        return dict(zip(solved.getLp().col_names_, solved.getSolution().col_value, strict=True))
    if "pyscipopt" in libraries and hasattr(solved, "getNSols"):
        best = solved.getBestSol() if solved.getNSols() else None
        return {} if best is None else {v.name: best[v] for v in solved.getVars()}
    raise InputError(f"decode takes a solved model or a mapping of values, not {quoted(solved)}")


def duals_of(solved: Any, program: Program, values: Mapping[str, float]) -> dict[str, float]:
    """The dual value of each row in a solved model, as the growth of a maximum with the bound."""
    libraries, found = _libraries_of(solved), {}
    if "highspy" in libraries and solved.getSolution().dual_valid:
        sign = 1 if solved.getLp().sense_.name == "kMaximize" else -1  # An MPS file minimises.
        duals = sign * np.array(solved.getSolution().row_dual)
        found = dict(zip(solved.getLp().row_names_, duals.tolist(), strict=True))
    elif "pulp" in libraries:
        rows = solved.constraints
        found = {row.name: row.pi for row in (rows() if callable(rows) else rows.values())}
    elif "cvxpy" in libraries:
        found = _cvxpy_duals(solved, program)
    if any(found.get(row.name) is None for row in program.rows):
        raise InputError("this model holds no duals: solve it with HiGHS, PuLP or cvxpy")
    named = {row.name: float(found[row.name]) for row in program.rows}
    if "pulp" in libraries:  # Some of its solvers minimise the negated objective, and some do not.
        negated = {name: -dual for name, dual in named.items()}
        named = min(named, negated, key=lambda each: _dual_violation(each, program, values))
    return {name: dual + 0.0 for name, dual in named.items()}  # Adding turns -0.0 into 0.0.


def _cvxpy_duals(solved: Any, program: Program) -> dict[str, float]:
    """`to_cvxpy` makes one constraint of the rows of each sense, after the variables' limits."""
    skipped = bool(program.order) + sum(np.isfinite(ends).any() for ends in _ranges(program))
    constraints = iter(solved.constraints[skipped:])
    found: dict[str, float] = {}
    for sense in _SENSES:
        if names := [row.name for row in program.rows if row.sense == sense]:
            duals = next(constraints).dual_value
            if duals is not None and np.size(duals) == len(names):
                found |= dict(
                    zip(names, np.ravel(duals) * (-1 if sense == ">=" else 1), strict=True)
                )
    return found


def _dual_violation(
    duals: Mapping[str, float], program: Program, values: Mapping[str, float]
) -> float:
    """By how much these multipliers and values miss the conditions for a maximum."""
    gains, total = dict.fromkeys(values, 0.0) | floats(program.objective), 0.0
    for row in program.rows:
        total += max(0, {"<=": -1, ">=": 1, "=": 0}[row.sense] * duals[row.name])
        for name, value in row.in_floats()[0].items():
            gains[name] -= value * duals[row.name]
    for name, lower, upper, _ in program.variables():
        end = upper if gains[name] > 0 else lower
        if end is None or not math.isclose(values[name], end, abs_tol=1e-9):
            total += abs(gains[name])
    return total


def _libraries_of(solved: Any) -> set[str]:
    return {kind.__module__.partition(".")[0] for kind in type(solved).__mro__}


def _sparse(forms: Iterable[Any], program: Program) -> tuple[list[float], list[int], list[int]]:
    """Compressed rows: the values, their columns, and where each row starts."""
    column = {variable.name: j for j, variable in enumerate(program.variables())}
    values: list[float] = []
    columns: list[int] = []
    starts = [0]
    for terms in forms:
        values += map(float, terms.values())
        columns += map(column.__getitem__, terms)
        starts.append(len(values))
    return values, columns, starts


def _ranges(program: Program) -> tuple[np.ndarray, np.ndarray]:
    variables = list(program.variables())
    lower = [-math.inf if v.lower is None else float(v.lower) for v in variables]
    upper = [math.inf if v.upper is None else float(v.upper) for v in variables]
    return np.array(lower), np.array(upper)


def _float(value: Number | None) -> float | None:
    return None if value is None else float(value)
