"""Exact smallest balls around points of a cloud, and short centres inside them."""

import math
from fractions import Fraction
from itertools import count

import numpy as np

from maxagree.exact.convex import Extremum, enclosing_ball
from maxagree.problems import Ball
from maxagree.solvers.engines.boxes.centres.frames import Cloud
from maxagree.solvers.processing.shortening import roundings, shorten
from maxagree.stopping import Poll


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


def short_center(cloud: Cloud, center: tuple[Fraction, ...], poll: Poll) -> tuple[Fraction, ...]:
    """A centre with few decimal digits that holds the same points, and keeps half of the slack."""
    excess = cloud.compare(np.arange(len(cloud.weights)), center, cloud.squared_radius, poll)
    held = np.flatnonzero(excess <= 0 if cloud.closed else excess < 0)
    ball = smallest_ball(cloud, held, poll)
    slack = (cloud.squared_radius - ball.squared) / 2
    if not slack:  # Only this one centre holds them.
        return ball.point
    # A move by s adds at least s^2 to the squared radius, so coarser rounding rarely fits.
    digits = (math.log10(slack.numerator) - math.log10(slack.denominator)) / 2
    scales = (Fraction(10) ** places for places in count(-math.ceil(digits)))

    def holds_all(rounded: Ball) -> bool:
        return all(
            (cloud.compare(rows, rounded.center, ball.squared + slack, poll) <= 0).all()
            for rows in (np.array(ball.support), held)  # The support rejects most at little cost.
        )

    return shorten(Ball(center), roundings(Ball(ball.point), scales), holds_all).center
