"""What the lesson on a chain of reductions says, section by section."""

from __future__ import annotations

from collections.abc import Iterator

from maxagree.display.canvas import label
from maxagree.display.document import Heading, PageOnly, Part, Prose, Sentences, Table
from maxagree.display.formulas import NO_BREAK
from maxagree.display.problems import item_text, listing, number, solution_text, tally
from maxagree.display.promises import promise, solution_noun
from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.lessons.chain_figures import Figures
from maxagree.lessons.outline import Outline, Section
from maxagree.lessons.vocabulary import full_name, statement
from maxagree.lessons.working import Stage, Working
from maxagree.problems import PROBLEMS, GeometricProblem, LabelledProblem, Problem
from maxagree.problems.objective import sign
from maxagree.reductions import Reduction, Step, hardness

_MOST_ROWS = 9  # This shows the whole of one clause's gadget.
_SAMPLE_MARGIN = Margin.of("3/5")

_INTRODUCTION = """
An **instance** of a problem is one input, such as one list of points. Each solution of it has
a {count}, and the best that any solution reaches is the **optimum**.

A **reduction** solves one problem by means of another. It turns an instance of the first into an
instance of the second, and **promises** how their optima are related. Two maps prove the promise.
The map **forward** turns a good solution of the old instance into a good one of the new. The map
**back** turns any good solution of the new instance into a good one of the old. All this must be
fast. Then a fast method for the second problem would give one for the first, so the second is at
least as hard.
"""


def chain_outline(working: Working, figures: Figures) -> Outline:
    chain, steps = working.reduced.reduction, working.reduced.steps
    stated: set[type[Problem]] = set()
    ends = [*stating(chain.source, stated), *stating(chain.target, stated)]
    counts = all(stage.problem.has_items() for stage in working.forward)
    count = "**count**, the number of items that it gets right" if counts else "**value**"
    sections = [
        Section("What a reduction is", [Prose(_INTRODUCTION.format(count=count))]),
        Section("The problems" if len(stated) > 1 else "The problem", ends),
    ]
    if len(steps) > 1:
        sections.append(Section("The plan", [PageOnly(figures.route), *_plan(chain)]))
    instance = [*_instance(working), PageOnly(figures.instance)]
    sections.append(Section("The instance that we follow", instance))
    for k, step in enumerate(steps):
        name = f"Step {k + 1}" if len(steps) > 1 else "The reduction"
        parts = [*stating(step.reduction.target, stated), *_step(working, k, figures)]
        sections.append(Section(f"{name}: {step.reduction.title or step.reduction.name}", parts))
    if figures.has_overview:
        sections.append(Section("The whole chain at once", [PageOnly(figures.overview)]))
    if len(working.back) > 1:
        sections.append(Section("The way back", [*_way_back(working), PageOnly(figures.way_back)]))
    sections += _consequence(chain)
    names = [statement(kind).title for kind in (chain.source, chain.target)]
    return Outline(f"From {names[0]} to {names[1]}", sections)


def stating(kind: type[Problem], stated: set[type[Problem]]) -> Iterator[Part]:
    """The problem's name, task and example, unless it is among those that are stated already."""
    if kind not in stated:
        stated.add(kind)
        _, task, example = statement(kind)
        yield from (Heading(full_name(kind)), Prose(task))
        if example:
            yield Prose(f"**Example.** {example}")


def described(problem: Problem) -> str:
    """Such as `4 clauses over 2 variables`."""
    text = label(repr(problem), 300)
    return text.partition("(")[2][:-1] if type(problem) in PROBLEMS.values() else text


def _plan(chain: Reduction) -> list[Part]:
    steps = (
        f"{k}. {(part.title or part.name).rstrip('.')}. That leads to {full_name(part.target)}."
        for k, part in enumerate(chain.reductions, start=1)
    )
    whole = promise(chain.guarantee, chain.source, chain.target)
    return [Prose("\n".join(steps)), Heading("What the steps promise together"), Prose(whole)]


def _instance(working: Working) -> Iterator[Part]:
    source, first, start = working.reduced.source, working.forward[0], working.start
    words = [f"Our instance: {described(source)}."]
    if source.has_items() and len(source) <= _MOST_ROWS:
        items = (item_text(source, i).replace(" ", NO_BREAK) for i in range(len(source)))
        words.append(f"The {source.items} are {'; '.join(items)}.")
    if isinstance(source, GeometricProblem):
        words.append(f"The coordinates: {listing(map(label, source.columns), source.dimension)}.")
        words += ["A “ray” is scaled to length 1."] * source.of_rays
    if isinstance(source, LabelledProblem) and source.positive != 1:
        words.append(f"The label + stands for {label(str(source.positive))}.")
    if source.has_items() and source.size > len(source):
        words.append("An item with a weight, written as ×3, counts as that many copies.")
    yield Sentences(" ".join(words))
    if first.margin:
        yield Prose(f"We count only the points that have the margin {_margin(first.margin)}.")
    if start.status == "optimal":
        yield Sentences(f"A best solution: {first}.")
    else:
        limit = f"the optimum is at {'most' if sign(source) > 0 else 'least'} {start.bound}"
        yield Sentences(f"A solution: {first}. That is not proved optimal: {limit}.")
    yield from (Sentences(f"Note: {note}") for note in working.notes)
    if not working.reduced.steps:
        yield Sentences("There are no steps: it is an instance of the target problem already.")


