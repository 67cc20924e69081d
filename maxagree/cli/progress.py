"""The live line that shows a search's objective, bound and time."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any


def _line(form: str, delay: float = 0.3, **settings: Any) -> Any:
    """A tqdm line on a terminal. Elsewhere it is None, which spares the import."""
    if not sys.stderr.isatty():
        return nullcontext()
    from tqdm import tqdm

    return tqdm(bar_format=form, leave=False, delay=delay, miniters=0, **settings)


@contextmanager
def live_line(waiting: Sequence[Any] = ()) -> Iterator[Callable[[Any], None] | None]:
    """A `progress` callback for `solve`, or None when standard error is not a terminal.

    It speaks in the units of the first problem that is `waiting`, or without one in counts.
    """

    def show(now: Any) -> None:
        from maxagree.display.wording import number_text

        name, units = (
            (waiting[0].objective_name, waiting[0].objective_at) if waiting else ("count", int)
        )
        best, bound = (
            "none" if x in (None, -1) else number_text(units(x)) for x in (now.count, now.bound)
        )
        text = f"{name} {best}   bound {bound}   {now.seconds:.1f} s   (Ctrl-C stops)"
        line.set_description_str(text, refresh=False)
        line.update(0)

    with _line("{desc}") as line:
        yield None if line is None else show


@contextmanager
def share_line(name: str) -> Iterator[Callable[[Any], None] | None]:
    """A `progress` callback that shows the share done and the time left, on a terminal only."""
    form = "{desc}   {percentage:.0f}%   {elapsed}, {remaining} left"
    with _line(form, desc=name, total=1) as line:
        yield None if line is None else lambda now: line.update((now.share or 0) - line.n)


@contextmanager
def stages(total: int) -> Iterator[Callable[[str], None]]:
    """A function that names each stage of a long conversion as it begins, on a terminal only."""

    def begin(name: str) -> None:
        if line is not None:
            line.set_description_str(name, refresh=False)
            line.update(1)

    form = "{desc}   step {n} of {total}   {elapsed}"
    with _line(form, delay=1e-9, total=total, mininterval=0) as line:
        yield begin


def erase_line() -> None:
    """Make room for other output while the live line is showing."""
    if sys.stderr.isatty():
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)
