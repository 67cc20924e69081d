"""What became of a claim."""

import sysconfig
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Status = Literal["passed", "undecided", "failed"]
STATUSES: tuple[Status, ...] = ("passed", "undecided", "failed")

RULES = {
    "instance": "`instance` must give the same valid target each time, of the promised size.",
    "answer": "The image must have the answer yes exactly if the instance has.",
    "optimum": "The two optima must be related by the guarantee's equation.",
    "forward": "`forward` must turn each solution into a feasible one that is as good as promised.",
    "back": "`back` must do as well as promised from any solution, not only those of `forward`.",
    "relative error": "`floor` and `alpha` must hold on every instance that meets `assumes`.",
    "unchanged source": "No map may change the instance that it is given.",
}
"""What the claims that a student meets demand."""
_LIBRARIES = (str(Path(__file__).parents[1]), *map(sysconfig.get_path, ("stdlib", "purelib")))


@dataclass(frozen=True)
class Finding:
    """What became of one claim. `solution` is the one that refutes it, if one does."""

    claim: str
    status: Status
    detail: str
    solution: Any = None


Verdict = tuple[Status, str] | tuple[Status, str, Any]


class Fault(Exception):
    """One of the reduction's maps misbehaved. The arguments are a message and a solution."""


def described(error: BaseException) -> str:
    """The error, with the last line of the user's code that led to it."""
    errors = [error] if error.__cause__ is None else [error, error.__cause__]
    frames = [frame for each in errors for frame in traceback.extract_tb(each.__traceback__)]
    own = [frame for frame in frames if not frame.filename.startswith((*_LIBRARIES, "<"))]
    return repr(error) + (
        f" in {Path(own[-1].filename).name}, line {own[-1].lineno}" if own else ""
    )
