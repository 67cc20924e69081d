"""Saving searches, and taking them up again."""

import gzip
import hashlib
import json
import os
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from maxagree import limits
from maxagree.errors import InputError
from maxagree.exact.numbers import fraction_text
from maxagree.files import FilePath, WriteError, atomic
from maxagree.problems import DOB, Assignment, Ball, Halfspace, MaxE2Sat, Problem
from maxagree.solvers.runtime.frontier import NumberedJob, Snapshot
from maxagree.solvers.runtime.partial_certificate import SUFFIX, PartialCertificate, Span
from maxagree.solvers.runtime.search import NOTHING, Found, Job, TreeSearch
from maxagree.solvers.task import Task

FORMAT, VERSION = "maxagree-checkpoint", 3

_SHORTEST_INTERVAL = 1.0
"""Seconds between two saves, which is about what a killed run loses."""
_MOST_SHARE = 0.02
"""Saves come more rarely where they would take more than this share of the time."""
_BLOCK = 2**22
"""Bytes to unpack between two looks at the limits."""
_LONG_BITS = 2000
"""Python can be set to refuse decimals of 640 digits, which is a little more."""


class Saved(NamedTuple):
    """One search. `proof` holds the piece of every job that it has closed, or is None."""

    snapshot: Snapshot
    proof: PartialCertificate | None


class Checkpoint:
    """Compressed JSON. The checksum of gzip keeps a damaged file from dropping a job unseen.

    The file belongs to one task. It holds the task's best solution, and every search that any
    engine has begun on the task or on a part of it.
    """

    def __init__(self, path: FilePath, task: Task, interval: float | None = None) -> None:
        self._path, self._proof_path = Path(path), Path(f"{os.fspath(path)}{SUFFIX}")
        self._task, self._owner = task, _digest(type(task.problem).__name__, task.identity())
        self._searches: dict[str, Saved] = {}
        self._paused: set[str] = set()
        self._interval, self._due = interval, 0.0
        self.first_version = VERSION
        """Of the file that began the searches. Before version 3, formulas were not presolved."""
        self.is_resumed = self._path.exists()
        if self.is_resumed and not self._read():
            raise self.refusal()
        self._has_proof = any(saved.proof for saved in self._searches.values())
        if not self._has_proof:
            with suppress(OSError):  # What is there was left by a checkpoint that has gone.
                self._proof_path.unlink()

    def refusal(self) -> InputError:
        return InputError(
            f"{self._path}: this checkpoint is of another instance or margin; "
            "name a new file to start again"
        )

    def resume(self, search: TreeSearch, proving: bool) -> tuple[str, Saved, tuple[str, ...]]:
        """The key of this search for `update`, where it stands, and notes for the user."""
        key = _digest(search.checkpoint_key, search.identity())
        while key in self._paused:  # Equal parts take turns, so each needs its own jobs and proof.
            key = _digest(key, ())
        saved, notes = self._searches.get(key), []
        no_proof = PartialCertificate(self._proof_path, [])
        if saved is None:
            start = Snapshot.at_start(NOTHING, search.roots())
            saved = Saved(start, no_proof if proving or self._has_proof else None)
        elif saved.proof and saved.proof.is_intact():
            if not proving and saved.snapshot.jobs:
                notes.append(
                    "the checkpoint was begun with a certificate, so its proof was kept up"
                )
        elif proving:
            cause = f"{self._proof_path} is lost or damaged" if saved.proof else "it has no proof"
            notes.append(
                f"the checkpoint's jobs cannot give a certificate, because {cause}; "
                "the search began again, with the saved solution and bound"
            )
            old = saved.snapshot
            start = Snapshot.at_start(old.incumbent, search.roots())
            saved = Saved(old._replace(jobs=start.jobs, next_number=start.next_number), no_proof)
        else:
            saved = Saved(saved.snapshot, None)
        self._searches[key] = saved
        return key, saved, tuple(notes)

    @contextmanager
    def pausing(self, key: str) -> Iterator[None]:
        """Keep other searches from taking this key, as its own search will go on."""
        self._paused.add(key)
        try:
            yield
        finally:
            self._paused.remove(key)

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def update(self, key: str, snapshot: Snapshot) -> None:
        """Take note of where a search stands. Its proof must have come just as far."""
        self._searches[key] = self._searches[key]._replace(snapshot=snapshot)

    def save(self, unsaved: dict[str, str]) -> None:
        """If this fails, the last save stays, and `unsaved` has a note until one succeeds."""
        began = time.monotonic()
        try:
            text = json.dumps(self._document(), separators=(",", ":"), default=int)
            data = gzip.compress(text.encode(), compresslevel=1)
            with atomic(self._path, "checkpoint") as scratch:
                scratch.write_bytes(data)
            unsaved.pop("checkpoint", None)
        except WriteError as error:
            unsaved["checkpoint"] = f"the checkpoint was not saved: {error}"
        usual = max(_SHORTEST_INTERVAL, (time.monotonic() - began) / _MOST_SHARE)
        self._due = began + (usual if self._interval is None else self._interval)

    def _document(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": VERSION,
            "first_version": self.first_version,
            "task": self._owner,
            "solution": _solution_as_json(self._task.solution),
            "bound": self._task.bound,
            "parts": {identity: _as_json(saved) for identity, saved in self._searches.items()},
        }

    def _read(self) -> bool:
        """Load the file, and say whether it may be of this task."""
        text = _unpacked(self._path)
        with suppress(ValueError, LookupError, TypeError, ZeroDivisionError, RecursionError):
            document = json.loads(text)
            if document["format"] == FORMAT:
                return self._load(document)
        raise InputError(
            f"{self._path}: this is not an intact checkpoint of version 1 to {VERSION}"
        )

    def _load(self, document: dict[str, Any]) -> bool:
        if document["version"] != VERSION:
            raise ValueError
        if document["task"] != self._owner:
            return False
        self.first_version = int(document["first_version"])
        self._searches = {key: self._from_json(x) for key, x in dict(document["parts"]).items()}
        if document["solution"] is not None:
            self._task.offer(_solution_from_json(document["solution"], self._task.problem))
        self._task.bound = min(self._task.bound, int(document["bound"]))
        return True

    def _from_json(self, part: dict[str, Any]) -> Saved:
        count, witness = part["incumbent"]
        jobs = [
            NumberedJob(bound, n, Job(_integers(node), bound)) for node, bound, n in part["jobs"]
        ]
        figures = (part[name] for name in ("next_number", "nodes", "bound", "cutoff", "work"))
        snapshot = Snapshot(Found(count, _integers(witness)), jobs, *figures)
        if part["proof"] is None:
            return Saved(snapshot, None)
        spans = [Span(*span) for span in part["proof"]]
        return Saved(snapshot, PartialCertificate(self._proof_path, spans))


