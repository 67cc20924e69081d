"""A margin, made linear in one box.

A unit row a is right if ``a.w >= margin * |w|``. The right side is convex, so it is at least its
tangent at the centre of the box. Taking the tangent off every row gives rows without a margin, each
positive wherever the true one is right. What is lost shrinks with the square of the box's width.

All of it is in integers, so that a checker can find the same rows undecided.
"""

import math

from maxagree.numerics.kernels import inner
from maxagree.numerics.simd import WIDTH, keep_loops_rolled, load, magnitude, store, zeros
from maxagree.solvers.engines.boxes.directions.stack import (
    FIRST_WEIGHT,
    MOST_HALVINGS,
    SPREAD,
    SURELY_RIGHT,
    VALUE,
    Stack,
)


@inner
def move_tangent(stack: Stack, depth: int) -> None:
    """Replace the parent's tangent in the rows of a new box by its own."""
    keep_loops_rolled()  # type: ignore[call-arg]
    node, parent, metric, table = (
        stack.nodes[depth],
        stack.nodes[depth - 1],
        stack.metric,
        stack.table,
    )
    d, face, axis = stack.dimension, stack.nodes[1].entered_by // 2, node.entered_by // 2
    halvings = 0
    if depth > 1:
        axis, halvings = axis + (axis >= face), node.halvings[axis]
    store(node.centre, 0, load(parent.centre, 0))
    node.centre[axis] += (1 - 2 * (node.entered_by % 2)) << (MOST_HALVINGS - halvings)

    image, squared = stack.wrong, 0  # The centre in the data's coordinates, times the margin.
    for k in range(d):
        entry = 0
        for j in range(d):
            entry += metric[j, k] * node.centre[j]
        entry >>= MOST_HALVINGS
        image[k], squared = entry, squared + entry * entry
    length = int(math.sqrt(squared)) - 1
    while length * length <= squared or length < 1:
        length += 1
    at_centre, radius = 0, 0
    for j in range(d):
        entry = 0
        for k in range(d):
            entry += metric[j, k] * image[k]
        node.tangent[j] = entry // length
        at_centre += (node.tangent[j] - parent.tangent[j]) * node.centre[j]
        if j != face:
            radius += (metric[j, d] >> node.halvings[j - (j > face)]) + 1
    # Within r of a point of length L, a length exceeds its tangent by at most r^2 / (2 (L - r)).
    error = radius * radius // (2 * (length - radius)) if length > 2 * radius else 2 * radius
    node.right_above, node.curvature = SURELY_RIGHT + error, 2 * error / (radius + 1)

    start, stride = node.start, node.stride
    coefficients = start + (FIRST_WEIGHT + len(stack.limits)) * stride
    for i in range(0, node.size, WIDTH):
        spread = zeros(table, 0) + d
        for j in range(d - 1):
            axis, at = j + (j >= face), coefficients + j * stride + i
            coefficient = load(table, at) - (node.tangent[axis] - parent.tangent[axis])
            store(table, at, coefficient)
            spread += magnitude(coefficient) >> node.halvings[j]
        at = start + VALUE * stride + i
        store(table, at, load(table, at) - (at_centre >> MOST_HALVINGS))
        store(table, start + SPREAD * stride + i, spread)
    stack.state[0].work += 2 * d * (node.size // WIDTH + d)
