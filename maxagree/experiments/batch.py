"""Solving many instances, here or on a cluster, keeping each result as it ends."""

from __future__ import annotations

import hashlib
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from maxagree.errors import InputError
from maxagree.experiments.runs import file_stem, folder_at
from maxagree.experiments.workers import run_all
from maxagree.files import FilePath, WriteError, atomic
from maxagree.formats.results import read_result
from maxagree.formats.writing import write
from maxagree.problems import Problem, Result
from maxagree.proofs.statement import Statement
from maxagree.solvers.progress import Goal
from maxagree.solvers.runtime.checkpoint import remove_checkpoint
from maxagree.solvers.solving import solve, with_unsaved
from maxagree.solvers.ties import with_ties_restored
from maxagree.stopping import Poll, never

_OWN_SEARCH = ("seed", "solver", "start", "tie_tolerance")
_DEFAULTS = {"threads": 1, "target": None, "gap": None}
"""The other settings that a stored result must share with a run, to stand for it."""
_Answer = tuple[Result, bytes]
"""A result, and its certificate if that is not in its file yet."""


def solve_many(
    problems: Mapping[str, Problem] | Iterable[tuple[str, Problem] | Problem],
    *,
    checkpoint: FilePath | None = None,
    certificate: FilePath | None = None,
    client: Any = None,
    **options: Any,
) -> Iterator[tuple[str, Result]]:
    """Solve each named problem, and yield its name and result, in the order given.

    Args:
        problems: The instances by name. One without a name is `instance 1`, `instance 2`, ...
        checkpoint: A folder. Each result is written there as it ends. Run again with the same
            options, a batch skips what is proved or has had its time limit, and resumes the rest.
        certificate: A folder for the certificates.
        client: A `dask.distributed.Client`. Each instance goes whole to one worker.
        options: Those of `solve`. The time limit is for each instance.
    """
    folders = [None if path is None else folder_at(path) for path in (checkpoint, certificate)]
    listed = enumerate(problems.items() if isinstance(problems, Mapping) else problems, 1)
    named = ((f"instance {i}", x) if isinstance(x, Problem) else x for i, x in listed)
    entries = [_Entry(name, problem, options, *folders) for name, problem in named]
    ended = {entry: result for entry in entries if (result := entry.finished())}
    rest = [entry for entry in entries if entry not in ended]
    arrivals = run_all({entry: entry.task(client is not None) for entry in rest}, client=client)
    for entry in entries:
        while entry not in ended:
            arrived, answer = next(arrivals)
            ended[arrived] = arrived.keep(*answer or arrived.after_losses())
        yield entry.name, ended[entry]
        if ended[entry].interrupted:
            return


def _stem(name: str, problem: Problem, options: dict[str, Any]) -> str:
    """The name of an instance's files. More time or threads resume the same search."""
    # The fingerprint keeps apart equal names, changed data and different margins.
    fingerprint = Statement.of(problem, problem.exact_margin(options.get("margin", 0))).fingerprint
    words = re.sub(r"\W+", "_", Path(name).stem)[:80]
    method, start = options.get("method", "auto"), options.get("start")
    stem = f"{words}-{file_stem(getattr(method, 'name', method))}-{fingerprint[:12]}"
    given = options | {"start": getattr(start, "solution", start)}
    if own := {key: given[key] for key in _OWN_SEARCH if given.get(key)}:
        stem += "-" + hashlib.sha256(repr(own).encode()).hexdigest()[:8]
    return stem


class _Entry:
    """One instance of a batch, and its files."""

    def __init__(
        self,
        name: str,
        problem: Problem,
        options: dict[str, Any],
        saved: Path | None,
        proofs: Path | None,
    ) -> None:
        self.name, self.problem, self.options = name, problem, options
        stem = _stem(name, problem, options) if saved or proofs else ""
        self.result_file = saved and saved / f"{stem}.json"
        self.checkpoint = saved and saved / f"{stem}.checkpoint"
        self.certificate = proofs and proofs / f"{stem}.cert"

    def task(self, is_remote: bool) -> Callable[[Poll], _Answer]:
        if is_remote:
            sent = {key: value for key, value in self.options.items() if key != "progress"}
            return partial(_on_worker, self.problem, sent, bool(self.certificate))
        files: Any = {"certificate": self.certificate, "checkpoint": self.checkpoint}
        return lambda poll: (solve(self.problem, **files, **self.options), b"")

    def after_losses(self) -> _Answer:
        result, proof = self.task(is_remote=False)(never)
        note = "the cluster's workers kept dying, so this was solved in this process"
        return result._with(notes=(*result.notes, note)), proof

    def keep(self, result: Result, proof: bytes) -> Result:
        """Store the result, and a worker's proof. It is returned, with a note if that fails."""
        if self.certificate and proof:
            try:
                with atomic(self.certificate) as scratch:
                    scratch.write_bytes(proof)
            except WriteError as error:
                note = f"no certificate was written: {error}"
                result = with_unsaved(result, {"certificate": note})
        if self.result_file:
            try:
                write(result, self.result_file)
            except InputError as error:
                return with_unsaved(result, {"result": f"the result was not saved: {error}"})
        awaits_proof = self.certificate and not self.certificate.exists()
        if self.checkpoint and result.status in ("optimal", "infeasible") and not awaits_proof:
            remove_checkpoint(self.checkpoint)
        return result

    def finished(self) -> Result | None:
        """The stored result, if another run with these options would add nothing to it."""
        if self.result_file is None or not self.result_file.exists():
            return None
        result, options = read_result(self.result_file), self.options
        asked = {key: options.get(key, default) for key, default in _DEFAULTS.items()}
        stored = result.settings
        if result.interrupted or "unsaved" in result.details:
            return None
        if any(stored.get(k, v) != asked[k] for k, v in _DEFAULTS.items()):
            return None
        solved = with_ties_restored(self.problem, options.get("tie_tolerance", 0))
        if result.problem != solved:
            return None
        result = result._with(problem=solved)  # This one also knows its label column.
        limit = options.get("time_limit")
        if result.status != "stopped":
            in_time = limit is None or limit == stored.get("time_limit") or result.seconds <= limit
            has_proof = self.certificate is None or self.certificate.exists()
            return result if in_time and has_proof else None
        if Goal(asked["target"], asked["gap"]).reached(self.problem, result.count, result.bound):
            return result
        same_limit = stored.get("time_limit") == limit
        return result if same_limit and limit is not None and result.seconds >= limit else None


def _on_worker(problem: Problem, options: dict[str, Any], proving: bool, poll: Poll) -> _Answer:
    """Workers need not share our files, so the certificate travels back with the result."""
    with tempfile.TemporaryDirectory() as folder:
        proof = Path(folder, "certificate")
        result = solve(
            problem, certificate=proof if proving else None, progress=lambda _: poll(), **options
        )
        return result, proof.read_bytes() if proof.exists() else b""
