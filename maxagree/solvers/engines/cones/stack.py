"""The arrays of one compiled depth-first search.

Frame 0 holds the job's rows, frame 1 is the job's cone, and frame k + 1 is a child of frame k.
Each frame owns a block of `table`, with a column for each generator and a few more. A column lists
the frame's undecided rows, followed by zeros up to a whole vector.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.numerics.alignment import aligned
from maxagree.numerics.simd import WIDTH
from maxagree.numerics.transcript import NUMBER_BYTES, Transcript

# These columns follow the d values: a row's weight, its multiplier in the bound, its place in
# frame 0, and its weight in each cap. A half inherits all of those, and `Stack.sources` has one
# entry for each. One last column holds the values at the point where the frame splits.
WEIGHT, MULTIPLIER, PLACE, FIRST_CAP = range(4)
# For every WIDTH rows, the single-precision copy has the d values, the weights, the multipliers,
# and 1 over each row's largest value.
INVERSE_NORM, EXTRA_VECTORS = 2, 3

UNSEEN = -1

FINISHED, PAUSED, STALLED, PROMISING, NEEDS_ONE_CONFLICT, FULL = range(6)
"""Why a search returns. Unless it has finished, the top frame is UNSEEN, and has no line yet."""
CLOSED, INFEASIBLE, BRANCHED, AGAIN = range(6, 10)
"""What else the look at one frame can give."""

MOST_RATIO = 2.0**40
"""The terms of a split stay far below 2^53, so that they are exact in doubles."""

FRAME = np.dtype(
    [
        ("start", np.int64),  # Its block begins at this place in the table.
        ("stride", np.int64),  # Its columns are this far apart.
        ("size", np.int64),  # The number of its undecided rows.
        ("weight", np.float64),  # They have this weight together.
        ("pairs", np.int64),  # The pairs of them that are opposite, as only caps allow.
        ("errors", np.int64),  # Rows of this weight are wrong throughout the cone.
        ("lower_bound", np.int64),  # No direction in the cone has fewer errors.
        ("free", np.int64),  # The generators that may still take either sign.
        ("idle", np.int64),  # The splits in a row that have decided no row.
        ("same_errors_from", np.int64),  # This is the oldest frame with the same errors.
        ("p", np.int64),  # The split is at a times generator p plus b times generator q.
        ("q", np.int64),
        ("a", np.float64),
        ("b", np.float64),
        ("largest", np.float64),  # No value at the split is larger.
        ("visits", np.int64),  # The children entered so far, or UNSEEN.
        ("number", np.int64),  # It was entered as the node with this number.
        ("proof_start", np.int64),  # Its lines begin at this place in the transcript.
        # Only the search with a margin uses the rest.
        ("end", np.int64),  # The table is unused from this place on.
        ("low", np.float64),  # It stands for the margins above `low`, up to `high`.
        ("high", np.float64),
        ("middle", np.float64),  # That range is split here.
        ("wrong", np.int64),  # The number of its wrong rows, which begin `Tree.wrong`.
        ("lightest", np.float64),  # No undecided row weighs less.
        ("spread", np.float64),  # An undecided row's value varies by this much, on average.
        ("gap", np.float64),  # The linear rows overstate a value by at most this much.
        ("branching", np.int64),
        ("children", np.int64),
        ("has_multipliers", np.bool_),  # The dual bound was computed, and is in `lower_bound`.
    ],
    align=True,
)

CAP = np.dtype(
    [
        ("slack", np.float64),  # Undecided rows of this weight may be wrong. It is a whole number.
        ("dual", np.float64),  # This is the cap's dual variable.
        ("usual_dual", np.float64),  # At this value a row weighs as much here as in the objective.
        ("can_bind", np.bool_),  # The undecided rows weigh more than the slack.
    ],
    align=True,
)

STATE = np.dtype(
    [
        ("depth", np.int64),
        ("nodes", np.int64),
        ("work", np.int64),  # The unit is one pass over a vector of rows.
    ],
    align=True,
)


class Room(NamedTuple):
    """A search that runs out of frames or of room for its lines pauses. That is rare with these."""

    frames: int = 320
    transcript_bytes: int = 2**24


USUAL_ROOM = Room()


class Stack(NamedTuple):
    state: np.ndarray
    frames: np.ndarray
    caps: np.ndarray
    """For each frame, the state of each cap on errors. Without constraints there are none."""
    table: np.ndarray
    sources: np.ndarray
    """Where in the table the columns of the cone that is being entered are."""
    lengths: np.ndarray
    """For each frame, the length given to each generator; 0 for one that helps no row."""
    mixes: np.ndarray
    """For each frame, convex weights on the scaled generators: the point that looks best."""
    singles: np.ndarray
    """The top frame's rows in single precision: scaled, negated, and a vector at a time."""
    sums: np.ndarray
    """Vectors of partial sums: one for each generator, and more in `compressed_leaves`."""
    ascent: np.ndarray
    """Scratch for the bound: a few numbers for each generator."""
    pairs: np.ndarray
    """The top frame's rows that are followed by their opposites."""
    mixed_terms: np.ndarray
    """For each of the top frame's rows, its terms in the bound, averaged by the mix."""
    precedes_opposite: np.ndarray
    """Whether the row at each place in frame 0 is the opposite of that at the next place."""
    shifts: np.ndarray
    rows: np.ndarray
    """With `shifts`, what a certificate needs to know of the row at each place in frame 0."""
    reach: np.ndarray
    """How large a value at each of the job's generators could be if none of its terms cancelled."""
    newton: np.ndarray
    """Scratch for `compressed_leaves`."""
    transcript: Transcript


