"""Tasks for the reader of a page. The script measures each attempt, and says when one succeeds."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from maxagree.display import prose
from maxagree.display.boolean import clause_text
from maxagree.display.markup import Html, tag
from maxagree.display.problems import solution_text, tally
from maxagree.display.promises import solution_noun
from maxagree.lessons.model import entries, keeps_methods
from maxagree.lessons.page import when_live
from maxagree.lessons.pictures import is_planar
from maxagree.lessons.working import Working
from maxagree.problems import Assignment, Ball, Halfspace, MaxE2Sat
from maxagree.reductions import CapToBall, ClauseGadget, Step


class Challenge(NamedTuple):
    task: str
    answer: Html
    measure: str
    """The script's name for the number that must reach the goal."""
    goal: int
    start: Any
    """A solution that misses the goal, as the script holds it."""
    progress: str
    """What is said on the way. The measure takes the place of `{}`."""
    praise: str
    unmet: str = ""
    """What is said while the attempt does not meet the task's conditions."""
    clause: int | None = None
    step: int = 0
    stage: int = 0
    """The stage whose solution `start` is."""
    sense: int = 1


def challenge_list(found: Iterable[Challenge]) -> Html:
    elements = []
    for one in found:
        data = one._asdict() | {"goal": str(one.goal)}  # JavaScript would round a long integer.
        del data["task"], data["answer"]
        answer = tag("details", tag("summary", "Answer"), one.answer)
        elements.append(tag("li", tag("p", one.task), answer, data_challenge=json.dumps(data)))
    heading = tag("h3", "Challenges")
    return when_live(heading, tag("ol", *elements, class_="challenges")) if elements else Html()


def challenges(working: Working, k: int, model: dict[str, Any]) -> list[Challenge]:
    """Those of step k, which must be one that moves. A wrong reduction has none."""
    if working.refutations:
        return []
    step, found = working.reduced.steps[k], list[Challenge]()
    if keeps_methods(step.reduction, ClauseGadget, "gadget"):
        found += _on_the_nine_points(step.source)  # type: ignore[arg-type]
    elif is_planar(step) and type(step.source) is MaxE2Sat:
        found += _on_a_gadget(step)
    if keeps_methods(step.reduction, CapToBall) and not step.margin:
        found += _on_a_ball(working, k)
    is_tabled = any(one and one["map"] == "table" for one in model["steps"])
    if k == len(working.reduced.steps) - 1 and not step.margin and not is_tabled:
        found += _reaching_the_count(working)
    found = [x._replace(step=k, stage=k + 1, start=entries(step.target, x.start)) for x in found]
    if k == 0 and model["stages"][0]["kind"] == "listed":
        found += _among_the_listed(working, model["stages"][0])
    return found


def _among_the_listed(working: Working, stage: dict[str, Any]) -> Iterator[Challenge]:
    best, sense = working.forward[0], stage["sense"]
    if not best.is_feasible:
        return
    rows = zip(stage["solutions"], stage["feasible"], stage["values"], strict=True)
    misses = (row for row, ok, value in rows if not ok or sense * (int(value) - best.count) < 0)
    if (start := next(misses, None)) is not None:
        yield Challenge(
            f"Find a solution that {best.outcome}, and watch its image.",
            tag("p", f"One that does it: {best.solution_words}."),
            "count",
            best.count,
            start,
            f"The {stage['noun']} is {{}}.",
            "You have it. Look at what it has become.",
            f"This one is not {'accepted' if stage['isDecision'] else 'feasible'}.",
            sense=sense,
        )


