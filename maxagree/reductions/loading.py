"""The reductions in a user's Python file. Loading a file runs its code."""

from __future__ import annotations

import hashlib
import inspect
import sys
import traceback
from contextlib import redirect_stdout
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from maxagree.errors import InputError
from maxagree.reductions.base import Reduction, check_parts


def is_source_file(text: str) -> bool:
    """Whether an argument has the form `FILE.py` or `FILE.py:Class`."""
    return split(text)[0].lower().endswith(".py")


def split(text: str) -> tuple[str, str]:
    """The file and the name, which may be empty. A path may have colons of its own."""
    path, _, name = text.rpartition(":")
    return (path, name) if path.lower().endswith(".py") else (text, "")


def load(text: str) -> list[Reduction]:
    """Every reduction that `FILE.py` defines, or the one that `FILE.py:Class` names."""
    return [built(name, found) for name, found in definitions(text).items()]


def definitions(text: str) -> dict[str, Any]:
    """The classes by name. A class that is only a base of others in the file is left out."""
    path, name = split(text)
    module = run(path)
    if name:
        if not hasattr(module, name):
            raise InputError(f"{path}: it defines no {name}")
        return {name: getattr(module, name)}
    own = {
        kind.__name__: kind
        for kind in vars(module).values()
        if isinstance(kind, type)
        and issubclass(kind, Reduction)
        and kind.__module__ == module.__name__
    }
    return {
        name: kind
        for name, kind in own.items()
        if not any(other is not kind and issubclass(other, kind) for other in own.values())
        or (hasattr(kind, "source") and not inspect.isabstract(kind))
    }


def built(name: str, found: Any) -> Reduction:
    """An instance of the class, or an error that says what it lacks."""
    if isinstance(found, type) and issubclass(found, Reduction):
        if missing := sorted(found.__abstractmethods__):
            raise InputError(f"{name} must define {' and '.join(f'`{x}`' for x in missing)}")
        try:
            found = found()
        except TypeError as error:
            raise InputError(f"{name}() must work without arguments: {error}") from error
    check_parts(found)
    return found


def run(path: str) -> ModuleType:
    """The file as a module. It is run only once."""
    file = Path(path).resolve()
    if not file.is_file():
        raise InputError(f"{path}: there is no such file")
    # Its own name might be that of another module, such as `random`.
    name = "users_file_" + hashlib.sha256(bytes(file) + file.read_bytes()).hexdigest()[:12]
    if name in sys.modules:
        return sys.modules[name]
    spec: Any = spec_from_file_location(name, file)
    module = sys.modules[name] = module_from_spec(spec)
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))  # It may import the files beside it.
    try:
        with redirect_stdout(sys.stderr):  # What it prints must not get into the JSON.
            exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise InputError(f"{path}: {explained(error, file)}") from error
    return module


def explained(error: BaseException, file: Path) -> str:
    """An error in one line, with the last line of the user's file that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(file)]
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return (f"line {lines[-1]}: " if lines else "") + " ".join(text.split())
