"""The way in to the search for gadgets, which needs `verify` and so lies in a higher layer."""

from collections.abc import Sequence
from typing import Any

from maxagree.hooks import hook


def find_gadget(
    source: Any,
    target: Any,
    *,
    auxiliaries: int | None = None,
    reference: bool | None = None,
    grid: int | None = None,
    threshold: Any = "-1/2",
    candidates: Sequence[Any] | None = None,
) -> Any:
    """The `Gadget` with the least offset for its scale among the candidates, proved by `verify`.

    It has three more attributes: its `code`, its `candidates` as an instance of the target, and
    the exact `dual` that shows that no gadget on those is better.

    Args:
        source: A `Formula` class or `MaxCut`, or its name.
        target: One of those, `BSH` or `DHem`.
        auxiliaries: New variables for each item. A formula or cut gets as many as can help if that
            is at most 4, and otherwise 1. Points get none.
        reference: Whether all gadgets share a variable. By default only if the target needs one.
        grid: Points have whole coordinates up to this: by default 3 in the plane, and otherwise 1.
        threshold: The t with which an assignment goes forward to a `BSH`.
        candidates: Clauses, edges or points in place of all that there are. The variables or axes
            are the item's, then the auxiliaries, then the reference. A point gets both labels.

    >>> print(find_gadget("maxcut", "max2sat").guarantee.equation)
    opt' = opt + m
    """
    search = hook("search_gadget")
    return search(source, target, auxiliaries, reference, grid, threshold, candidates)
