"""Certificate lines written from inside a kernel, as text in a fixed buffer."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maxagree.numerics.kernels import inner

NUMBER_BYTES = 21
"""The most that one number takes: a space, a sign and 19 digits."""
_SPACE, _ZERO = b" 0"


class Transcript(NamedTuple):
    """The lines so far. Kernels check no bounds, so a writer must first call `has_room`."""

    text: NDArray[np.uint8]
    used: NDArray[np.int64]

    @classmethod
    def of_size(cls, size: int) -> "Transcript":
        """An empty transcript. One of size 0 stands for "no certificate is wanted"."""
        return cls(np.empty(size, np.uint8), np.zeros(1, np.int64))

    def take(self) -> bytes:
        """The lines written since the last call."""
        lines = self.text[: self.used[0]].tobytes()
        self.used[0] = 0
        return lines


@inner
def has_room(transcript: Transcript, numbers: int) -> bool:
    """Whether this count of further numbers fits. A tag or an end of line counts as a number."""
    size = len(transcript.text)
    return size == 0 or transcript.used[0] + numbers * NUMBER_BYTES <= size


@inner
def write_byte(transcript: Transcript, byte: int) -> None:
    """Append a one-letter tag, or the end of a line."""
    if len(transcript.text):
        transcript.text[transcript.used[0]] = byte
        transcript.used[0] += 1


@inner
def write_number(transcript: Transcript, number: int) -> None:
    """Append a space and a number that is not negative."""
    if len(transcript.text) == 0:
        return
    start = transcript.used[0]
    end, rest = start + 1, number // 10
    while rest:
        end, rest = end + 1, rest // 10
    transcript.text[start] = _SPACE
    for place in range(end, start, -1):
        transcript.text[place] = _ZERO + number % 10
        number //= 10
    transcript.used[0] = end + 1