def _on_a_gadget(step: Step) -> Iterator[Challenge]:
    """Reach the scores that the way forward gives to the first clause, when true and when false."""
    formula: Any = step.source
    literals, clause = formula.clauses[0].tolist(), clause_text(formula.clauses[0])
    rows = [i for i in range(len(step.target)) if step.origin(i) == 0]
    true = [-1 if -v in literals else 1 for v in range(1, formula.n + 1)]
    for truth, w in (("true", true), ("false", [-weight for weight in true])):
        answer = step.push_forward(Assignment(weight > 0 for weight in w))
        starts = [Halfspace(w, Fraction(t, 2)) for t in range(-13, 14, 2)]
        goal, *scores = (int(step.target.satisfied(x)[rows].sum()) for x in (answer, *starts))
        if min(scores) < goal and literals[0] != -literals[1]:
            yield Challenge(
                f"Keep {clause} {truth}, and get the most of its {len(rows)} points right.",
                tag("p", f"The most is {goal}, as for {solution_text(step.target, answer)}."),
                f"{truth}Clause",
                goal,
                starts[scores.index(min(scores))],
                "The score is {}. More is possible.",
                f"You have {goal}. While the clause is {truth}, no hyperplane scores more.",
                f"Turn the arrow until the clause is {truth} again.",
                0,
            )


def _on_the_nine_points(formula: MaxE2Sat) -> Iterator[Challenge]:
    proper = (k for k, (a, b) in enumerate(formula.clauses.tolist()) if abs(a) != abs(b))
    if (k := next(proper, None)) is None:
        return
    literals, clause = formula.clauses[k].tolist(), clause_text(formula.clauses[k])
    true = [-1 if -v in literals else 1 for v in range(1, formula.n + 1)]
    false = [-weight for weight in true]
    unmet = "The clause is true now. Turn the arrow until it is false."
    yield Challenge(
        f"Make {clause} true, and get 7 of its 9 points right.",
        prose.typeset(
            "Give both weights the size 1, with the signs that make the literals true, and take "
            "$t = -1$. The line then passes between an inner and an outer guard on both axes."
        ),
        "trueClause",
        7,
        Halfspace(true, 1),
        "The score is {}.",
        "That is the most: on each axis, one guard is always wrong.",
        "The clause is false now. Turn the arrow until it is true.",
        k,
    )
    yield Challenge(
        f"Cheat: keep {clause} false, and still get its clause point right. Watch the guards.",
        prose.typeset(
            "Slide the line past the clause point. On the way it passes an outer guard, which "
            "turns wrong."
        ),
        "falseClausePoint",
        1,
        Halfspace(false, -1),
        "The clause point is still wrong.",
        "You have the clause point, but on one axis both outer guards are now wrong.",
        unmet,
        k,
    )
    yield Challenge(
        f"Try to score 7 while {clause} is false. How high can you get?",
        prose.typeset("The most is 6. Part 3 of the proof below shows why."),
        "falseClause",
        6,
        Halfspace(false, 1),
        "The score is {}.",
        "You have reached 6. Try as you like, 7 is impossible: part 3 of the proof shows why.",
        unmet,
        k,
    )


def _on_a_ball(working: Working, k: int) -> Iterator[Challenge]:
    before, after = working.forward[k : k + 2]
    if before.count and working.reduced.steps[k].source.count(before.solution) == after.count:
        yield Challenge(
            "Find a ball that holds fewer points than the hemisphere that comes back from it.",
            prose.typeset(
                "Move the centre straight away from the origin. The cap shrinks and loses points, "
                "but the direction $w = z$ stays the same."
            ),
            "gain",
            1,
            after.solution,
            "Both hold the same number.",
            "The way back has gained. It can never lose.",
        )


def _reaching_the_count(working: Working) -> Iterator[Challenge]:
    last = working.forward[-1]
    problem, noun = last.problem, solution_noun(type(last.problem))
    start = min(poor_solutions(last.solution), key=problem.count)
    if problem.count(start) < last.count:
        optimal = working.far_end is not None and working.far_end.count == last.count
        yield Challenge(
            f"Start from a poor {noun}, and get {tally(problem, last.count, last.margin)}.",
            tag("p", f"One that does it: {solution_text(problem, last.solution)}."),
            "count",
            last.count,
            start,
            "The count is {}.",
            f"You have {'the optimum' if optimal else 'it'}. Look at the solution that came back.",
        )


def poor_solutions(good: Any) -> list[Any]:
    if isinstance(good, Assignment):
        return [Assignment([value] * len(good.values)) for value in (False, True)]
    if isinstance(good, Ball):
        first, *rest = good.center
        return [Ball([first + shift, *rest]) for shift in (-1, 1)]
    return [Halfspace([-weight for weight in good.w], -good.t)]
