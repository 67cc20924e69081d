"""Dropping the repeats of a pattern, as on a lattice, where every place would be a tie.

Space is cut into tiles that are as wide as the ball, so a ball lies within a *block* of two tiles
along each axis. Blocks that hold the same points and weights, up to a shift, have equally good
balls. So only the points of one block of each kind are kept.
"""

import math
from itertools import product

import numpy as np

from maxagree.exact.duplicates import merge_equal
from maxagree.proofs.stream import line
from maxagree.solvers.engines.boxes.centres.cloud import Cloud
from maxagree.stopping import Poll

_MOST_AXES = 4
"""A point is in 2^d blocks."""
_MOST_NODES_PER_POINT = 8
"""Points that fill less of their lattice than one node in this number seldom repeat."""


def drop_repeats(cloud: Cloud, poll: Poll) -> tuple[Cloud, list[bytes]]:
    """The points that are left, and the lines for the certificate."""
    above, below = cloud.points.numerators, cloud.points.denominators
    if above.dtype == object or above.shape[1] > _MOST_AXES or (below != below[0]).any():
        return cloud, []
    # A sample tells the spacing well enough, since any side of the tiles is sound.
    some = above[:: 1 + len(above) // 997]
    spacings = np.maximum(np.gcd.reduce(some - some[0], axis=0), 1).tolist()
    extents = np.ptp(some, axis=0).tolist()
    nodes = math.prod(extent // step + 1 for extent, step in zip(extents, spacings, strict=True))
    diameter = math.isqrt(math.ceil(4 * cloud.squared_radius * int(below[0]) ** 2)) + 1
    if nodes > _MOST_NODES_PER_POINT * len(cloud) or 4 * diameter > max(extents):
        return cloud, []
    # An even number of spacings is also a period of a lattice whose rows are staggered.
    sides = [-(-diameter // (2 * step)) * 2 * step for step in spacings]
    if max(sides) >= 2**62:
        return cloud, []
    tiles, places = np.divmod(above, sides)
    tiles -= tiles.min(axis=0) - 1
    shape = (tiles.max(axis=0) + 2).tolist()
    if math.prod(shape) > 4 * _MOST_NODES_PER_POINT * len(cloud):
        return cloud, []
    tile = np.ravel_multi_index(tuple(tiles.T), shape)
    patterns = _patterns(tile, np.column_stack([places, cloud.lines.T]), math.prod(shape), poll)
    # The margin of empty tiles keeps a block that wraps around from joining distant points.
    corners = np.ravel_multi_index(tuple(np.array([*product((0, 1), repeat=len(shape))]).T), shape)
    blocks = np.arange(len(patterns) - corners[-1])[:, None] + corners
    firsts = merge_equal(patterns[blocks], np.ones(len(blocks), np.int64), poll).firsts
    kept = np.flatnonzero(np.isin(tile, blocks[firsts]))
    if 2 * len(kept) > len(cloud):
        return cloud, []
    return cloud.take(kept), [line("tiles", [below[0], *sides])]


def _patterns(tile: np.ndarray, contents: np.ndarray, tiles: int, poll: Poll) -> np.ndarray:
    """A number for each tile, which is equal for tiles whose rows of `contents` are."""
    order = np.lexsort([*contents.T, tile])
    poll()
    text = contents[order].tobytes()
    ends = (np.bincount(tile, minlength=tiles).cumsum() * contents[0].nbytes).tolist()
    numbers: dict[bytes, int] = {}
    pieces = (text[start:end] for start, end in zip([0, *ends], ends, strict=False))
    return np.array([numbers.setdefault(piece, len(numbers)) for piece in pieces])
