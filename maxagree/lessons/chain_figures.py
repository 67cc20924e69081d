"""The figures of a chain's page: still pictures, which the script replaces by moving ones."""

from __future__ import annotations

import json
from collections.abc import Iterable
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from maxagree.display import prose
from maxagree.display.diagram import diagram
from maxagree.display.markup import Html, join, tag
from maxagree.lessons.challenges import challenge_list, challenges
from maxagree.lessons.listings import MOST_LISTED
from maxagree.lessons.model import MOST_DIMENSIONS, MOST_ITEMS, chain_model, keeps_methods
from maxagree.lessons.page import figure, figures, legend, when_live
from maxagree.lessons.pictures import Picture, construction_marks, gadget_pictures, stage_picture
from maxagree.lessons.working import Working
from maxagree.problems import Problem
from maxagree.reductions import ClauseGadget
from maxagree.solvers.budget import Budget

_HINTS = {
    "formula": "Click a variable to flip it.",
    "cut": "Click a vertex to move it to the other side.",
    "listed": "Click a vertex, a set, an element or a button to change the solution.",
    "threshold": "Drag the square to slide the boundary, and the arrowhead to turn it.",
    "halfspace": "Drag the arrowhead to turn the boundary.",
    "ball": "Drag the square to move the ball.",
    "space": "Drag the background to look from another side.",
    "beyond": "Above three dimensions we draw only distances. Type in the boxes to move.",
}
_VALUES = (
    r"The number above a point $p$ is not its coordinate but its **value** $w \cdot p$. A positive "
    "point needs a value above the threshold $t$, and a negative point one below it."
)
_GADGETS = (
    "Here is the same hyperplane, with the points of one {item} at a time. The **score** of the "
    "{item} is the number of them that are right."
)
_TEST_THE_PROOF = (
    "**Test the proof.** Move the line, and see which case applies. To cheat, make the clause "
    "false and then lower $t$ until the clause point is right."
)
_STILL = (
    f"This step does not move. For that it needs solutions that can be listed, about {MOST_LISTED} "
    f"at most, or the package's own maps on {MOST_ITEMS} items in {MOST_DIMENSIONS} dimensions."
)
_POINTING = "Point at an item, or tap it, to light up what it becomes."
_SLIDER = (
    r"The slider in the bar at the top sets a **margin** $\mu$, which says how far from the "
    "boundary a point must be to count as safely right. Points that are too near turn pale, and "
    "the bar shows the count without them in brackets."
)


