"""`Required` and `MaxErrors` as the box search sees them: weight that the ball must hold."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from maxagree.problems import DOB
from maxagree.problems.constraint_arrays import Cap, ConstraintArrays
from maxagree.problems.constraints import MaxErrors


@dataclass(frozen=True)
class Caps:
    """A ball meets cap k if the `cap_weights[k]` of its points add up to at least `needs[k]`.

    The required rows come first, as a cap of 0. Caps that no ball can pass are left out.
    """

    cap_weights: np.ndarray
    needs: np.ndarray
    given: list[Cap]
    """The same on the problem's rows. Of several rows at one point, a cap may have only some."""
    row_weights: np.ndarray
    point: np.ndarray
    """For each row, the number of its distinct point."""

    @classmethod
    def of(cls, problem: DOB, point: np.ndarray, points: int) -> Caps:
        weights, arrays = problem.weights, ConstraintArrays.of(problem)
        every = Cap(arrays.required, 0), *arrays.caps
        caps = [cap for cap in every if weights[cap.rows].sum() > cap.most]
        cap_weights = np.zeros((len(caps), points), np.int64)
        for line, cap in zip(cap_weights, caps, strict=True):
            np.add.at(line, point[cap.rows], weights[cap.rows])
        needs = cap_weights.sum(axis=1) - np.array([cap.most for cap in caps], np.int64)
        return cls(cap_weights, needs, caps, weights, point)

    def __len__(self) -> int:
        return len(self.needs)

    def held_by(self, points: np.ndarray) -> np.ndarray:
        return self.cap_weights[:, points].sum(axis=1)

    def are_met_by(self, points: np.ndarray) -> bool:
        return bool((self.held_by(points) >= self.needs).all())

    def on_rows(self, kept: np.ndarray, wrong: np.ndarray) -> list[MaxErrors]:
        """What the caps ask of the rows in the mask `kept`, once those in `wrong` are lost."""
        return [
            MaxErrors(most - int(self.row_weights[rows & wrong].sum()), rows[kept].tolist())
            for rows, most in self.given
            if rows[kept].any()
        ]
