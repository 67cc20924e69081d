"""What the lesson on a chain of reductions says, section by section."""

from __future__ import annotations

from collections.abc import Iterator

from maxagree.display.canvas import distinct_labels, label
from maxagree.display.document import Heading, Lines, PageOnly, Part, Prose, Sentences, Table
from maxagree.display.formulas import NO_BREAK
from maxagree.display.markup import Html, tag
from maxagree.display.problems import listing, number, truth_table
from maxagree.display.promises import promise, solution_noun
from maxagree.exact.margin import Margin
from maxagree.lessons.chain_figures import Figures
from maxagree.lessons.hardness_text import consequence, rule
from maxagree.lessons.outline import Outline, Section
from maxagree.lessons.shapes import data_text, plain
from maxagree.lessons.vocabulary import full_name, statement
from maxagree.lessons.working import Stage, Working
from maxagree.problems import Decision, Formula, GeometricProblem, LabelledProblem, Problem
from maxagree.problems.objective import sign
from maxagree.reductions import Gadget, Reduction, Step
from maxagree.verification.derivation import is_own

_MOST_ROWS, _MOST_ROWS_OF_GADGETS = 9, 40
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
    counts = all(stage.problem.counted_items for stage in working.forward)
    count = "**count**, the number of items that it gets right" if counts else "**value**"
    sections = [
        Section("What a reduction is", [Prose(_INTRODUCTION.format(count=count))], True),
        Section("The problems" if len(stated) > 1 else "The problem", ends, True),
    ]
    if len(steps) > 1:
        sections.append(Section("The plan", [PageOnly(figures.route), *_plan(chain)]))
    sections.append(Section("The instance that we follow", list(_instance(working))))
    for k, step in enumerate(steps):
        name = f"Step {k + 1}" if len(steps) > 1 else "The reduction"
        parts = [*stating(step.reduction.target, stated), *_step(working, k, figures)]
        sections.append(Section(f"{name}: {step.reduction.title or step.reduction.name}", parts))
    if figures.has_overview:
        sections.append(Section("The whole chain at once", [PageOnly(figures.overview)]))
    if steps and len(working.back) > len(steps):
        sections.append(Section("The way back", [*_way_back(working), PageOnly(figures.way_back)]))
    if not working.refutations:
        sections += consequence(chain, working.reduced.source)
    names = [statement(kind).title for kind in (chain.source, chain.target)]
    opening = [*_refutations(working), PageOnly(figures.opening)]
    return Outline(f"From {names[0]} to {names[1]}", opening, sections)


class _Warning(Lines):
    def html(self) -> Html:
        return tag("div", super().html(), class_="fault")


def _refutations(working: Working) -> Iterator[Part]:
    for report in working.refutations:
        verdict = f"{report.reduction.name} is WRONG. What it claims below does not hold."
        yield _Warning([verdict, *str(report.counterexample or report.reason).splitlines()])


