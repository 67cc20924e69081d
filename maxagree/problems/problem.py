"""The interface of every problem, the package's own and a user's."""

from __future__ import annotations

import copy
import math
import reprlib
from abc import ABC
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from numbers import Real
from random import Random
from typing import Any, ClassVar, NamedTuple, Self
from weakref import WeakValueDictionary

import numpy as np

from maxagree.errors import InputError
from maxagree.exact.margin import Margin
from maxagree.exact.numbers import quoted
from maxagree.hooks import hook
from maxagree.problems.constraints import Constraint
from maxagree.problems.meaning import attribute_names, overrides

USERS_CLASSES: WeakValueDictionary[str, type[Problem]] = WeakValueDictionary()
"""The newest class of each name that a user has defined, so that its files can be opened."""


class Provenance(NamedTuple):
    """How a problem was read. It is no part of the instance, but results repeat it."""

    label: str | None = None
    """The name of the column that the labels came from."""
    label_number: int | None = None
    notes: tuple[str, ...] = ()
    hard_weight: int | None = None
    """The weight that hard clauses were given, if they were softened. No other clause has it."""
    encoding: Any = None
    """How the table's rows became the points: an `Encoding`, which `predict` repeats."""
    path: str | None = None
    """The file that it was read from, which no output may replace."""


