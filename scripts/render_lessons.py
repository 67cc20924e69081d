"""A MkDocs hook that makes the lessons in the manual, so that none is ever out of date."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mkdocs.structure.files import File

import maxagree as ma
from maxagree.reductions import FourPoints

_LESSONS = {
    "gadget": lambda: ma.explain(ma.chain(ma.MaxE2Sat, ma.BSH)),
    "gap": lambda: ma.explain(FourPoints()),
    "chain": lambda: ma.explain(ma.chain(ma.BSH, ma.DOB)),
    "margins": ma.explain_margins,
}


def on_files(files: Any, config: Any) -> Any:
    with TemporaryDirectory() as folder:
        for name, make in _LESSONS.items():
            make().save(path := Path(folder, "lesson.html"))
            files.append(File.generated(config, f"lessons/{name}.html", content=path.read_bytes()))
    return files
