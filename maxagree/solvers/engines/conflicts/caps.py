"""Caps on errors, in the search's rows. The required rows are one more cap, with the limit 0."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from maxagree.numerics.wolfe import Indices
from maxagree.solvers.processing.rows import Rows


class Caps(NamedTuple):
    """A mask of wrong rows is allowed when ``weights @ wrong <= limits``."""

    weights: Indices
    limits: Indices
    numbers: Indices
    """Of the caps in the certificate. Those that nothing can break are left out here."""

    @staticmethod
    def of(rows: Rows) -> Caps:
        weights, limits = rows.weights[1:], (rows.limits - rows.lost)[1:]
        numbers = np.flatnonzero(limits < weights.sum(axis=1))
        return Caps(weights[numbers], limits[numbers], numbers)

    def spare(self, wrong: np.ndarray) -> Indices:
        """How much more weight each cap lets be wrong. It is negative for a cap that is broken."""
        return self.limits - self.weights @ wrong

    def allow(self, wrong: np.ndarray) -> bool:
        return not len(self.limits) or bool((self.spare(wrong) >= 0).all())

    def too_heavy(self, wrong: np.ndarray) -> np.ndarray:
        """The rows that cannot be wrong as well."""
        return np.asarray((self.weights > np.maximum(self.spare(wrong), 0)[:, None]).any(axis=0))

    def needed_first(self, order: Indices) -> Indices:
        """Move to the front the earliest rows that are enough to meet each cap."""
        if not len(self.limits):
            return order
        weights = self.weights[:, order]
        from_here_on = weights[:, ::-1].cumsum(axis=1)[:, ::-1]
        needed = (weights > 0) & (from_here_on > self.limits[:, None])
        urgency = needed.any(axis=0).astype(int) + (weights > self.limits[:, None]).any(axis=0)
        return order[np.argsort(-urgency, kind="stable")]
