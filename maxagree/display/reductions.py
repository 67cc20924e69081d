"""What a notebook shows of a reduction, and of one that has been applied."""

from maxagree.display.diagram import diagram
from maxagree.display.document import Document, Facts, PageOnly, Prose, Sentences, Table
from maxagree.display.promises import promise
from maxagree.reductions.base import Reduced, Reduction, Step
from maxagree.reductions.guarantees import Guarantee


def _promise(guarantee: Guarantee, reduction: Reduction) -> tuple[str, Prose]:
    return "promise", Prose(promise(guarantee, reduction.source, reduction.target))


def _texts(reduction: Reduction) -> Facts:
    """What a single reduction says of itself. One of the user's own may say little."""
    texts = [
        ("idea", Prose(reduction.idea)),
        ("construction", Prose(reduction.construction)),
        _promise(reduction.guarantee, reduction),
        ("proof", Prose(reduction.proof)),
    ]
    source = [("source", reduction.citation)] if reduction.citation else []
    return Facts([*((key, text) for key, text in texts if text.source.strip()), *source])


def reduction_document(reduction: Reduction) -> Document:
    steps = reduction.reductions
    if not steps:
        return Document(reduction.route, [Sentences("The empty chain changes nothing.")])
    picture = PageOnly(lambda: diagram(reduction))
    if len(steps) == 1:
        return Document(steps[0].title or steps[0].name, [picture, _texts(steps[0])])
    rows = [(step.name, Prose(step.idea), step.guarantee.kind) for step in steps]
    whole = Facts([_promise(reduction.guarantee, reduction)])
    return Document(reduction.route, [picture, Table([("step", "idea", "kind"), *rows]), whole])


def applied_document(applied: Reduced | Step) -> Document:
    steps = applied.steps if isinstance(applied, Reduced) else (applied,)
    rows = [("", repr(applied.source), applied.source.stated_size or "", applied.source_margin)]
    rows += [
        (s.reduction.name, repr(s.target), s.target.stated_size or "", s.margin) for s in steps
    ]
    table = Table([("after", "instance", "size", "margin"), *rows])
    promised = Facts([_promise(applied.guarantee, applied.reduction)])
    return Document(applied.reduction.route, [table, promised])
