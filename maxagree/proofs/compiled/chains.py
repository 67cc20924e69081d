"""The plain checkers' loops over chains of implications and over cliques, compiled.

They use no arithmetic in floats.
"""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from maxagree.numerics.kernels import kernel
from maxagree.proofs.forms import Loops


class CompiledLoops(Loops):
    """For lines that come in blocks."""

    @staticmethod
    @cache
    def ready(loop: Callable[..., Any]) -> Callable[..., Any]:
        return kernel(_nrt=False)(loop)

    @staticmethod
    def take_run(lines: Any, codes: Mapping[str, int]) -> np.ndarray:
        """All such lines that are whole and in memory. A huge number becomes the greatest int64."""
        run = _pattern("".join(codes)).match(lines.ahead())
        if run is None:
            return Loops.take_run(lines, codes)
        text = bytes(run[0])
        lines.skip(text.count(b"\n"), len(text))
        for tag, code in codes.items():
            text = text.replace(tag.encode(), b"%d" % code)
        return np.fromstring(text, np.int64, sep=" ")


@cache
def _pattern(tags: str) -> re.Pattern[bytes]:
    return re.compile(b"(?:[%b] [0-9 ]*+\n)++" % tags.encode())
