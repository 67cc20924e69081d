"""What a reduction promises, and how promises compose."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Rational
from typing import Any, Literal

from maxagree.errors import InputError
from maxagree.exact.numbers import quoted, to_fraction

Margins = Literal["kept", "relaxed", "lost"]
_WEAKEST_FIRST: tuple[Margins, ...] = ("lost", "relaxed", "kept")
_UNSET: Any = object()


class Term(str):
    """A quantity or a condition that depends on the source instance, with the text to print.

    >>> from maxagree import MaxE2Sat
    >>> variables = Term("n", lambda formula: formula.n)
    >>> variables(MaxE2Sat(5, [(1, 2)])), str(Guarantee(offset=variables))
    (5, "optimum preserving; opt' = opt + n")
    """

    function: Callable[[Any], Any]

    def __new__(cls, text: str, function: Callable[[Any], Any]) -> Term:
        if not isinstance(text, str) or not text or not callable(function):
            raise InputError('a Term takes a text and a function, as Term("n", lambda p: p.n)')
        term = super().__new__(cls, text)
        term.function = function
        return term

    def __getnewargs__(self) -> Any:
        return str(self), self.function

    def __call__(self, problem: Any) -> Any:
        return self.function(problem)


YES = Term("yes", lambda problem: 1)
"""The threshold in a `Decision`, whose accepted solutions have the value 1."""


@dataclass(frozen=True, kw_only=True)
class Guarantee:
    """How a reduction changes values, size, margins and relative error.

    On a source of size m, a value c corresponds to the value `scale * c + offset * m` in the
    target. Each of the two solution maps does at least as well as that, so the optima correspond
    exactly. The defaults describe a cost-preserving reduction that says nothing of margins.

    With `beta`, no such equation is promised, but only the two inequalities of an L-reduction.
    With `threshold`, the source is a `Decision`, and only its answer is promised.

    >>> Guarantee(offset=6, size=9, floor=Fraction(3, 4)).error_factor
    Fraction(9, 1)
    >>> print(Guarantee(alpha=3, beta=1))
    L-reduction; opt' <= 3*opt; |opt - value| <= |opt' - value'|; relative error grows at most 3
    times
    """

    scale: int | Fraction = 1
    """It is negative if one problem maximises and the other minimises."""
    offset: int | Fraction | Term = 0
    """A number is multiplied by the source's size m. A `Term` is added as it is."""
    size: int | Fraction | None = _UNSET
    """The target's size is `size * m`. None states nothing. The default is 1, but None beside a
    `Term`, a negative scale or `beta`, and for a problem that has no size."""
    drops: bool = False
    """Whether items that are never right may be left out, so that the target is smaller."""
    dimension: int | None = None
    """The number of coordinates or variables gained, if stated. At least one always remains."""
    pointwise: bool = False
    """Whether every solution keeps its count exactly. Otherwise a map may improve a solution."""
    margins: Margins = "lost"
    """`kept`: both maps also hold for counts at the margins mu and mu', so opt_mu corresponds.
    `relaxed`: only the forward map does, which is all that Definition 3.5 asks. `lost`: neither."""
    floor: int | Fraction = 0
    """The source's optimum is at least `floor * m`. That limits the growth of a relative error."""
    alpha: int | Fraction | None = None
    """The target's optimum is at most `alpha` times the source's."""
    beta: int | Fraction | None = None
    """A solution that maps back misses its optimum by at most `beta` times as much as before."""
    assumes: str = ""
    """The condition on the source under which `floor` and `alpha` hold. `verify` can test them
    only if it is a `Term`."""
    threshold: int | Fraction | Term | None = None
    """The answer is yes exactly if the target's optimum is this or better: a Karp reduction."""

    def __post_init__(self) -> None:
        if self.margins not in _WEAKEST_FIRST:
            raise InputError(f"margins: {self.margins!r} is not one of {_WEAKEST_FIRST}")
        for name in ("scale", "offset", "size", "floor", "alpha", "beta", "threshold"):
            value = getattr(self, name)
            if callable(value) and not isinstance(value, Term):
                raise InputError(f'{name}: give the function a text, as Term("n", lambda p: p.n)')
            if not isinstance(value, Rational | Term | None) and value is not _UNSET:
                object.__setattr__(self, name, to_fraction(value, name))
        if self.size is _UNSET:
            counts_items = self.exact and self.scale > 0 and not isinstance(self.offset, Term)
            object.__setattr__(self, "size", 1 if counts_items else None)
        if any(x is not None and x <= 0 for x in (self.size, self.alpha, self.beta)):
            raise InputError("a guarantee needs size > 0, alpha > 0 and beta > 0")
        if not self.scale or not 0 <= self.floor <= 1:
            raise InputError("a guarantee needs a scale that is not 0, and 0 <= floor <= 1")
        if self.is_karp and (self.floor or self.alpha or self.beta):
            raise InputError("a threshold promises the answer only: leave out floor, alpha, beta")
        weak = "a threshold" if self.is_karp else "beta"
        if not self.exact and (self.scale != 1 or self.offset or self.pointwise):
            raise InputError(f"{weak} promises no equation: leave out scale, offset, pointwise")
        if not self.exact and self.margins != "lost":
            raise InputError(f"a guarantee with {weak} cannot carry margins")

    @property
    def exact(self) -> bool:
        """Whether the optima are related by an equation, and not by inequalities only."""
        return self.beta is None and not self.is_karp

    @property
    def is_karp(self) -> bool:
        """Whether only the answer to a `Decision` is promised."""
        return self.threshold is not None

    def threshold_on(self, problem: Any) -> int | Fraction:
        """The value that the image of this source instance reaches exactly if the answer is yes."""
        value = self.threshold(problem) if isinstance(self.threshold, Term) else self.threshold
        return (
            value if type(value) is int else to_fraction(value, f"the threshold {self.threshold}")
        )

    def offset_on(self, problem: Any) -> int | Fraction:
        """What is added to a scaled value of this source instance."""
        if isinstance(self.offset, Term):
            value = self.offset(problem)
            return value if type(value) is int else to_fraction(value, f"the offset {self.offset}")
        if self.offset and not problem.has_size():
            raise InputError(
                f"the offset {self.offset} is a multiple of the size, which a "
                f'{type(problem).__name__} lacks: write Term("{self.offset}", lambda p: ...)'
            )
        return self.offset and self.offset * problem.size

    @property
    def cost_preserving(self) -> bool:
        """Definition 3.2: the profit does not change, but for items that are never right."""
        return self.exact and self.offset == 0 and self.scale == self.size

    @property
    def error_factor(self) -> Fraction | None:
        """The way back multiplies a relative error by at most this. None if nothing limits it."""
        return None if self._alpha is None else self._alpha * self._beta

    @property
    def _alpha(self) -> Fraction | None:
        """The least known limit on opt' / opt: as stated, or from the equation and the floor."""
        known = [] if self.alpha is None else [self.alpha]
        if self.exact and not isinstance(self.offset, Term):
            if self.offset <= 0:
                known.append(self.scale)
            elif self.floor:
                known.append(self.scale + Fraction(self.offset) / self.floor)
        return min((Fraction(alpha) for alpha in known if alpha > 0), default=None)

    @property
    def _beta(self) -> Fraction:
        return abs(1 / Fraction(self.scale)) if self.beta is None else Fraction(self.beta)

    def then(
        self, other: Guarantee, between: Callable[[Any], Any] | None = None, name: str = "next"
    ) -> Guarantee:
        """The guarantee of this reduction followed by another.

        `between` makes the instance that the other one starts from, and `name` is its class.
        An offset that follows dropped items is an upper bound; `Reduced.count` has its value.
        """
        if self.is_karp:
            return Guarantee(threshold=self._threshold_then(other, between, name))
        exact = self.exact and other.exact
        inherited = self._inherited_floor(other)
        inherits = not self.floor and not self.assumes and inherited > 0
        both = Guarantee(
            scale=self.scale * other.scale if exact else 1,
            offset=self._offset_then(other, between, name) if exact else 0,
            beta=None if exact else self._beta * other._beta,
            size=self.size and other.size and self.size * other.size,
            drops=self.drops or other.drops,
            dimension=None
            if self.dimension is None or other.dimension is None
            else self.dimension + other.dimension,
            pointwise=self.pointwise and other.pointwise,
            margins=min(self.margins, other.margins, key=_WEAKEST_FIRST.index),
            floor=min(inherited, Fraction(1)) if inherits else self.floor,
            assumes=_later(other.assumes, between, "") if inherits else self.assumes,
        )
        if both._alpha is not None or self._alpha is None or other._alpha is None:
            return both
        conditions = [self.assumes, _later(other.assumes, between, f"in the {name} instance ")]
        assumes = " and ".join(filter(None, conditions))
        return replace(both, alpha=self._alpha * other._alpha, assumes=assumes)

    def _threshold_then(
        self, other: Guarantee, between: Callable[[Any], Any] | None, name: str
    ) -> int | Fraction | Term | None:
        if other.is_karp:
            if other.threshold is YES or not isinstance(other.threshold, Term):
                return other.threshold
            text = f"({other.threshold} of the {name})"
            return Term(text, lambda problem: other.threshold_on(_apply(between, problem)))
        if not other.exact:
            raise InputError("cannot compose: inequalities do not say what becomes of a threshold")
        # A threshold moves as an offset does.
        own = self.threshold
        as_offset = Guarantee(
            offset=own if isinstance(own, Term) else Term(str(own), lambda _: own)
        )
        return as_offset._offset_then(other, between, name)

    def _inherited_floor(self, other: Guarantee) -> Fraction:
        """The floor of this source that follows from the floor of the other's."""
        if self.drops or not self.exact or self.scale < 0:
            return Fraction(0)
        if self.size is None or isinstance(self.offset, Term) or not other.floor:
            return Fraction(0)
        return Fraction(other.floor * self.size - self.offset) / self.scale

    def _offset_then(
        self, other: Guarantee, between: Callable[[Any], Any] | None, name: str
    ) -> int | Fraction | Term:
        first, second = self.offset, other.offset
        if not isinstance(first, Term) and not isinstance(second, Term):
            if not second:
                return other.scale * first
            if self.size is not None:
                return other.scale * first + second * self.size

        def total(problem: Any) -> int | Fraction:
            later = other.offset_on(_apply(between, problem)) if second else 0
            return other.scale * self.offset_on(problem) + later

        words = [_times(other.scale, first) if isinstance(first, Term) else ""]
        words.append(_times(other.scale * first, "m") if not isinstance(first, Term) else "")
        if isinstance(second, Term):
            words.append(f"({second} of the {name})")
        else:
            words.append(_times(second, f"(m of the {name})"))
        return Term(_sum(*words), total)

    @property
    def kind(self) -> str:
        """`Karp reduction`, `cost preserving`, `L-reduction`, or else `optimum preserving`."""
        if self.is_karp:
            return "Karp reduction"
        if self.cost_preserving:
            return "cost preserving"
        return "optimum preserving" if self.error_factor is None else "L-reduction"

    @property
    def equation(self) -> str:
        """Such as `opt' = opt + 6*m`. It is empty if there is none."""
        if self.threshold is YES:
            return "the answer stays the same"
        if self.is_karp:
            return f"yes exactly if opt' reaches {self.threshold}"
        offset = self.offset if isinstance(self.offset, Term) else _times(self.offset, "m")
        terms = [_times(self.scale, "opt"), offset][:: 1 if self.scale > 0 else -1]
        return f"opt' = {_sum(*terms)}" if self.exact else ""

    def __str__(self) -> str:
        condition = f" if {self.assumes}" if self.assumes else ""
        parts = [self.kind, self.equation]
        if self.alpha is not None:
            parts.append(f"opt' <= {_times(self.alpha, 'opt')}{condition}")
        if self.beta is not None:
            parts.append("|opt - value| <= " + _times(self.beta, "|opt' - value'|"))
        if self.size is not None:
            parts.append(f"m' {'<=' if self.drops else '='} {_times(self.size, 'm')}")
        if self.size is not None or self.margins != "lost":
            parts.append(f"margins {self.margins}")
        if (self.offset or not self.exact) and self.error_factor is not None:
            parts.append(f"relative error grows at most {self.error_factor} times{condition}")
        return "; ".join(filter(None, parts))


def _apply(between: Callable[[Any], Any] | None, problem: Any) -> Any:
    if between is None:
        raise InputError(f"a term of a later step has no value on {quoted(problem)}: use a chain")
    return between(problem)


def _later(condition: str, between: Callable[[Any], Any] | None, prefix: str) -> str:
    """A condition on the instance in between, as a condition on the source."""
    if not isinstance(condition, Term):
        return condition and prefix + condition
    return Term(prefix + condition, lambda problem: condition(_apply(between, problem)))


def _times(factor: int | Fraction, name: str) -> str:
    if not factor or factor == 1:
        return str(name) if factor else ""
    name = f"({name})" if isinstance(name, Term) and " " in name else name
    return f"-{name}" if factor == -1 else f"{factor}*{name}"


def _sum(*terms: str) -> str:
    return " + ".join(filter(None, terms)).replace("+ -", "- ")
