"""The disk cache of compiled kernels, keyed on all the source that can go into them.

numba's own cache looks at a kernel's file alone. But a kernel also holds the constants and the
functions that it takes from other files, and pip leaves the cache behind when it upgrades the
package. A stale kernel could then prove a false optimum. So here the name of a cache file holds a
hash of the kernel's module and of every module of the package that it imports, however indirectly.
"""

import hashlib
import inspect
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import caching, config
from numba.core.runtime import rtsys

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^ *(?:from|import) maxagree([\w.]*)(?: import (\([^)]*|.*))?", re.MULTILINE)


class _CheckedFiles(caching.IndexDataCacheFile):
    """Stores each kernel together with its signature, and loads it only if that is the one wanted.

    numba numbers its data files and takes no lock. Two processes that compile different signatures
    at once can both choose number 1, and leave an index that points at the other's machine code.
    """

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (self._version, key, data))

    def load(self, key: Any) -> Any:
        try:
            stored = super().load(key)
        except Exception:  # Unpickling a file that a crash has emptied or cut can raise anything.
            with suppress(OSError):
                self.flush()  # The kernel is compiled afresh, and saving it reads the index again.
            return None
        return stored[2] if stored and stored[:2] == (self._version, key) else None


class KernelCache(caching.FunctionCache):
    """numba picks the folder: `NUMBA_CACHE_DIR`, else beside the source, else the user's cache."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        file = Path(inspect.getfile(function))
        # The names say what the files hold, so installs can share the folder that a user names.
        self._folder = Path(self.cache_path)
        self._shared = bool(config.CACHE_DIR) and self._folder.parent == Path(config.CACHE_DIR)
        if self._shared:
            self._folder = self._folder.with_name("maxagree")
        self._kernel = f"{file.stem}.{function.__name__}.{sys.implementation.cache_tag}"
        self._digest = source_digest(file)
        self._cache_file = _CheckedFiles(
            str(self._folder), f"{self._kernel}.{self._digest}", self._digest
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import all that it can compile, which takes a third of a short run.
        # Finished machine code needs only the runtime that allocates its arrays.
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk should cost the cache, and not the answer.
            self._folder.mkdir(exist_ok=True)
            super().save_overload(signature, compiled)
            for file in [] if self._shared else self._folder.glob(f"{self._kernel}.*"):
                if self._digest not in file.name:
                    file.unlink()


@cache
def source_digest(file: Path) -> str:
    """A hash of this module and of all that it imports from the package."""
    hashes = b"".join(_read(module)[0] for module in sources(file))
    return hashlib.sha256(hashes).hexdigest()[:20]


def sources(file: Path) -> list[Path]:
    """This module, and every module of the package that it imports, however indirectly."""
    reached = [file]
    for module in reached:
        reached += [other for other in _read(module)[1] if other not in reached]
    return reached


@cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    """The hash of a module's text, and the files of the package that it imports."""
    text = file.read_bytes()
    imported: list[Path] = []
    for module, names in _IMPORT.findall(text):
        place = _PACKAGE.joinpath(*module.decode().split("."))
        # What is imported from a package may itself be a module. If all of it is, then nothing
        # comes from the package's `__init__`, which may import much else.
        inside = [_file(place / name) for name in re.findall(r"\w+", names.decode())]
        imported += filter(None, inside if inside and all(inside) else [_file(place), *inside])
    return hashlib.sha256(text).digest(), list(dict.fromkeys(imported))


def _file(module: Path) -> Path | None:
    """The source of the module or package at this place, if there is one."""
    if not module.name.islower():  # Some file systems would take the class `Cone` for `cone.py`.
        return None
    return next(filter(Path.is_file, (module / "__init__.py", module.with_suffix(".py"))), None)
