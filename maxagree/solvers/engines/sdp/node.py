"""Bounding one node: rounds of cutting planes, until it is closed or branching is cheaper."""

import numpy as np
from numpy.random import Generator

from maxagree.solvers.engines.sdp.duals import ProvedBound, prove
from maxagree.solvers.engines.sdp.lagrangian import Singles
from maxagree.solvers.engines.sdp.relaxation import Relaxation, WarmStart
from maxagree.solvers.formulas.quadratic import Ints, Quadratic

_WINDOW = 4
"""The progress of the bound is averaged over this number of rounds."""
_HORIZON, _ROOT_HORIZON = 20, 40
"""A node branches if this number of further rounds, at the present pace, would not close it."""
MOST_ROUNDS = 200
"""A node that has crept along for this number of rounds branches in any case."""
_FEWEST_POLISHES, _MOST_POLISHES = 2, 10
"""The polishes for a bound that cannot close the node, and in one attempt to close it."""
_BYTES_PER_COUPLING = 32
"""The form and the relaxation each keep a sparse matrix."""
_RETRY = 4
"""Rounds to wait after an attempt has failed."""
_ROUNDING_INTERVAL = 4
"""At the root, the rounds between two roundings of the vectors to assignments."""
_HYPERPLANES, _CANDIDATES = 32, 3
"""The random hyperplanes of one rounding, and how many of the best go on to a local search."""
_ACCURACY = 5e-4
"""For each vertex, about how near to its limit the bound comes in a reasonable time."""
_TIED_ROUNDS = 12
"""A node that stays that near the incumbent for more rounds holds a tie, and must branch."""
_DECIDED = 0.01
"""In branching, a pair of parallel vectors scores this share of an orthogonal pair."""


class Bounding:
    """A form with its relaxation. The work comes in short steps, so that slices can be short."""

    def __init__(
        self,
        form: Quadratic,
        start: WarmStart,
        rounds: int,
        most_rounds: int,
        is_root: bool,
        random: Generator,
    ) -> None:
        self.form, self.rounds, self._most_rounds = form, rounds, most_rounds
        self.relaxation = Relaxation(form, start, random)
        self.proved: ProvedBound | None = None
        """The best bound so far."""
        self.candidates: list[Ints] = []
        """Vectors of signs from rounding. The caller takes them, and counts them exactly."""
        self._is_root, self._random = is_root, random
        self._values: list[float] = []
        self._polished: Singles | None = None
        self._polishes = self._next_attempt = self._tied_rounds = 0
        self._wants_bound = self._has_stalled = False

    @property
    def nbytes(self) -> int:
        return self.relaxation.warm_start().nbytes + _BYTES_PER_COUPLING * self.form.couplings.nnz

    @property
    def should_branch(self) -> bool:
        return self._has_stalled and self._polished is None

    @property
    def may_pause(self) -> bool:
        """The last round allowed must be finished at once, since a paused node may be lost."""
        return self.rounds < self._most_rounds

    def is_closed(self, cutoff: int) -> bool:
        """Whether it is proved that no assignment here costs less than the cutoff."""
        return self.proved is not None and self.proved.cost >= cutoff

    def step(self, cutoff: int) -> float:
        """One round of cutting planes, or one polish. Returns the milliseconds of counted work."""
        goal, before = self.form.threshold(cutoff) / self.form.scale, self.relaxation.work
        if self._polished is None:
            self._cutting_round(goal)
        else:
            self._polish(self._polished, goal)
        return self.relaxation.work - before

    def branching_pair(self) -> tuple[int, int]:
        """Two heavy vertices whose vectors are nearly orthogonal.

        They come as the later vertex, and the literal of the earlier that it is likelier to equal.
        """
        vectors, norms = self.relaxation.vectors, self.form.norms
        products = vectors @ vectors.T
        scores = np.tril((1 + _DECIDED - np.abs(products)) * np.outer(norms, norms), -1)
        later, earlier = divmod(int(np.nan_to_num(scores, nan=1).argmax()), self.form.n)
        return later, 2 * earlier + int(products[later, earlier] < 0)

    def _cutting_round(self, goal: float) -> None:
        relaxation, n, values = self.relaxation, self.form.n, self._values
        if values:
            relaxation.separate()
        values.append(relaxation.ascend())
        self.rounds += 1
        accuracy = _ACCURACY * n
        if self.form.resolution < accuracy and values[-1] > goal - accuracy and n > 2:
            relaxation.exclude(self._round())
            self._tied_rounds += 1
        self._has_stalled = self._tied_rounds > _TIED_ROUNDS or self._is_slow(goal)
        if self._has_stalled or (self._is_root and len(values) % _ROUNDING_INTERVAL == 1):
            self._round()
        # The root proves a bound whenever its rounds have doubled, in case the run is stopped.
        doubled = len(values) > _WINDOW and len(values).bit_count() == 1
        self._wants_bound = self._has_stalled or (self._is_root and doubled)
        if self._wants_bound or (values[-1] > goal and self.rounds >= self._next_attempt):
            self._polished, self._polishes = relaxation.vectors.copy(), 0

    def _is_slow(self, goal: float) -> bool:
        values = self._values
        if self.rounds >= self._most_rounds:
            return True
        # The root's first values are too high, because its vectors are still far from a minimum.
        if len(values) <= (1 + self._is_root) * _WINDOW:
            return False
        pace = abs(values[-1] - values[-1 - _WINDOW]) / _WINDOW
        return not values[-1] + pace * (_ROOT_HORIZON if self._is_root else _HORIZON) > goal

    def _polish(self, vectors: Singles, goal: float) -> None:
        """Polishing goes on while the dual's value promises to close the node."""
        relaxation, n = self.relaxation, self.form.n
        dual = relaxation.polish(vectors)
        self._polishes += 1
        spare = relaxation.value(dual) - goal
        most = _MOST_POLISHES if spare > 0 else _FEWEST_POLISHES * self._wants_bound
        is_last = self._polishes >= most
        if spare > 0 or (is_last and self._wants_bound):
            proved = prove(
                self.form, relaxation.inequalities, relaxation.excluded, dual, abs(spare)
            )
            relaxation.work += 0.8 + n * n * (n + 500) * 1e-7
            if proved and (self.proved is None or proved.cost > self.proved.cost):
                self.proved = proved
        if is_last:
            self._polished, self._next_attempt = None, self.rounds + _RETRY

    def _round(self) -> Ints:
        """Goemans and Williamson's rounding. Returns the best of the new candidates."""
        vectors = self.relaxation.vectors
        normals = self._random.standard_normal((vectors.shape[1], _HYPERPLANES), np.float32)
        signs = np.where(vectors @ normals > 0, 1, -1)
        costs = (signs * (self.form.couplings @ signs)).sum(axis=0)
        best = np.unique(costs, return_index=True)[1][:_CANDIDATES]
        self.candidates += list(signs.T[best])
        self.relaxation.work += 0.5 + self.form.couplings.nnz * 6e-5
        return signs[:, best[0]]