def remove_checkpoint(path: FilePath) -> None:
    """Delete a checkpoint, with its partial certificate."""
    for suffix in ("", SUFFIX):
        Path(f"{os.fspath(path)}{suffix}").unlink(missing_ok=True)


def _unpacked(path: Path) -> bytearray:
    """The file's JSON, or nothing if it is damaged. Reading ends as soon as a limit is passed."""
    text, lists, values = bytearray(), 0, 0
    with suppress(OSError, EOFError, zlib.error), gzip.open(path) as stream:
        while block := stream.read(_BLOCK):
            text += block
            lists += block.count(b"[") + block.count(b"{")
            values += block.count(b",")
            for count, limit, what in (
                (len(text), limits.MAX_FILE_BYTES, "bytes"),
                (lists, limits.MAX_JSON_LISTS, "JSON lists and objects"),
                (values, limits.MAX_JSON_VALUES, "JSON values"),
            ):
                if count > limit:
                    raise InputError(f"{path}: it unpacks to more {what} than the limit of {limit}")
        return text
    return bytearray()


def _digest(name: str, identity: Sequence[Any]) -> str:
    digest = hashlib.sha256(name.encode())
    for part in identity:
        digest.update(_repr(np.asarray(part, dtype=object).tolist()).encode())
    return digest.hexdigest()


def _repr(value: Any) -> str:
    """What repr() would give if it took integers of more than 4300 digits."""
    try:
        return repr(value)
    except ValueError:
        is_list = isinstance(value, list | tuple)
        return f"[{', '.join(map(_repr, value))}]" if is_list else fraction_text(value)


def _as_json(saved: Saved) -> dict[str, Any]:
    count, witness = saved.snapshot.incumbent
    return saved.snapshot._asdict() | {
        "incumbent": (count, _spelled(witness)),
        "jobs": [(_spelled(job.node), bound, number) for bound, number, job in saved.snapshot.jobs],
        "proof": saved.proof and saved.proof.commit(),
    }


def _solution_as_json(solution: Halfspace | Ball | Assignment | None) -> list[Any] | None:
    if solution is None:
        return None
    if isinstance(solution, Assignment):
        return ["".join(str(int(value)) for value in solution.values)]
    vector = solution.center if isinstance(solution, Ball) else solution.w
    return [_spelled(entry.as_integer_ratio()) for entry in vector]


def _solution_from_json(stored: list[Any], problem: Problem) -> Halfspace | Ball | Assignment:
    if isinstance(problem, MaxE2Sat):
        return Assignment([digit == "1" for digit in stored[0]])
    vector = [Fraction(*_integers(ratio)) for ratio in stored]
    return Ball(vector) if isinstance(problem, DOB) else Halfspace(vector)


def _spelled(integers: Sequence[int]) -> Sequence[int | str]:
    """Long integers go in hexadecimal, since Python's JSON refuses them."""
    is_short = not integers or int(max(max(integers), -min(integers))).bit_length() < _LONG_BITS
    return integers if is_short else list(map(hex, integers))


def _integers(spelled: list[Any]) -> tuple[int, ...]:
    return tuple(int(entry, 16) if isinstance(entry, str) else entry for entry in spelled)
