"""What a guarantee promises, in sentences. `display.prose` typesets them."""

from fractions import Fraction

from maxagree.problems import BSH, BSHH, DOB, QUBO, BSHem, DHem, MaxCut, MaxE2Sat, Parity, Problem
from maxagree.reductions.guarantees import YES, Guarantee, Term

_SOLUTIONS: dict[type[Problem], str] = {
    BSH: "hyperplane",
    BSHH: "hyperplane",
    BSHem: "hemisphere",
    DHem: "hemisphere",
    DOB: "ball",
    MaxE2Sat: "assignment",
    MaxCut: "cut",
    Parity: "assignment",
    QUBO: "vector",
}
_MARGINS = {
    "kept": "All this also holds if we count only the points that have a margin.",
    "relaxed": "A point that has the old margin also has the new one.",
    "lost": "Margins may change in any way.",
}


def solution_noun(kind: type[Problem]) -> str:
    """What a solution of this problem is called."""
    return _SOLUTIONS.get(kind, f"{kind.__name__} solution")


def promise(guarantee: Guarantee, source: type[Problem], target: type[Problem]) -> str:
    """A list with one sentence for each part of the guarantee.

    >>> print(promise(Guarantee(offset=6, size=9), MaxE2Sat, BSH).splitlines()[0])
    - With $m$ clauses, the best hyperplane gets $6m$ more points right than the best assignment
    gets clauses true.
    """
    if guarantee.is_karp:
        return _karp(guarantee, source, target)
    has_margins = hasattr(source, "margins") and hasattr(target, "margins")
    sentences = [
        _optima(guarantee, source, target),
        _way_back(guarantee, source, target),
        _size(guarantee, source, target),
        _MARGINS[guarantee.margins] if has_margins else "",
        _errors(guarantee),
    ]
    return "\n".join(f"- {sentence}" for sentence in sentences if sentence)


def _karp(guarantee: Guarantee, source: type[Problem], target: type[Problem]) -> str:
    yes = f"the answer for {target.__name__} is yes"
    if guarantee.threshold is not YES:
        relation = "at least" if target.sense == "max" else "at most"
        yes = f"the {target.__name__} optimum is {relation} {_as_text(str(guarantee.threshold))}"
    return (
        f"- The answer for {source.__name__} is yes exactly if {yes}. So this is a Karp reduction."
    )


def _optima(guarantee: Guarantee, source: type[Problem], target: type[Problem]) -> str:
    scale, offset = Fraction(guarantee.scale), guarantee.offset
    old, new = f"the {source.__name__} optimum", f"the {target.__name__} optimum"
    if not guarantee.exact:
        bound = f"at most {_times(guarantee.alpha or 1)}{old}{_condition(guarantee)}"
        return f"T{new[1:]} is {bound}." if guarantee.alpha else ""
    if scale == 1 and not offset:
        return "The optimum stays the same."
    scaled = _times(abs(scale)) + old
    if isinstance(offset, Term):
        start, added = "T", _as_text(offset)
    else:
        start = f"With $m$ {source.items}, t" if source.has_items() else "At the size $m$, t"
        added = f"${_multiple(offset if scale < 0 else abs(Fraction(offset)))}$"
        if scale == 1 and offset > 0 and source.has_items() and target.has_items():
            return (
                f"{start}he best {solution_noun(target)} gets {added} more {target.items} "
                f"{target.verb} than the best {solution_noun(source)} gets {source.items} "
                f"{source.verb}."
            )
    if not offset:
        return f"T{new[1:]} is {'minus ' if scale < 0 else ''}{scaled}."
    joined = "plus" if isinstance(offset, Term) or offset > 0 else "minus"
    relation = f"{scaled} {joined} {added}" if scale > 0 else f"{added} minus {scaled}"
    return f"{start}{new[1:]} is {relation}."


def _way_back(guarantee: Guarantee, source: type[Problem], target: type[Problem]) -> str:
    if guarantee.pointwise and guarantee.scale == 1 and not guarantee.offset:
        return (
            "Every solution, good or bad, keeps its count on the way forward and on the way back."
        )
    if guarantee.pointwise:
        return "The same holds for every solution, good or bad, and the one that it maps to."
    beta = 1 / abs(Fraction(guarantee.scale)) if guarantee.beta is None else guarantee.beta
    return (
        f"If any {solution_noun(target)} misses its optimum by $d$, then the "
        f"{solution_noun(source)} that comes back misses its own by at most "
        f"${_multiple(beta, 'd')}$."
    )


def _size(guarantee: Guarantee, source: type[Problem], target: type[Problem]) -> str:
    if guarantee.size is None or not (source.has_items() and target.has_items()):
        return ""
    many = f"{'at most ' if guarantee.drops else ''}{_times(guarantee.size)}as many {target.items}"
    return f"The new instance has {many} as the old one has {source.items}.".replace(
        f"{target.items} as the old one has {target.items}", f"{target.items} as the old one"
    )


def _errors(guarantee: Guarantee) -> str:
    if guarantee.cost_preserving:
        return (
            "So the reduction is cost preserving: a relative error does not grow on the way back."
        )
    if guarantee.error_factor is None:
        return "No limit is promised on how much a relative error may grow on the way back."
    return (
        f"On the way back, a relative error is multiplied by at most ${guarantee.error_factor}$"
        f"{_condition(guarantee)}. So this is an L-reduction."
    )


def _condition(guarantee: Guarantee) -> str:
    return f", if {_as_text(guarantee.assumes)}" if guarantee.assumes else ""


def _as_text(words: str) -> str:
    return " ".join(words.split()).replace("$", r"\$")


def _times(factor: int | Fraction) -> str:
    return "" if factor == 1 else f"${factor}$ times "


def _multiple(factor: int | Fraction, name: str = "m") -> str:
    """Such as `6m` or `-3m/4`."""
    above, below = Fraction(factor).as_integer_ratio()
    return {1: "", -1: "-"}.get(above, str(above)) + name + (f"/{below}" if below > 1 else "")
