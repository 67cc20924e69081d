"""Exact smallest balls around points of a cloud, and short centres inside them."""

import math
from contextlib import suppress
from fractions import Fraction
from itertools import count

import numpy as np

from maxagree.exact.convex import Extremum, enclosing_ball
from maxagree.exact.numbers import over_one_denominator
from maxagree.problems import Ball
from maxagree.solvers.engines.boxes.centres.cloud import Cloud, center_of
from maxagree.solvers.processing.shortening import roundings, shorten
from maxagree.solvers.runtime import Found
from maxagree.solvers.task import Task
from maxagree.stopping import Poll, Stop

_MOST_SUPPORT = 16
"""A centre is moved to that of the smallest ball only if that rests on this few points."""


def smallest_ball(cloud: Cloud, rows: np.ndarray, poll: Poll) -> Extremum:
    """The smallest closed ball around the rows, with its support as rows of the cloud.

    Few points matter, so start from the first few and keep adding those that lie farthest out.
    """
    batch = 4 * (cloud.points.shape[1] + 1)
    chosen, guess = rows[:batch].tolist(), range(0)
    while True:
        ball = enclosing_ball([cloud.points[i] for i in chosen], guess=guess, poll=poll)
        support = [chosen[i] for i in ball.support]
        excess = cloud.compare(rows, ball.point, ball.squared, poll)
        outside = np.flatnonzero(excess > 0)
        if not len(outside):
            return ball._replace(support=tuple(support))
        roughly = (excess[outside] / excess[outside].max()).astype(float)
        chosen = support + rows[outside[np.argsort(-roughly)[:batch]]].tolist()
        guess = range(len(support))


def short_ball(task: Task, cloud: Cloud, found: Found, poll: Poll) -> Ball | None:
    """The ball that was found, with a short centre if there is time to seek one."""
    if not found.witness:
        return None
    ball = Ball(center_of(found))
    with suppress(Stop):
        held = np.flatnonzero(task.problem.satisfied(ball, task.margin))
        return _shortened(ball, cloud.take(held), poll)
    return ball


def _shortened(ball: Ball, held: Cloud, poll: Poll) -> Ball:
    """A centre with few decimal digits that holds these points, and keeps half of the slack."""
    every, center = np.arange(len(held)), ball.center
    if min(held.points.shape) <= _MOST_SUPPORT:
        center = smallest_ball(held, every, poll).point
    # These are the R^2 - |x - center|^2, rounded down to the denominator of the first.
    below = held.points.denominators.astype(object) ** 2
    slacks = -held.compare(every, center, held.squared_radius, poll) * below[0] // below
    unit = below[0] * over_one_denominator(center)[1] ** 2 * held.squared_radius.denominator
    slack, farthest = Fraction(slacks.min(), 2 * unit), np.argsort(slacks)
    if not slack:  # Some point is at the very radius.
        return Ball(center)
    # A move by s adds at least s^2 to the smallest squared radius, so coarser rounding rarely fits.
    digits = (math.log10(slack.numerator) - math.log10(slack.denominator)) / 2
    scales = (Fraction(10) ** places for places in count(-math.ceil(digits)))

    def holds_all(rounded: Ball) -> bool:
        return all(
            (held.compare(rows, rounded.center, held.squared_radius - slack, poll) <= 0).all()
            for rows in (farthest[:_MOST_SUPPORT], every)  # The first few reject most cheaply.
        )

    return shorten(ball, roundings(Ball(center), scales), holds_all)
