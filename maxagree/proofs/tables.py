"""For the checker of contingency tables: the loop that every subset goes through.

It is plain Python on integer arrays, which `proofs.compiled.tables` also compiles as it stands.
"""

import numpy as np


def passing_pairs(
    codes: np.ndarray,
    starts: np.ndarray,
    nets: np.ndarray,
    rare: np.ndarray,
    rare_starts: np.ndarray,
    later: np.ndarray,
    needed: int,
    pairs: np.ndarray,
) -> int:
    """List the pairs of earlier columns with which the cells' majorities gain at least `needed`.

    Args:
        codes: For each column and point, the number of its value.
        starts: Where each column begins in the list of the values of all columns.
        nets: For each point and listed value that it has, its gain if it is called positive.
        rare: For each column in turn, the points whose value is not number 0.
        rare_starts: Where each column begins in `rare`.
        later: The other columns of the subsets, in increasing order, and then the number of all.
        needed: The least gain that lets a pair pass.
        pairs: Receives the pairs. Their number is returned.
    """
    points, earlier = len(nets), later[0]
    cell_of, cells, most_values = np.zeros(points, np.int64), 1, 1
    for j in later[:-1]:
        for i in range(points):
            cell_of[i] += cells * int(codes[j, i])
        cells *= starts[j + 1] - starts[j]
    for j in range(earlier):
        most_values = max(most_values, starts[j + 1] - starts[j])
    whole = np.zeros((cells, starts[earlier]), np.int32)
    for i in range(points):
        cell = cell_of[i]
        for value in range(starts[earlier]):
            whole[cell, value] += nets[i, value]

    parts = np.zeros((cells * most_values, starts[earlier]), np.int32)
    gains, listed = np.zeros(starts[earlier], np.int32), 0
    for second in range(1, earlier):
        width, values = starts[second], starts[second + 1] - starts[second]
        for part in range(cells, cells * values):
            for value in range(width):
                parts[part, value] = 0
        for i in rare[rare_starts[second] : rare_starts[second + 1]]:
            own = cells * int(codes[second, i]) + cell_of[i]
            for value in range(width):
                parts[own, value] += nets[i, value]
        for value in range(width):
            gains[value] = 0
        for cell in range(cells):
            for value in range(width):
                parts[cell, value] = whole[cell, value]
            for part in range(cell + cells, cells * values, cells):
                for value in range(width):
                    parts[cell, value] -= parts[part, value]
                    gains[value] += max(parts[part, value], 0)
            for value in range(width):
                gains[value] += max(parts[cell, value], 0)
        for first in range(second):
            gain = 0
            for value in range(starts[first], starts[first + 1]):
                gain += gains[value]
            if gain >= needed:
                pairs[listed, 0], pairs[listed, 1] = first, second
                listed += 1
    return listed
