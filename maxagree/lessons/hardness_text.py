"""What a lesson says of gadgets and of the hardness that a chain carries."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial

from maxagree.display.document import Heading, PageOnly, Part, Prose, Sentences
from maxagree.display.formulas import NO_BREAK
from maxagree.display.markup import Html, tag
from maxagree.display.problems import literals_text
from maxagree.display.wording import linear_form
from maxagree.errors import InputError
from maxagree.lessons.outline import Section
from maxagree.lessons.page import when_live
from maxagree.lessons.vocabulary import statement
from maxagree.lessons.working import new_variables
from maxagree.problems import BSH, BooleanProblem, MaxE2Sat, Problem
from maxagree.reductions import ClauseGadget, Gadget, ParityClauses, Reduction, hardness
from maxagree.reductions.inapproximability import PREMISES, Gap, Hardness


def rule(gadget: Gadget) -> Iterator[Part]:
    """Every item that the gadget makes of one item whose literals are a, b, ..."""
    source, target = gadget.source, gadget.target
    assert issubclass(source, BooleanProblem)
    literals, new = list(range(1, source.width + 1)), new_variables(gadget, [""])
    names = [chr(ord("a") + j) for j in range(source.width)] + new
    item = source.of_literals(source.width, [literals])
    try:
        image = gadget.instance(item)
    except InputError:  # It declines this kind of item.
        return
    if isinstance(image, BooleanProblem):
        texts = [literals_text(image, row, names) for row in image.literals.tolist()]
    else:
        texts = [linear_form(point, names) for point in image.points]
    if isinstance(image, BSH):
        texts = [
            f"{x} {'positive' if y > 0 else 'negative'}"
            for x, y in zip(texts, image.labels, strict=True)
        ]
    texts = [f"{x} ×{w}" if w > 1 else x for x, w in zip(texts, image.weights, strict=True)]
    one = source.items[:-1]
    words = [
        f"Each {one} {literals_text(item, literals, names)} becomes these {len(texts)} "
        f"{target.items}: {'; '.join(text.replace(' ', NO_BREAK) for text in texts)}."
    ]
    if not isinstance(image, BooleanProblem):
        words.append("A letter stands for its variable's unit vector, or if negated the opposite.")
    if own := new[: gadget.auxiliaries]:
        second = ", ".join(new_variables(gadget, ["2"])[: len(own)])
        words.append(
            f"Each {one} has auxiliary variables of its own: here {', '.join(own)}, and for {one} "
            f"2 {second}. On the way forward they take their best values."
        )
    if gadget.reference:
        words.append(f"All share the reference variable {new[-1]}, which goes forward as true.")
    yield from (Heading("The rule"), Sentences(" ".join(words)))


def consequence(chain: Reduction, problem: Problem) -> list[Section]:
    if chain.source is chain.target:
        return []
    # The nine points keep the paper's own argument, which does not use the gap.
    first = chain.reductions[0]
    formulas = hardness(ParityClauses())
    uses_gap = chain.source is MaxE2Sat and isinstance(first, Gadget)
    gap = formulas.gap if uses_gap and not isinstance(first, ClauseGadget) else None
    try:
        known = hardness(chain, gap=gap, citation=formulas.citation)
    except InputError:  # No threshold is known for this source, or the chain does not carry it.
        return []
    if known.gap and (gap := gap or PREMISES[chain.source].gap):
        parts = list(_gap(chain, gap, known))
    elif known.delta:
        parts = [Prose(_relative_error(chain, known))]
    else:
        return [Section("Why it matters", [Sentences(str(known))])]
    if isinstance(problem, BooleanProblem) and (margin := known.margin(problem.n)):
        words = (
            f"With n = {problem.n} variables, some best solution even has the margin {margin} "
            "on all the points that it gets right. So asking for that margin is no easier."
        )
        parts.append(Sentences(words))
    return [Section("Why it matters", [*parts, *map(Sentences, known.remarks)])]


def _gap(chain: Reduction, gap: Gap, known: Hardness) -> Iterator[Part]:
    source, target, promise = chain.source, chain.target, chain.guarantee
    assert known.gap
    assert not isinstance(promise.offset, str)
    (high, low), (new_high, new_low) = gap, known.gap
    images = [promise.scale * end + promise.offset for end in gap]
    yield Prose(
        f"Call a {source.__name__} instance with $m$ {source.items} **high** if its optimum is at "
        rf"least ${high} \cdot m$, and **low** if it is at most ${low} \cdot m$. Between the two "
        f"lies a **gap**. Unless P = NP, no algorithm that takes polynomial time tells high from "
        f"low ({known.citation}; each end holds up to any small fraction of $m$).\n\n"
        rf"The reduction turns these optima into at least ${images[0]} \cdot m$ and at most "
        rf"${images[1]} \cdot m$. As fractions of the new size, that is ${new_high}$ and "
        f"${new_low}$. The gap between them is ${known.delta}$ of the higher one."
        f"\n\nSuppose that a fast algorithm for {target.__name__} kept its relative error below "
        f"${known.delta}$. On the image of a high instance it would get more than ${new_low}$, "
        f"which nothing gets on the image of a low one. So it would tell high from low. Therefore "
        f"{target.__name__} is hard even to solve approximately. The more a reduction adds to "
        f"both optima alike, the smaller the relative gap that is left."
    )
    yield PageOnly(partial(_gap_figure, chain, gap, known.gap))


def _gap_figure(chain: Reduction, *gaps: Gap) -> Html:
    lines = [
        {"title": statement(kind).title, "unit": getattr(kind, "items", "size")}
        | {"gap": list(map(str, gap))}
        for kind, gap in zip((chain.source, chain.target), gaps, strict=True)
    ]
    hint = "Slide the algorithm's relative error. The purple line covers what it may get."
    return when_live(tag("p", hint), tag("div", data_gap=json.dumps(lines)))


def _relative_error(chain: Reduction, known: Hardness) -> str:
    source, target = chain.source.__name__, chain.target.__name__
    growth = "The relative error would not grow."
    if known.delta != known.premise:
        factor = known.premise / known.delta
        growth = (
            f"The relative error would grow at most ${factor}$ times, and so stay below "
            rf"${factor} \times {known.delta} = {known.premise}$."
        )
    return (
        f"{source} is known to be hard even to solve approximately ({known.citation}). Take any "
        f"limit below ${known.premise}$. Unless P = NP, no algorithm that takes polynomial time "
        f"keeps its relative error within that limit on every instance.\n\n"
        f"Now suppose that one for {target} kept within a limit below ${known.delta}$. We could "
        f"reduce, run it, and map back. {growth} That would be just such an algorithm for "
        f"{source}. So {target} too is hard even to solve approximately."
    )
