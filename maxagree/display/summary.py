"""A result in a few lines, in the units of its field and the input's own names."""

from __future__ import annotations

import math

from maxagree.display.canvas import label
from maxagree.display.document import Badge, Document, Facts
from maxagree.display.scorecard import scorecard
from maxagree.display.wording import (
    Numbers,
    clash_text,
    constraints_text,
    listed,
    number_text,
    printable,
)
from maxagree.problems import QUBO, Decision, LabelledProblem, Result

_Facts = list[tuple[str, str]]


def summary(result: Result, numbers: Numbers = None) -> str:
    """What `print(result)` shows. `numbers` are the rows' own, if they are not 1, 2, 3, ..."""
    return _document(result, _facts(result, numbers)).text()


def result_document(result: Result) -> Document:
    """The same for a notebook, where a solution of thousands of values is cut short."""
    return _document(result, [(key, label(text, 600)) for key, text in _facts(result, None)])


def _document(result: Result, facts: _Facts) -> Document:
    status = Badge(result.status, "good" if result.status == "optimal" else "open")
    return Document(repr(result.problem), [Facts([("status", status), *facts]), *scorecard(result)])


def _facts(result: Result, numbers: Numbers) -> _Facts:
    problem, facts = result.problem, []
    name, number = problem._provenance.label, problem._provenance.label_number
    if name is not None:
        facts.append(
            ("label", f"column {number}" + ("" if name == f"x{number}" else f", {name!r}"))
        )
    if problem.constraints:
        facts.append(("subject to", constraints_text(problem, numbers)))
    if "clash" in result.details:
        facts.append(("clash", clash_text(result, numbers)))
    if isinstance(problem, Decision):
        facts += _answer(result)
    elif result.solution is not None:
        facts += [_objective(result), _bound(result), *_solution(result, numbers)]
    elif result.bound is not None:
        facts += [_bound(result), ("solution", "none that is feasible was found")]
    route = f" ({' -> '.join(result.route)})" if len(result.route) > 1 else ""
    facts.append(("method", f"{result.method}{route}, {result.seconds:.3f} s"))
    return facts + [("note", note) for note in result.notes]


def _answer(result: Result) -> _Facts:
    if result.solution is not None:
        return [("answer", "yes"), *_solution(result, None)]
    answers = {"infeasible": "no", "solver-infeasible": "no, by a float solver"}
    return [("answer", answers.get(result.status, "unknown"))]


def _objective(result: Result) -> tuple[str, str]:
    problem, name = result.problem, result.problem.objective_name
    if name != "count" or not problem.counted_items:
        text = f"{number_text(result.objective)}, to be {result.sense}imised"
        return "value" if name == "count" else name, text
    right = f"right with margin {result.margin}" if result.margin else "right"
    share = f"({float(result.profit):.1%})"
    if problem.size == len(problem):
        return name, f"{_items_right(result)} {right} {share}"
    return (
        name,
        f"{result.count} of {problem.size} in weight {right} {share}; {_items_right(result)}",
    )


def _items_right(result: Result) -> str:
    items = len(result.problem)
    return f"{items - len(result.wrong)} of {items} {result.problem.items}"


def _bound(result: Result) -> tuple[str, str]:
    if result.bound in (math.inf, -math.inf):
        return "bound", "none known"
    text = f"{number_text(result.objective_bound)}, proved"
    if result.settings.get("tie_tolerance"):
        text += " for the points as moved within the tie tolerance"
    if result.solver_bound is not None:
        claimed = number_text(result.problem.objective_at(result.solver_bound))
        text += f"; the solver's bound on its own model is {claimed}"
    return "bound", text


def _solution(result: Result, numbers: Numbers) -> _Facts:
    problem = result.problem
    facts = [("solution", printable(problem.solution_text(result.solution)))]
    if not problem.counted_items:
        return facts
    if isinstance(problem, QUBO):  # Its terms are not right or wrong in any sense that users know.
        return [*facts, ("size", f"{len(problem)} terms in {problem.n} variables")]
    if problem.objective_name != "count":
        facts.append(("right", _items_right(result)))
    wrong = listed([str(i + 1 if numbers is None else numbers[i]) for i in result.wrong])
    facts.append(("wrong", f"rows {wrong} (the first row is 1)" if wrong else "none"))
    return facts + _classes(result, problem) if isinstance(problem, LabelledProblem) else facts


def _classes(result: Result, problem: LabelledProblem) -> _Facts:
    """Each class's errors, and the count to beat: a high share alone may say very little."""
    negative = "the rest" if problem.negative is None else f"class {printable(problem.negative)}"
    names = {1: f"class {printable(problem.positive)}", -1: negative}
    wrong, errors, weights = problem.labels[result.wrong], [], {}
    for side, name in names.items():
        rows = problem.labels == side
        errors.append(f"{(wrong == side).sum()} of {rows.sum()} in {name}")
        weights[name] = int(problem.weights[rows].sum())
    larger = max(weights, key=weights.__getitem__)
    share = weights[larger] / problem.size
    constant = f"{weights[larger]} right ({share:.1%}), by always answering {larger}"
    return [("errors", "; ".join(errors)), ("constant", constant)]
