"""A text file for each submission, which its author can read without the table."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from maxagree.errors import InputError
from maxagree.files import WriteError, check_writable, write_text
from maxagree.reductions import loading

_HEADING = "Feedback on "
_MEANINGS = {
    "passed": "No test found a fault.",
    "failed": "The reduction is wrong.",
    "undecided": "No fault was found, but the tests could not be completed, so it has not passed.",
    "error": "The file could not be tested.",
}


class Feedback:
    """`a/one.py` and `b/one.py` get `a/one.txt` and `b/one.txt`, so that no two share a file."""

    def __init__(self, folder: str, submissions: Sequence[str]) -> None:
        files = [loading.split(submission)[0] for submission in submissions]
        root = os.path.commonpath([Path(file).absolute().parent for file in files])
        self._paths = {
            file: Path(folder, os.path.relpath(file, root)).with_suffix(".txt") for file in files
        }
        self._texts: dict[Path, list[str]] = defaultdict(list)
        for path in self._paths.values():
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise WriteError.of(folder, error) from error
            check_writable(path, "text file")
            # Students hand in notes with the name of their file, too.
            if path.exists() and not path.read_bytes().startswith(_HEADING.encode()):
                raise InputError(f"{path}: this is no feedback, and would be replaced")

    def add(self, row: dict[str, Any], report: str) -> None:
        """Add one reduction's row and report, and write its file again."""
        path, status = self._paths[row["file"]], row["status"]
        verdict = "It is proved for every instance." if row["proved"] else _MEANINGS[status]
        name = row["reduction"] or "The file"
        self._texts[path].append(f"{name}: {status}. {verdict}\n\n{report or row['reason']}")
        heading = f"{_HEADING}{Path(row['file']).name}"
        write_text(path, "\n\n".join([heading, *self._texts[path]]) + "\n")