def empty_stack(
    d: int, size: int, weights: np.ndarray, proving: bool, room: Room = USUAL_ROOM
) -> Stack:
    """Room for a search on `size` rows. `weights` has the objective's, and then each cap's."""
    stride = (size // WIDTH + 2) * WIDTH
    inherited = d + FIRST_CAP + len(weights) - 1
    text = room.transcript_bytes + 4 * NUMBER_BYTES * size if proving else 0
    stack = Stack(
        state=np.array([(1, 0, 0)], STATE),
        frames=np.zeros(room.frames, FRAME),
        caps=np.zeros((room.frames, len(weights) - 1), CAP),
        # Memory that is never touched costs nothing, and a search that runs out of it just pauses.
        table=aligned(np.empty, stride * (inherited + 1) * (2 * d + 8) + 2**18),
        sources=np.arange(inherited) * stride,
        lengths=np.empty((room.frames, d)),
        mixes=np.empty((room.frames, d), np.float32),
        singles=aligned(np.empty, stride * (d + EXTRA_VECTORS), kind=np.float32),
        sums=aligned(np.empty, d * (d + 4) * WIDTH, kind=np.float32),
        ascent=np.zeros((5, d), np.float32),
        pairs=np.empty(size, np.int64),
        mixed_terms=aligned(np.empty, stride, kind=np.float32),
        precedes_opposite=np.zeros(size, np.bool_),
        shifts=np.empty(size, np.int32),
        rows=np.empty(size, np.int64),
        reach=np.full(d, np.inf),
        newton=np.empty((d + 5, d)),
        transcript=Transcript.of_size(text),
    )
    stack.frames["stride"][0] = stride
    if len(weights) > 1:
        means = np.maximum(weights.sum(axis=1) / np.maximum((weights > 0).sum(axis=1), 1), 1)
        stack.caps["dual"] = stack.caps["usual_dual"] = means[0] / means[1:]
    return stack


def undecided_places(stack: Stack, depth: int) -> np.ndarray:
    """Where in frame 0 the undecided rows of a frame are."""
    frame = stack.frames[depth]
    start = frame["start"] + (stack.lengths.shape[1] + PLACE) * frame["stride"]
    return stack.table[start : start + frame["size"]].astype(int)