def _standing(working: Working, reduction: Reduction) -> Iterator[Part]:
    """One instance proves nothing, so a user's own step is shown with what `verify` says of it."""
    for report in working.reports:
        if report.reduction is reduction:
            words = {
                "passed": "proves it for all instances"
                if report.proved
                else "finds no fault, which is a test and no proof",
                "undecided": f"cannot tell whether it holds ({report.reason})",
                "failed": f"REFUTES it ({report.reason})",
            }
            yield Sentences(
                f"That is the author's claim. The command verify {words[report.status]}."
            )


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
    return label(problem.instance_text, 300) if problem.counted_items else data_text(problem)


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
    if 0 < source.counted_items <= _MOST_ROWS:
        items = (first.item(i).replace(" ", NO_BREAK) for i in range(len(source)))
        words.append(f"The {source.items} are {'; '.join(items)}.")
    if isinstance(source, Formula) and first.item(0).startswith("holds"):
        cases = ", ".join(plain(truths) for truths, holds in truth_table(source).items() if holds)
        words.append(f"One holds just if its literals have the values {cases}.")
    if isinstance(source, GeometricProblem):
        columns = distinct_labels(source.columns[:_MOST_ROWS])
        words.append(f"The coordinates: {listing(columns, source.dimension)}.")
        if source.of_rays:
            words.append("A “ray” is scaled to length 1.")
    if first.classes:
        words.append(f"The label + stands for {first.classes[0]}, and − for {first.classes[1]}.")
    if source.counted_items and source.size > len(source):
        words.append("An item with a weight, written as ×3, counts as that many copies.")
    yield Sentences(" ".join(words))
    if first.margin:
        yield Prose(f"We count only the points that have the margin {_margin(first.margin)}.")
    if start.solution is None:
        yield Sentences(f"The answer is no: no solution is accepted. One candidate: {first}.")
    elif isinstance(source, Decision):
        yield Sentences(f"The answer is yes. A solution that shows it: {first}.")
    elif start.status == "optimal":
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
    if isinstance(reduction, Gadget) and (is_own(reduction) or not reduction.construction):
        yield from rule(reduction)
    yield PageOnly(lambda: figures.step(k))
    yield Heading("The promise")
    yield Prose(promise(reduction.guarantee, reduction.source, reduction.target))
    yield from _standing(working, reduction)
    if reduction.proof:
        yield from (Heading("The proof"), Prose(reduction.proof, "proof"))
        yield PageOnly(lambda: figures.proof(k))
    if reduction.citation:
        yield Sentences(f"Source: {reduction.citation}.")
    yield Heading("On our instance")
    how = "Mapped forward"
    if working.start.solution is None:
        how = "One candidate" if isinstance(step.target, Decision) else "Solved afresh"
    elif not reduction.defines("forward"):
        how = "Solved afresh, as there is no map forward"
    yield Sentences(
        f"The reduction takes {described(step.source)}. It makes {described(step.target)}."
    )
    yield Sentences(f"Before: {before}. {how}: {after}.")
    if step.guarantee.exact and after.is_feasible:
        yield Sentences(_promise_kept(step, before, after))
    if step.guarantee.is_karp and not isinstance(step.target, Decision):
        yield Sentences(f"Here the value that means yes is {step.threshold}, or a better one.")
    yield from _margins(step)
    if step.has_origins:
        if isinstance(step.target, LabelledProblem):
            yield Sentences("In the table, + or − after a point is its label.")
        rows = _items(step, before, after)
        rest = len(step.target) - len(rows) + 1
        yield Table(rows, f"… and {rest} more {step.target.items}" if rest else "")


def _promise_kept(step: Step, before: Stage, after: Stage) -> str:
    guarantee, promised = step.guarantee, step.count(before.count)
    formula = str(before.count) if guarantee.scale == 1 else f"{guarantee.scale} × {before.count}"
    if isinstance(guarantee.offset, str):
        formula += f" + {step.count(0)}"
    elif guarantee.offset:
        formula += f" + {guarantee.offset} × {step.source.size}"
    if formula != str(promised):
        formula += f" = {promised}"
    outcome = "reaches it" if after.count == promised else "does better"
    if sign(step.target) * (after.count - promised) < 0:
        outcome = "FALLS SHORT of it"
    word = step.target.value_noun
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


def _items(step: Step, before: Stage, after: Stage) -> list[list[str]]:
    """The first items of the target, each beside the item that it came from."""
    rows = [[step.source.items[:-1], "before", step.target.items[:-1], "after", "right?", "role"]]
    is_gadget = isinstance(step.reduction, Gadget)
    most = _MOST_ROWS_OF_GADGETS if is_gadget else _MOST_ROWS
    for i in range(len(step.target)):
        origin = step.origin(i)
        if i >= most and not (is_gadget and origin == step.origin(i - 1)):  # A gadget stays whole.
            break
        source = [str(origin + 1), before.item(origin)]
        if i and origin == step.origin(i - 1):
            source = ["", ""]
        verdict = "yes" if after.right[i] else "no"
        rows.append([*source, str(i + 1), after.item(i), verdict, origin.role])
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
    outcome = f"The solution that comes back {home.outcome}."
    is_best = (
        home.is_feasible
        and home.margin == working.start.margin
        and home.count == working.start.bound
    )
    if is_best and not working.refutations and not isinstance(home.problem, Decision):
        outcome += " That is the optimum."
    table = [["problem", "solution", "result"]]
    table += [[type(one.problem).__name__, one.solution_words, one.outcome] for one in working.back]
    return [Sentences(start), Table(table), Sentences(outcome)]