class Figures:
    def __init__(self, working: Working) -> None:
        self._working = working

    @cached_property
    def model(self) -> dict[str, Any]:
        return chain_model(self._working)

    @cached_property
    def _budget(self) -> Budget:
        """It begins with the first picture, since a page may be asked for long after the work."""
        if find_spec("matplotlib"):
            import_module("matplotlib.figure")  # Loading code is not charged.
        return Budget(self._working.seconds_left)

    def _figure(self, picture: Picture, **data: Any) -> Html:
        if self._budget.should_stop():
            picture = Picture(lambda: None, f"{picture.caption}. No time was left to draw it.")
        return figure(picture, **data)

    @property
    def has_overview(self) -> bool:
        steps = self._working.reduced.steps
        return len(steps) > 1 and all(self.model["steps"])

    def route(self) -> Html:
        return tag("div", diagram(self._working.reduced.reduction), class_="route")

    def opening(self) -> Html:
        """The first and the last instance, and between them the motion of any points."""
        last = len(self._working.reduced.steps)
        if last == 1:
            return self._before_and_after(0)
        slots = [self._slot(0, "The instance")]
        if last:
            slots += [*self._motion(range(last)), self._slot(last, "What it becomes")]
        return self._with_help(slots, [0, last])

    def _slot(self, k: int, role: str, **marks: Any) -> Html:
        """A still picture of stage k, whose place the script takes if it knows the stage."""
        still = stage_picture(self._working.forward[k], role, **marks)
        live = {"data_stage": k, "data_marks": json.dumps(_marks_model(**marks))}
        return self._figure(still, **live if self.model["stages"][k] else {})

    def _motion(self, steps: Iterable[int]) -> list[Html]:
        moving = [k for k in steps if (self.model["steps"][k] or {}).get("motion")]
        return [tag("div", data_motion=json.dumps(moving), class_="when-live")] if moving else []

    def _with_help(
        self, slots: list[Html], shown: list[int], *under: Html, dotted: bool = False
    ) -> Html:
        """The figures of the stages `shown`, with what can be done and what the marks mean."""
        stages = [stage for k in shown if (stage := self.model["stages"][k])]
        pictures = figures(slots, "three" if len(slots) > 2 else "")
        if not stages:
            return pictures
        hints = [_HINTS[kind] for stage in stages for kind in _hint_kinds(stage)]
        if shown[0] == 0 and any(self.model["origins"][:1]):
            hints.append(_POINTING)
        marks = ["dotted"] if dotted or len(slots) > 2 else []
        if self.model["firstWithMargin"] is not None and any("points" in one for one in stages):
            marks += ["dashed", "pale"]
        hint = tag("p", tag("strong", "Try it. "), " ".join(dict.fromkeys(hints)))
        return join(pictures, when_live(*under, hint, legend(stages, *marks)))

    def _before_and_after(self, k: int) -> Html:
        first, second = construction_marks(self._working.reduced.steps[k])
        before, after = self._slot(k, "Before", **first), self._slot(k + 1, "After", **second)
        under = (
            tag("p", data_verdict=k, class_="verdict")
            if self.model["steps"][k]
            else tag("p", _STILL)
        )
        slots = [before, *self._motion([k]), after]
        return self._with_help(slots, [k, k + 1], under, dotted=bool(first or second))

    def step(self, k: int) -> Html:
        """The pictures of a single step open the page, and are not repeated here."""
        steps, (before, after) = self._working.reduced.steps, self._working.forward[k : k + 2]
        moves, items = self.model["steps"][k] is not None, getattr(before.problem, "items", "")
        parts = [self._before_and_after(k)] if len(steps) > 1 else []
        first = self.model["firstWithMargin"]
        if first is not None and k == min(first, len(steps) - 1):
            parts.append(when_live(prose.typeset(_SLIDER)))
        if gadgets := gadget_pictures(steps[k], before, after):
            slots = [
                self._figure(one, **{"data_stage": k + 1, "data_clause": c} if moves else {})
                for c, one in gadgets.items()
            ]
            parts += [
                tag("h3", f"The gadgets of {len(gadgets)} of the {len(before.problem)} {items}"),
                prose.typeset(_GADGETS.format(item=items[:-1])),
                when_live(prose.typeset(_VALUES)) if moves else Html(),
                figures(slots, "three"),
            ]
        if moves:
            parts.append(challenge_list(challenges(self._working, k, self.model)))
        return join(*parts)

    def proof(self, k: int) -> Html:
        """For the gadget: one clause, and the case of the proof that it is in."""
        step = self._working.reduced.steps[k]
        if not (self.model["steps"][k] and keeps_methods(step.reduction, ClauseGadget, "gadget")):
            return Html()
        return when_live(
            prose.typeset(_TEST_THE_PROOF),
            figures([tag("div", data_stage=k + 1, data_clause=0)]),
            tag("p", data_case=json.dumps([k, 0]), class_="verdict case"),
        )

    def overview(self) -> Html:
        forward = self._working.forward
        text = "Move any solution, or point at any item, and follow it through every step."
        slots = [tag("div", data_stage=k) for k in range(len(forward))]
        still = tag("ol", *(tag("li", f"{type(s.problem).__name__}: {s}") for s in forward))
        live = when_live(tag("p", text), figures(slots, "three"))
        return join(live, tag("div", still, class_="when-still"))

    def way_back(self) -> Html:
        """Only those pictures that the script does not draw, such as a user's own."""
        ends = {"At the far end": self._working.back[0], "Mapped back": self._working.back[-1]}
        known = self.model["stages"][-1], self.model["stages"][0]
        pictures = [
            stage_picture(stage, role)
            for (role, stage), is_known in zip(ends.items(), known, strict=True)
            if not is_known or _has_own_picture(stage.problem)
        ]
        return figures(list(map(self._figure, pictures)))


def _has_own_picture(problem: Problem) -> bool:
    return not type(problem).picture.__module__.startswith("maxagree.")


def _hint_kinds(stage: dict[str, Any]) -> list[str]:
    dimension = len(stage.get("columns", ()))
    if dimension > 3:
        return ["beyond"]
    kind = "threshold" if stage.get("threshold") else stage["kind"]
    return [kind, "space"] if dimension == 3 else [kind]


def _marks_model(guide: Any = None, trails: Any = None) -> dict[str, Any]:
    return {
        "guide": guide and {"w": guide[0].w.tolist(), "t": guide[0].t, "name": guide[1]},
        "trails": trails and trails[0].tolist(),
    }
