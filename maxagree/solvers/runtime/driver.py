"""Exploring a tree: the one loop that gives every search its threads, checkpoints and proof."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any

from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Options, Resumable
from maxagree.solvers.runtime.checkpoint import Saved
from maxagree.solvers.runtime.cluster import explore_on_cluster
from maxagree.solvers.runtime.frontier import Frontier, Snapshot
from maxagree.solvers.runtime.search import Explored, Found, Incumbent, TreeSearch

_IDLE_SECONDS = 0.05
"""A thread without a job looks this often whether the budget has ended."""


def explore(
    search: TreeSearch,
    first: Found,
    shared: Incumbent,
    options: Options,
    budget: Budget,
    *,
    solution_of: Callable[[Found], Any] | None = None,
    unit: int = 1,
    forecast: Callable[[Frontier], float | None] = lambda frontier: None,
    collect: Callable[[Any], None] | None = None,
    heuristic_rate: float = 1,
) -> Resumable[Explored]:
    """Search until the best known count is proved, or until the budget ends.

    If the search ends, `options.proof` has received the piece of every job, including those that
    earlier runs closed. The lines before and after them are the engine's, on every run.

    Args:
        search: The tree.
        first: The engine's own best solution, or `NOTHING`.
        shared: The task, whose solution need not be found again. So the bound that is returned may
            exceed the count of the search's own solution, although the search has ended.
        options: The threads, cluster, checkpoint and certificate.
        budget: It is charged with the work, receives the progress, and says when to pause.
        solution_of: Turns what the search finds into a solution for the task. Without it, the
            task's solutions are of the search's own kind.
        unit: The task's count for each 1 that the search counts.
        forecast: Estimates the search's whole cost at a pause.
        collect: Called in this process with the `byproduct` of every step.
        heuristic_rate: How often `search.improve` is called, as a share of the usual.
    """
    checkpoint, proof = options.saved, options.proof
    if checkpoint:
        key, saved, notes = checkpoint.resume(search, proving=proof is not None)
    else:
        saved, notes = Saved(Snapshot.at_start(first, search.roots()), None), ()
    log = saved.proof.append if saved.proof else proof.raw if proof else None
    rate = heuristic_rate if options.heuristics else 0
    frontier = Frontier(saved.snapshot, log, collect, options.slice, rate)
    frontier.offer(first)
    client, charged = options.client, 0.0

    def learn() -> None:
        if solution_of is None:
            frontier.offer(shared.solution)
        frontier.raise_cutoff(shared.count // unit)
        frontier.limit_bound(shared.bound // unit)

    def publish() -> None:
        if unit * (found := frontier.incumbent).count > max(shared.count, -1):
            shared.offer(found if solution_of is None else solution_of(found))
        if checkpoint:
            checkpoint.update(key, frontier.snapshot())

    def is_open() -> bool:
        nonlocal charged
        budget.spend(frontier.work - charged)
        charged = frontier.work
        budget.report(max(unit * frontier.incumbent.count, -1), max(unit * frontier.bound, -1))
        if checkpoint and checkpoint.is_due:
            publish()
            checkpoint.save(budget.unsaved)
        return not frontier.finished and not budget.should_stop()

    def go_on() -> bool:
        return is_open() and budget.turn_left > 0

    learn()
    while True:
        # Most instances end within one slice, sooner than threads or workers could start.
        if not frontier.is_hard:
            _Threads(search, frontier).run(1, lambda: go_on() and not frontier.is_hard)
        if client is None:
            _Threads(search, frontier).run(options.threads, go_on)
        elif failure := explore_on_cluster(search, frontier, client, go_on):
            notes += (f"{failure}, so the search went on in this process",)
            client = None
            continue
        if frontier.finished or budget.cut_short:
            break
        publish()
        with checkpoint.pausing(key) if checkpoint else nullcontext():
            yield forecast(frontier)
        learn()
    if checkpoint:
        checkpoint.update(key, frontier.snapshot())
    if proof and saved.proof and frontier.finished:
        proof.splice(saved.proof.members())
    return Explored(frontier.incumbent, frontier.bound, frontier.nodes, notes)


class _Threads:
    """Threads that share a frontier. The caller's thread is one of them."""

    def __init__(self, search: TreeSearch, frontier: Frontier) -> None:
        self._search = search
        self._frontier = frontier
        self._changed = threading.Condition()
        self._done = False

    def run(self, threads: int, go_on: Callable[[], bool]) -> None:
        with ThreadPoolExecutor(threads) as pool:
            others = [pool.submit(self._serve, go_on) for _ in range(threads - 1)]
            self._serve(go_on)
        for other in others:
            other.result()  # Raises what that thread raised.

    def _serve(self, go_on: Callable[[], bool]) -> None:
        try:
            while self._slice(go_on):
                pass
        finally:
            with self._changed:
                self._done = True
                self._changed.notify_all()

    def _slice(self, go_on: Callable[[], bool]) -> bool:
        search, frontier = self._search, self._frontier
        with self._changed:
            if self._done or not go_on():
                return False
            round = frontier.heuristic_round()
            taken = frontier.take() if round is None else None
            if round is None and taken is None:
                self._changed.wait(_IDLE_SECONDS)
                return True
        if taken is not None:
            step = search.work(taken.job, frontier.best, frontier.effort, frontier.proving)
            with self._changed:
                frontier.put(frontier.record(taken, step))
                self._changed.notify_all()
        elif round is not None:
            found = search.improve(round, frontier.incumbent)
            with self._changed:
                frontier.offer(found)
        return True
