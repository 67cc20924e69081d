"""What all pictures share: the colours, a figure whose text stays text, and saving it."""

import io
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from os.path import commonprefix
from pathlib import Path
from typing import Any

from maxagree.errors import InputError, require
from maxagree.files import FilePath, atomic, check_writable

# Blue and orange stay apart for colour-blind readers, and the markers differ in shape too.
BLUE, ORANGE, RED, INK, GREY = "#0072b2", "#e69f00", "#c8102e", "#1c2430", "#8a94a0"

_SUFFIXES = (".png", ".svg", ".pdf")
_STYLE = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "font.size": 13,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.labelsize": 12,
    "ytick.labelsize": 12,
    "legend.fontsize": 12,
    "legend.frameon": False,
}


@contextmanager
def canvas(width: float = 6.4, height: float = 5.6) -> Iterator[Any]:
    """Yield a matplotlib Figure that pyplot knows nothing of. `$` is no mathematics in it."""
    with require("matplotlib", "plot").rc_context(_STYLE):
        from matplotlib.figure import Figure

        figure: Any = Figure(figsize=(width, height), layout="constrained")
        # Without pyplot, a notebook would show only the figure's repr.
        figure._repr_png_ = partial(render, figure, "png", 90)
        yield figure


def label(text: str, width: int = 40) -> str:
    """A user's name on one line of limited length."""
    text = text if text.isprintable() else repr(text)
    return text if len(text) <= width else text[: width - 1] + "…"


def distinct_labels(names: Sequence[str], width: int = 40) -> list[str]:
    """Labels that stay apart: where names begin alike, the cut moves into what they share."""
    cuts, third = [label(name, width) for name in names], width // 3
    alike = defaultdict(set)
    for name, cut in zip(names, cuts, strict=True):
        alike[cut].add(name)
    labels = []
    for name, cut in zip(names, cuts, strict=True):
        shared = len(commonprefix(list(alike[cut]))) if len(alike[cut]) > 1 else 0
        start = max(third, min(shared - third // 2, len(name) - (width - third - 1)))
        labels.append(label(f"{name[:third]}…{name[start:]}", width) if shared else cut)
    if len(set(labels)) < len(set(names)):
        return [label(f"{k}: {text}", width) for k, text in enumerate(labels, start=1)]
    return labels


def finish(figure: Any, axes: Any, title: str) -> None:
    """Add the title, and under the picture a legend of everything that has a label."""
    figure.suptitle("\n".join(textwrap.fill(line, 50) for line in title.splitlines()), size=16)
    handles, names = axes.get_legend_handles_labels()
    if handles:
        longest = max(map(len, names))
        columns = 4 if longest <= 9 else 3 if longest <= 17 else 2 if longest <= 30 else 1
        legend = figure.legend(
            handles,
            names,
            loc="outside lower center",
            ncols=columns,
            columnspacing=1.2,
            handlelength=1.4,
        )
        for handle in legend.legend_handles:
            if hasattr(handle, "set_sizes"):
                handle.set_sizes([80])


def render(figure: Any, kind: str, dpi: int = 150) -> bytes:
    """The figure as the bytes of a PNG, SVG or PDF file."""
    stream = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The picture shows a box there.
        figure.savefig(stream, format=kind, dpi=dpi)
    return stream.getvalue()


def check_picture_path(path: FilePath) -> str:
    """The format that the suffix names, if a picture can be written there."""
    suffix = Path(path).suffix.lower()
    if suffix not in _SUFFIXES:
        raise InputError(f"{path}: the name of a picture must end in .png, .svg or .pdf")
    check_writable(path)
    require("matplotlib", "plot")
    return suffix[1:]


def save(figure: Any, path: FilePath) -> None:
    """Write the figure whole or not at all, in the format that the suffix names."""
    data = render(figure, check_picture_path(path))
    with atomic(path) as scratch:
        scratch.write_bytes(data)
