"""Verifying the reductions in many files, each in a process of its own.

A file that hangs, crashes or cannot be imported then costs only its own rows. That is no sandbox:
the files' code runs with all the rights of the user.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from types import ModuleType
from typing import Any

from maxagree.errors import InputError
from maxagree.formats.source import naming
from maxagree.reductions import loading
from maxagree.solvers.budget import Budget
from maxagree.solvers.runtime.child import ChildDied, Link, messages
from maxagree.verification.assignments import check_task
from maxagree.verification.verifying import verify
from maxagree.verification.watchdog import Overdue, supervise, watched

Row = dict[str, Any]
_IMPORT_SECONDS = 30


def submissions(arguments: Iterable[str], handouts: Iterable[str] = ()) -> list[str]:
    """The files that these arguments name. A folder stands for its Python files, but handouts."""
    given = {Path(loading.split(handout)[0]).name for handout in handouts}
    files: list[str] = []
    for argument in arguments:
        if Path(argument).is_dir():
            inside = sorted(f for f in Path(argument).glob("[!_.]*.py") if f.name not in given)
            if not inside:
                raise InputError(f"{argument}: there is no Python file in this folder")
            files += map(str, inside)
        elif loading.is_source_file(argument) and Path(loading.split(argument)[0]).is_file():
            files.append(argument)
        else:
            raise InputError(f"{argument}: there is no such Python file or folder")
    return files


def load_task(assignment: str) -> Any:
    """The class that `FILE.py:Task` names. The name is optional if the file has only one."""
    file, found = loading.split(assignment)[0], loading.definitions(assignment)
    if len(found) != 1:
        raise InputError(f"{file}: name the assignment's class, as {file}:Task")
    (task,) = found.values()
    with naming(file):
        check_task(task)
    return task


def grade(
    submission: str, seconds: float, handouts: list[str], assignment: str | None, settings: Any
) -> Iterator[Row]:
    """One row for each reduction in the file, or one for the file if it gives none.

    The file may import the `handouts` and the assignment, wherever those are.
    """
    folders = []
    for handout in filter(None, [assignment, *handouts]):
        if not (path := Path(loading.split(handout)[0])).is_file():
            raise InputError(f"{path}: there is no such file")
        folders.append(str(path.resolve().parent))
    file, name = loading.split(submission)
    waiting: list[str] = [name]
    late = _row("undecided", f"the file was stopped after its time limit of {seconds:g} s")
    call = (str(Path(file).resolve()), name, folders, assignment, settings)
    try:
        with closing(messages(_verify_file, call, Budget(seconds))) as news:
            for message in news:
                if isinstance(message, list):
                    waiting = message
                    continue
                yield {"file": file, "reduction": waiting.pop(0), **message}
                if not waiting:
                    return  # Leaving now ends the process, which no other file may share.
    except ChildDied:
        late = _row("error", "its process ended without an answer")
    yield from ({"file": file, "reduction": name, **late} for name in waiting)


def _verify_file(
    link: Link, file: str, name: str, folders: list[str], assignment: str | None, settings: Any
) -> None:
    """In the second process: send the names of the reductions, and then a row for each."""
    sys.path += folders  # The submission's own folder comes later, so it cannot replace a handout.
    task, handout = None, {}
    if assignment:
        task, path = load_task(assignment), loading.split(assignment)[0]
        # What the submission imports must be these very classes, and not those of a second run.
        module = sys.modules.setdefault(Path(path).stem, loading.run(path))
        owners = [module, task, *task.source.__mro__, *task.target.__mro__]
        handout = {
            owner: dict(vars(owner)) for owner in owners if isinstance(owner, type | ModuleType)
        }

    def definitions() -> dict[str, Any]:
        with watched(_IMPORT_SECONDS, lambda: "importing the file"):
            return loading.definitions(f"{file}:{name}")

    try:
        found = supervise(definitions, Budget())
    except Overdue as late:
        return link.send(_row("undecided", str(late)))
    except InputError as error:
        reason = str(error).removeprefix(f"{file}: ")
        if isinstance(error.__cause__, ModuleNotFoundError):
            reason += "; if that is a file of yours, name it with --load"
        return link.send(_row("error", reason))
    if not found:
        return link.send(_row("error", "it defines no subclass of Reduction"))
    link.send(list(found))
    for each, definition in found.items():
        try:
            report = verify(loading.built(each, definition), assignment=task, **settings)
            row = report.to_dict() | {"reason": report.reason, "text": str(report)}
            row["route"] = report.reduction.route
        except (Exception, SystemExit) as error:
            row = _row("error", loading.explained(error, Path(file)))
        if changed := next(_changed(handout), ""):
            row = _row("failed", f"assignment: the submission changes `{changed}` of the handout")
        link.send(row)
    return None


def _changed(before: dict[Any, dict[str, Any]]) -> Iterator[str]:
    """The attributes of these modules and classes that were set since they were copied."""
    for owner, old in before.items():
        new = vars(owner)
        for name in sorted(new.keys() | old.keys()):
            is_rule = isinstance(owner, type) or callable(old.get(name))
            if is_rule and not name.startswith("__") and new.get(name) is not old.get(name):
                yield name


def _row(status: str, reason: str) -> Row:
    return {"ok": False, "status": status, "proved": False, "steps": [], "reason": reason}
