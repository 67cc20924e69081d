"""Exploring a tree on the workers of a Dask cluster.

The frontier stays with the client. A job counts as open until its result has come back, so a
lost worker loses time and nothing else: Dask runs its tasks again elsewhere, and the jobs of a
task that Dask gives up go back to the frontier.
"""

import pickle
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import Any

import numpy as np

from maxagree.errors import require
from maxagree.solvers.runtime.frontier import Frontier, NumberedJob
from maxagree.solvers.runtime.search import Found, Job, SliceResult, TreeSearch

_TASK_SECONDS = 0.5
"""Long beside a round trip through the scheduler, and short enough to pass on new incumbents."""
_MOST_SLICES = 50
"""A task also ends after the time of these slices, if `Options.slice` makes that sooner."""
_MOST_JOBS_IN_A_TASK = 64
"""A task seldom gets through more, and those that it does not reach travel for nothing."""
MOST_LOSSES = 3
"""Dask gives a task up after a few deaths of its workers. If it does so this often with nothing
gained in between, the workers cannot do the work, and the client does it."""

# One step for each job in turn, where the jobs that a step opens join the end of the queue.
_Report = tuple[list[SliceResult], Found]


def explore_on_cluster(
    search: TreeSearch, frontier: Frontier, client: Any, go_on: Callable[[], bool]
) -> str | None:
    """Search while `go_on`. If the cluster fails first, say how, with all jobs put back."""
    if not go_on():
        return None
    distributed = require("distributed", "cluster")
    failures = 0
    while failures < MOST_LOSSES:
        nodes = frontier.nodes
        try:
            _farm_out(search, frontier, client, go_on)
            return None
        except distributed.KilledWorker:
            failures = 1 if frontier.nodes > nodes else failures + 1
        except _Disconnected:
            return "the cluster's scheduler was lost"
    return "the cluster's workers kept dying"


class _Disconnected(Exception):
    """The client no longer reaches its scheduler."""


@contextmanager
def _connected(client: Any) -> Iterator[None]:
    """Dask reports a lost scheduler by many kinds of error, and some are a plain `Exception`."""
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError | CancelledError) or client.status != "running":
            raise _Disconnected from error
        raise


def _farm_out(
    search: TreeSearch, frontier: Frontier, client: Any, go_on: Callable[[], bool]
) -> None:
    distributed = require("distributed", "cluster")
    tasks: dict[Any, list[NumberedJob]] = {}
    taken: list[NumberedJob] = []  # Jobs that have left the frontier, and have no task yet.
    with _connected(client):
        # Sent as a task, because Dask cannot replace scattered data that dies with its worker.
        shared = client.submit(pickle.loads, pickle.dumps(search), pure=False)
    try:
        while go_on():
            with _connected(client):
                # Two tasks for each thread hide the round trips. Workers may come and go.
                slots = 2 * max(1, sum(client.nthreads().values()))
                while len(tasks) < slots and (taken := _share(frontier, slots)):
                    jobs = [numbered.job for numbered in taken]
                    rounds = list(iter(frontier.heuristic_round, None))
                    known = frontier.incumbent, frontier.cutoff
                    order = (jobs, rounds, *known, frontier.effort, frontier.proving)
                    tasks[client.submit(_work, shared, order, pure=False)], taken = taken, []
                with suppress(TimeoutError):
                    distributed.wait(list(tasks), timeout=0.2, return_when="FIRST_COMPLETED")
            for task in sorted(filter(lambda task: task.done(), tasks), key=_has_failed):
                with _connected(client):
                    report = task.result()
                _replay(frontier, tasks.pop(task), report)
    finally:
        frontier.put(chain(taken, *tasks.values()))
        with suppress(_Disconnected), _connected(client):
            client.cancel([shared, *tasks])


def _has_failed(task: Any) -> bool:
    return task.status != "finished"


def _share(frontier: Frontier, slots: int) -> list[NumberedJob]:
    share = min(1 + len(frontier) // slots, _MOST_JOBS_IN_A_TASK)
    return list(islice(iter(frontier.take, None), share))


def _work(
    search: TreeSearch, order: tuple[list[Job], list[int], Found, int, float, bool]
) -> _Report:
    """On a worker: the given jobs, most urgent first, and then whatever they leave open."""
    given, rounds, incumbent, cutoff, effort, proving = order
    for round in rounds:
        incumbent = _better(incumbent, search.improve(round, incumbent))
    jobs = list(given)
    steps = []
    deadline = time.monotonic() + min(_TASK_SECONDS, _MOST_SLICES * effort / 1000)
    for job in jobs:
        best = np.array([max(incumbent.count, cutoff)], dtype=np.int64)
        step = search.work(job, best, effort, proving)
        incumbent = _better(incumbent, step.found)
        steps.append(step)
        jobs += step.open
        if time.monotonic() > deadline:
            break
    return steps, incumbent


def _better(incumbent: Found, found: Found) -> Found:
    return found if found.count > incumbent.count else incumbent


def _replay(frontier: Frontier, taken: list[NumberedJob], report: _Report) -> None:
    steps, incumbent = report
    frontier.offer(incumbent)
    for place, step in enumerate(steps):
        taken += frontier.record(taken[place], step)
    frontier.put(taken[len(steps) :])
