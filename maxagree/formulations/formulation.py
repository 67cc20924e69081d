"""A model to read, change, export, solve and decode."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import to_fraction
from maxagree.files import FilePath, atomic
from maxagree.formulations import direction, libraries, model_files, own_rows, printing
from maxagree.formulations.program import Number, Program, Row, Variable

Decoder = Callable[[Mapping[str, float]], Any]
"""Turns the value of every variable into an exact solution of the problem."""


class Formulation:
    """A maximisation model with exact coefficients, tied to no solver.

    It prints as mathematics, in Jupyter too. `problem.formulate()` makes one.

    PuLP, HiGHS and the file formats hold no cones. In place of a compact model that has some,
    they get the covering model, which has the same z and no coordinates, and decodes as well.
    """

    def __init__(self, program: Program, decoder: Decoder) -> None:
        self._program, self._decoder = program, decoder
        self._covering: Callable[[bool], Formulation] | None = None
        """Makes the covering model, and is told whether that must have all conflicts."""
        self._twin: Formulation | None = None
        self._own: list[Row] = []
        self._own_blocks: dict[str, list[Variable]] = {}

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the variables, such as w1, w2, t, z1, z2."""
        return tuple(variable.name for variable in self._program.variables())

    @property
    def is_linear(self) -> bool:
        """Whether there is no cone, so that PuLP, HiGHS and the file formats take it as it is."""
        return not self._program.cones and not self._program.order

    @property
    def start(self) -> dict[str, Number]:
        """Exact values of the variables for the best solution that a short search found.

        They meet the rows that the model began with. This is empty if no search was made.
        """
        return dict(self._program.start)

    def add(self, terms: Mapping[str, Any], sense: str, bound: Any, name: str | None = None) -> str:
        """Add a linear constraint of your own: `f.add({"w1": 1, "w2": -2}, ">=", 0)`.

        Weights, `t` and a ball's centre are in the data's own units, and a column's name stands
        for its weight or coordinate. Each z is 1 exactly if its item is right. A constraint that
        the model cannot express is refused. Returns the row's name, by which `duals` knows it.
        """
        if name is not None:
            own_rows.check_name(name, {row.name for row in self._program.rows})
        name = name or f"own{len(self._program.rows) + 1}"
        self._own.append(own_rows.add_row(self._program, name, terms, sense, bound))
        self._twin = None  # It does not know this row.
        return name

    def add_variable(
        self,
        name: str,
        lower: Any = 0,
        upper: Any = None,
        *,
        integer: bool = False,
        objective: Any = 0,
    ) -> None:
        """Add a variable of your own, with this coefficient in the objective. None is no limit."""
        program = self._program
        own_rows.check_name(name, {*program.blocks, *self.variables, *program.columns})
        lower, upper = (None if end is None else to_fraction(end, name) for end in (lower, upper))
        if lower is not None and upper is not None and lower > upper:
            raise InputError(f"{name}: the lower limit is above the upper one")
        if gain := to_fraction(objective, "objective"):
            program.objective = {**program.objective, name: gain}
        program.blocks[name] = self._own_blocks[name] = [
            Variable(name, lower, upper, bool(integer))
        ]

    def relaxed(self) -> Formulation:
        """The relaxation: a copy in which no variable has to be an integer."""
        program = self._program
        blocks = {
            name: [variable._replace(integer=False) for variable in block]
            for name, block in program.blocks.items()
        }
        title = program.title + ("" if blocks == program.blocks else ", relaxed")
        copy = replace(program, title=title, blocks=blocks, rows=list(program.rows))
        copy.notes = list(program.notes)
        relaxation = Formulation(copy, self._decoder)
        relaxation._own = list(self._own)
        return relaxation

    def to_pulp(self) -> Any:
        """A new `pulp.LpProblem`. Its `variablesDict()` has the variables by name."""
        return libraries.to_pulp(self._linear("PuLP"))

    def to_cvxpy(self) -> Any:
        """A new `cvxpy.Problem`. Its `var_dict` has whole vectors: w1 is `var_dict["w"][0]`."""
        return libraries.to_cvxpy(self._program)

    def to_highs(self) -> Any:
        """A new `highspy.Highs` that holds the model, set to close the gap completely."""
        return libraries.to_highs(self._linear("HiGHS"))

    def to_scip(self) -> Any:
        """A new `pyscipopt.Model`. It needs the `scip` extra."""
        self._refuse_semidefinite("SCIP")
        return libraries.to_scip(self._program)

    def write(self, path: FilePath) -> None:
        """Write an LP or a free MPS file, as the suffix says.

        An MPS file minimises the negated objective, as not every solver reads a sense from one.
        """
        lines = model_files.writer_for(path)(self._linear(f"an {Path(path).suffix} file"))
        with atomic(path) as scratch, scratch.open("w", encoding="ascii") as file:
            file.writelines(f"{line}\n" for line in lines)

    def decode(self, solved: Any) -> Any:
        """The exact solution that a solved model stands for. Recount it with `problem.count`.

        Args:
            solved: A solved model of PuLP, cvxpy, highspy or pyscipopt, or a mapping from the
                names of variables to their values, in which a missing one is 0.
        """
        program = self._program
        values: dict[str, Any] = self.values(solved)
        if self._twin and not any(values[name] for name in program.meanings):
            return self._twin._decoder(values)  # The covering model was solved.
        if any(name in row.terms for row in self._own for name in program.direction):
            values |= direction.exact_values(program, values)
        return self._decoder(values)

    def values(self, solved: Any) -> dict[str, float]:
        """The value of each variable in a solved model, by name and in the model's own units."""
        return libraries.values_of(solved, self._program)

    def duals(self, solved: Any) -> dict[str, float]:
        """The dual value of each row, by name: how fast the optimum grows with the row's bound.

        `solved` is a model of PuLP, cvxpy or highspy without integers, such as of `relaxed()`.
        """
        if any(variable.integer for variable in self._program.variables()):
            raise InputError("a model with integers has no duals: solve its relaxed() copy")
        return libraries.duals_of(solved, self._program, self.values(solved))

    def _refuse_semidefinite(self, where: str) -> None:
        if self._program.order:
            raise InputError(f"this model is semidefinite, which {where} cannot hold: use cvxpy")

    def _linear(self, where: str) -> Program:
        self._refuse_semidefinite(where)
        if self.is_linear:
            return self._program
        refusal = f"this model has cones, which {where} cannot hold: give it to cvxpy or SCIP"
        if self._covering is None:
            raise InputError(f"{refusal}, or take the covering model, which is linear")
        twin = self._twin = self._covering(bool(self._own))
        known = {*twin.variables, *self._own_blocks}
        if lacking := {name for row in self._own for name in row.terms} - known:
            raise InputError(f"{refusal}; the linear covering model has no {min(lacking)}")
        linear = twin._program
        blocks, rows = linear.blocks | self._own_blocks, linear.rows + self._own
        return replace(linear, objective=self._program.objective, blocks=blocks, rows=rows)

    def __str__(self) -> str:
        return printing.as_text(self._program)

    def __repr__(self) -> str:
        return f"Formulation({self._program.title}: {printing.sizes(self._program)})"

    def _repr_latex_(self) -> str:
        return printing.as_latex(self._program)