class Problem(ABC):
    """An instance of an optimisation problem.

    A problem of your own keeps any data, and defines `value`, `solutions` and `random`, and
    `feasible` and `sense` if it needs them. The package's own are each a `CountingProblem`.
    """

    name: ClassVar[str]
    """The class's name in files and on the command line."""
    sense: ClassVar[str] = "max"
    """Whether to maximise the value, `max`, or to minimise it, `min`."""
    goal: ClassVar[str] = ""
    """What is asked, in one sentence."""
    solution_type: ClassVar[type] = object
    items: ClassVar[str]
    """What the items are called: points, clauses or edges."""
    verb: ClassVar[str] = "right"
    """What a satisfied item is: right, true or cut."""
    objective_name: ClassVar[str] = "count"
    """What the field calls the number that `objective_at` gives."""

    weights: np.ndarray
    constraints: tuple[Constraint, ...] = ()
    """What a solution must meet to be feasible. `count` ignores them."""
    _provenance: Provenance = Provenance()
    _takes_constraints: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if _is_shipped(cls):
            return
        if cls.sense not in ("max", "min"):
            raise InputError(f"{cls.__name__}: sense is 'max' or 'min', not {quoted(cls.sense)}")
        if vars(cls).keys() & {"value", "sense"}:  # The base's objective speaks of another value.
            for name in {"objective_at", "objective_name", "objective_sense"} - vars(cls).keys():
                setattr(cls, name, vars(Problem)[name])
        # Only a subclass of one of the package's problems goes by the name of its base.
        shipped_names = (vars(base).get("name") for base in cls.__mro__ if _is_shipped(base))
        if "name" not in vars(cls) and not any(shipped_names):
            cls.name = cls.__name__
        USERS_CLASSES[cls.name] = cls
        for field in vars(cls).get("__annotations__", {}).keys() - vars(cls).keys():
            if hasattr(Problem, field):
                raise InputError(f"{cls.__name__}: {_taken(field)}")

    @classmethod
    def has_items(cls) -> bool:
        """Whether the value of a solution is the weight of the items that it gets right."""
        return False

    @classmethod
    def has_size(cls) -> bool:
        """Whether there is a `size`, the m in which guarantees are stated."""
        return overrides(cls, Problem, "size")

    @property
    def size(self) -> int:
        """The m in which guarantees are stated."""
        raise self._lacks("weighted items: define `size`")

    @property
    def stated_size(self) -> int | None:
        """The `size`, or None if the class has none."""
        return self.size if self.has_size() else None

    @property
    def counted_items(self) -> int:
        """The number of items whose weights make up the value: 0 if it is a value of its own."""
        return len(self) if self.has_items() else 0

    @property
    def value_noun(self) -> str:
        """What a solution's value is called in a sentence: `count` or `value`."""
        return "count" if self.has_items() else "value"

    @property
    def instance_text(self) -> str:
        """The instance in a few words, such as `4 clauses over 2 variables`."""
        return ", ".join(f"{name}={reprlib.repr(value)}" for name, value in self._data().items())

    def __len__(self) -> int:
        raise TypeError(f"a {type(self).__name__} has no items to count")

    def __bool__(self) -> bool:
        return True

    @property
    def dimension(self) -> int:
        """The papers' n: the number of coordinates or of variables."""
        raise self._lacks("`dimension`")

    def satisfied(self, solution: Any, margin: Any = 0) -> np.ndarray:
        """For each item, whether the solution gets it right with at least this margin."""
        raise self._lacks("items, so no item is right or wrong")

    def value(self, solution: Any) -> int:
        """The whole number to maximise or minimise."""
        raise self._lacks("`value(self, solution)`: define it, to say how good a solution is")

    def count(self, solution: Any, margin: Any = 0) -> int:
        """The solution's `value`, which is checked to be a whole number."""
        self.exact_margin(margin)
        value = self.value(solution)
        if not isinstance(value, Real | np.bool_) or not abs(value) < math.inf or value % 1:
            raise InputError(f"{type(self).__name__}.value gave {quoted(value)}: no whole number")
        return int(value)

    def objective_at(self, count: int) -> int | Fraction:
        """The number that a paper prints for a solution with this count, such as a cut or a cost.

        A better count is a better objective, so a bound on the one gives a bound on the other.
        """
        return count

    @property
    def objective_sense(self) -> str:
        """Whether a greater objective is better, `max`, or a smaller one, `min`."""
        return self.sense

    def solutions(self) -> Iterable[Any]:
        """Every candidate solution, feasible or not. With these, `solve` can enumerate."""
        raise self._lacks("`solutions(self)`: define it, to list the candidate solutions")

    @classmethod
    def random(cls, size: int, rng: Random) -> Self:
        """A random instance of about this size, drawn with `rng`. `verify` tests on these."""
        return hook("sample")(cls, size, rng)

    def profit(self, solution: Any, margin: Any = 0) -> Fraction:
        """The papers' objective: count / size."""
        return Fraction(self.count(solution, margin), self.size)

    def subject_to(self, *constraints: Constraint) -> Self:
        """A new problem that also has these constraints, from `maxagree.constraints`."""
        for constraint in constraints:
            if not isinstance(constraint, Constraint):
                raise InputError(f"{quoted(constraint)} is not a constraint, such as Required([0])")
        if constraints and not self._takes_constraints:
            raise self._lacks("items to constrain: define `feasible`")
        problem = copy.copy(self)
        if constraints:
            problem._set(constraints=(*self.constraints, *constraints))
        for constraint in problem.constraints:
            constraint.check(problem)
        return problem

    def unconstrained(self) -> Self:
        """The same problem without its constraints."""
        problem = copy.copy(self)
        vars(problem).pop("constraints", None)
        return problem

    def feasible(self, solution: Any, margin: Any = 0) -> bool:
        """Whether the solution is allowed at all."""
        return True

    def take(self, indices: Sequence[int] | np.ndarray) -> Self:
        """The same problem on the items with these indices."""
        raise self._lacks("`take`, so it cannot be cut into parts")

    def formulate(
        self,
        margin: Any = 0,
        *,
        model: str | None = None,
        conflicts: Any = None,
        epsilon: Any = None,
        time_limit: float | None = None,
    ) -> Any:
        """This problem as a `Formulation`: a model to print, change, export, solve and decode.

        Args:
            margin: Count only points with at least this margin.
            model: `compact` (the default), `covering`, `separability`, `max-margin`, or for
                formulas and graphs `semidefinite`.
            conflicts: For the covering model: the result of `solve(problem, method="covering")`,
                or sets of rows counted from 0. Without it, a small instance lists all its own.
            epsilon: For the compact model: how far a point must clear the boundary. Without it, a
                short search first finds a solution for the model to keep. If no compact model can
                keep it, the default is the covering model.
            time_limit: In seconds, for that search. Without it, 5 seconds, and 60 for conflicts.
        """
        return hook("formulate")(self, margin, model, conflicts, epsilon, time_limit)

    def solution_text(self, solution: Any) -> str:
        """A solution as one readable line, for summaries and lessons."""
        return hook("describe")(self, solution)

    def picture(self, solution: Any, margin: Margin, title: str) -> Any:
        """The matplotlib `Figure` that `plot` and `explain` show. `solution` may be None."""
        return hook("draw")(self, solution, margin, title)

    def exact_margin(self, value: Any) -> Margin:
        """The given margin, if this problem can test it exactly. Only points have margins."""
        if Margin.of(value):
            raise InputError(f"{type(self).__name__} is not geometric, so it has no margin")
        return Margin.of(0)

    def _lacks(self, what: str) -> InputError:
        return InputError(f"{type(self).__name__} has no {what}")

    def _data(self) -> dict[str, Any]:
        """The attributes that make up the instance, without those that only cache something."""
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property | Provenance)
        }

    def _expect(self, solution: Any) -> None:
        if not isinstance(solution, self.solution_type):
            raise InputError(
                f"a solution of {type(self).__name__} has the type {self.solution_type.__name__}, "
                f"not {quoted(solution)}"
            )

    def _set(self, **attributes: Any) -> None:
        for value in attributes.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        self.__dict__.update(attributes)

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        self._set(**attributes)  # Copying and pickling make arrays writeable.

    def __setattr__(self, name: str, value: Any) -> None:
        """A class of the user's own may keep its data as usual, but not in the package's place."""
        base = next(kind for kind in type(self).__mro__ if _is_shipped(kind))
        if base is type(self) or (base is not Problem and name in attribute_names(base)):
            raise AttributeError(f"a {type(self).__name__} is immutable: build a new one")
        if hasattr(Problem, name):
            raise InputError(f"{type(self).__name__}: {_taken(name)}")
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)
        super().__delattr__(name)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Problem) or type(self) is not type(other):
            return False
        if self is other:
            return True
        mine, theirs = self._data(), other._data()
        return mine.keys() == theirs.keys() and all(_same(mine[k], theirs[k]) for k in mine)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.instance_text})"

    def _repr_html_(self) -> str:
        return hook("html")(self)

    def __hash__(self) -> int:
        return hash(self.name)


def _is_shipped(kind: type) -> bool:
    return kind.__module__.startswith("maxagree.problems.")


def _taken(name: str) -> str:
    return f"`{name}` has a meaning in every Problem, so give your data another name"


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        return np.array_equal(a, b)
    if hasattr(a, "adj") and type(a) is type(b):  # Graphs of networkx compare by identity.
        return (a.adj, a.nodes, a.graph) == (b.adj, b.nodes, b.graph)
    return bool(a == b)