def _step(working: Working, k: int, figures: Figures) -> Iterator[Part]:
    step, (before, after) = working.reduced.steps[k], working.forward[k : k + 2]
    reduction = step.reduction
    if reduction.idea:
        yield from (Heading("The idea"), Prose(reduction.idea))
    if reduction.construction:
        yield from (Heading("The construction"), Prose(reduction.construction, "long"))
    yield PageOnly(lambda: figures.step(k))
    yield Heading("The promise")
    yield Prose(promise(reduction.guarantee, reduction.source, reduction.target))
    if reduction.proof:
        yield from (Heading("The proof"), Prose(reduction.proof, "long"))
        yield PageOnly(lambda: figures.proof(k))
    if reduction.citation:
        yield Sentences(f"Source: {reduction.citation}.")
    yield Heading("On our instance")
    how = (
        "Mapped forward"
        if reduction.defines("forward")
        else "Solved afresh, as there is no map forward"
    )
    yield Sentences(f"From {described(step.source)} the reduction makes {described(step.target)}.")
    yield Sentences(f"Before: {before}. {how}: {after}.")
    if step.guarantee.exact:
        yield Sentences(_promise_kept(step, before, after))
    yield from _margins(step)
    if step.has_origins:
        rest = len(step.target) - _MOST_ROWS
        if isinstance(step.target, LabelledProblem):
            yield Sentences("In the table, + or − after a point is its label.")
        yield Table(_items(step, after), f"… and {rest} more {step.target.items}" * (rest > 0))


def _promise_kept(step: Step, before: Stage, after: Stage) -> str:
    guarantee, promised = step.guarantee, step.count(before.count)
    formula = f"{guarantee.scale} × " * (guarantee.scale != 1) + str(before.count)
    if isinstance(guarantee.offset, str):
        formula += f" + {step.count(0)}"
    elif guarantee.offset:
        formula += f" + {guarantee.offset} × {step.source.size}"
    if formula != str(promised):
        formula += f" = {promised}"
    outcome = "reaches it" if after.count == promised else "does better"
    if sign(step.target) * (after.count - promised) < 0:
        outcome = "FALLS SHORT of it"
    word = "count" if step.target.has_items() else "value"
    return f"The promise is a {word} of {formula}, and the {word} {after.count} {outcome}."


def _margins(step: Step) -> Iterator[Part]:
    if step.source_margin and step.source_margin == step.margin:
        yield Prose(f"The margin stays {_margin(step.margin)}.")
    elif step.source_margin:
        yield Prose(f"The margin {_margin(step.source_margin)} becomes {_margin(step.margin)}.")
    elif step.guarantee.margins != "lost":
        mapped = Margin.of(step.reduction.margin(_SAMPLE_MARGIN))
        if mapped != _SAMPLE_MARGIN:
            yield Prose(f"A margin of {_margin(_SAMPLE_MARGIN)} would become {_margin(mapped)}.")


def _margin(margin: Margin) -> str:
    if margin.rational is not None:
        return number(margin.rational)
    root = str(margin).replace("sqrt(", r"\sqrt{").replace(")", "}")
    return rf"${root} \approx {float(margin):.4g}$"


def _items(step: Step, after: Stage) -> list[list[str]]:
    """The first items of the target, each beside the item that it came from."""
    rows = [[step.source.items[:-1], "before", step.target.items[:-1], "after", "right?", "role"]]
    for i in range(min(len(step.target), _MOST_ROWS)):
        origin = step.origin(i)
        source = [str(origin + 1), item_text(step.source, origin)]
        if i and origin == step.origin(i - 1):
            source = ["", ""]
        verdict = "yes" if after.right[i] else "no"
        rows.append([*source, str(i + 1), item_text(step.target, i), verdict, origin.role])
    return rows if any(row[-1] for row in rows[1:]) else [row[:-1] for row in rows]


def _way_back(working: Working) -> list[Part]:
    kind, home = type(working.reduced.target), working.back[-1]
    start = (
        f"This is how a reduction is used. We solve the {kind.__name__} instance without a look "
        f"at where it came from, and map its best {solution_noun(kind)} back."
    )
    if working.far_end is None:
        start = (
            f"The {kind.__name__} instance is not solved afresh here. "
            "The solution that went forward maps back."
        )
    outcome = f"The solution that comes back gets {tally(home.problem, home.count, home.margin)}."
    if not home.is_feasible:
        outcome += " But that solution is NOT FEASIBLE."
    elif home.margin == working.start.margin and home.count == working.start.bound:
        outcome += " That is the optimum."
    table = [["problem", "solution", "result"]]
    for stage in working.back:
        solution = solution_text(stage.problem, stage.solution)
        score = tally(stage.problem, stage.count, stage.margin)
        table.append([type(stage.problem).__name__, solution, score])
    return [Sentences(start), Table(table), Sentences(outcome)]


def _consequence(chain: Reduction) -> list[Section]:
    try:
        known = hardness(chain)
    except InputError:  # No threshold is known for this source, or the chain does not carry it.
        return []
    source, target = chain.source.__name__, chain.target.__name__
    if source == target:
        return []
    if known.gap or not known.delta:
        return [Section("Why it matters", [Sentences(str(known))])]
    growth = "The relative error would not grow."
    if known.delta != known.premise:
        factor = known.premise / known.delta
        growth = (
            f"The relative error would grow at most ${factor}$ times, and so stay below "
            rf"${factor} \times {known.delta} = {known.premise}$."
        )
    text = (
        f"{source} is known to be hard even to solve approximately ({known.citation}). Take any "
        f"limit below ${known.premise}$. Unless P = NP, no algorithm that takes polynomial time "
        f"keeps its relative error within that limit on every instance.\n\n"
        f"Now suppose that one for {target} kept within a limit below ${known.delta}$. We could "
        f"reduce, run it, and map back. {growth} That would be just such an algorithm for "
        f"{source}. So {target} too is hard even to solve approximately."
    )
    return [Section("Why it matters", [Prose(text), *map(Sentences, known.remarks)])]
