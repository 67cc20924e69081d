"""Doing many tasks: in this process, in several, or on a Dask cluster."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from typing import Any, TypeVar

from maxagree.errors import require
from maxagree.solvers.budget import Budget
from maxagree.solvers.runtime.child import ChildDied, Link, messages
from maxagree.solvers.runtime.cluster import MOST_LOSSES
from maxagree.stopping import Poll, Stop, never

Key = TypeVar("Key")
Answer = TypeVar("Answer")
Tasks = Mapping[Key, Callable[[Poll], Answer]]
"""Functions that can be pickled. Each calls its `Poll` now and then, so that it can be ended."""
Arrivals = Generator[tuple[Key, Answer | None], None, None]


def run_all(tasks: Tasks[Key, Answer], jobs: int = 1, client: Any = None) -> Arrivals[Key, Answer]:
    """Yield each task's key and answer as it ends, with None if its process has died.

    Closing the generator abandons the rest.
    """
    if client is not None:
        return _on_cluster(tasks, client)
    if jobs > 1:
        return _in_processes(tasks, jobs)
    return ((key, task(never)) for key, task in tasks.items())


def _in_processes(tasks: Tasks[Key, Answer], jobs: int) -> Arrivals[Key, Answer]:
    """Each thread here waits for a process. Those need no `__main__` guard in the user's script."""
    everything = Budget()

    def in_child(task: Callable[[Poll], Answer]) -> Answer | None:
        try:
            (answer,) = messages(_send_answer, (task,), everything.child())
        except (ChildDied, ValueError):
            return None
        return answer

    with ThreadPoolExecutor(jobs) as pool:
        futures = {pool.submit(in_child, task): key for key, task in tasks.items()}
        try:
            for future in as_completed(futures):
                yield futures[future], future.result()
        finally:
            everything.stop()
            pool.shutdown(cancel_futures=True)


def _send_answer(link: Link, task: Callable[[Poll], Any]) -> None:
    link.send(task(never))


def _on_cluster(tasks: Tasks[Key, Answer], client: Any) -> Arrivals[Key, Answer]:
    distributed = require("distributed", "cluster")
    rest = dict(tasks)
    for _ in range(MOST_LOSSES):
        futures = {client.submit(_on_worker, task, pure=False): key for key, task in rest.items()}
        try:
            for future in distributed.as_completed(futures, loop=client.loop):
                with suppress(distributed.KilledWorker):
                    key, answer = futures[future], future.result()
                    del rest[key]
                    yield key, answer
        finally:
            client.cancel(list(futures))
    yield from ((key, None) for key in rest)


def _on_worker(task: Callable[[Poll], Answer]) -> Answer:
    """Dask cannot stop a running task, and an abandoned search might run for years."""
    worker = require("distributed", "cluster").get_worker()
    status = worker.state.tasks[worker.get_current_task()]

    def poll() -> None:
        if status.state == "cancelled":
            raise Stop

    return task(poll)
