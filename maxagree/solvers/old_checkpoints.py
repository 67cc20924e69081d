"""Opening checkpoints of versions 1 and 2. They are saved again in the newest version.

Such a file names only its searches, and neither its task nor the engine that wrote it. So each
engine is started and stopped at once. The one that recognises the file's last search then returns
the saved solution and bound.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from maxagree.files import FilePath
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Engine, Options
from maxagree.solvers.race import race
from maxagree.solvers.runtime.checkpoint import Checkpoint, Saved
from maxagree.solvers.runtime.search import TreeSearch
from maxagree.solvers.task import Task


def open_any_version(
    path: FilePath, task: Task, options: Options, engines: Iterable[Engine]
) -> Checkpoint:
    """The task's checkpoint, which one of these engines may have written."""
    checkpoint = _AnyVersion(path, task, options.save_interval)
    quiet = replace(options, saved=checkpoint, proof=None, client=None)
    for engine in engines:
        if checkpoint.unrecognised:
            scope = Budget()
            scope.begin_turn(0)
            trial = Task(task.problem, task.margin, scope)
            for _ in race(trial, [engine], quiet, scope):
                scope.stop()
            task.offer(trial.solution)
            task.bound = min(task.bound, trial.bound)
    if checkpoint.unrecognised:
        raise checkpoint.refusal()
    return checkpoint


class _AnyVersion(Checkpoint):
    unrecognised: str | None = None
    """The key of an old file's last search, until an engine resumes it."""

    def resume(self, search: TreeSearch, proving: bool) -> tuple[str, Saved, tuple[str, ...]]:
        key, saved, notes = super().resume(search, proving)
        if key == self.unrecognised:
            self.unrecognised = None
        return key, saved, notes

    def save(self, unsaved: dict[str, str]) -> None:
        if not self.unrecognised:  # Until then it may be the file of another task.
            super().save(unsaved)

    def _load(self, document: dict[str, Any]) -> bool:
        if (version := document["version"]) not in (1, 2):
            return super()._load(document)
        parts = dict(document["parts"]) if version == 2 else _parts_of_version_1(document)
        self.unrecognised = next(reversed(parts), None)
        parts = {key: {"cutoff": -1, "work": 0} | part for key, part in parts.items()}
        return super()._load(self._document() | {"first_version": version, "parts": parts})


def _parts_of_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """It has one search and no proof."""
    jobs = [(node, bound, number) for number, (node, bound) in enumerate(document["jobs"])]
    bound = max([document["incumbent"][0], *(bound for _, bound, _ in jobs)])
    added = {"jobs": jobs, "next_number": len(jobs), "bound": bound, "proof": None}
    return {document["search"]: document | added}
