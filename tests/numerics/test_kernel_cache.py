"""No stale kernel ever runs. Each run is a new process on a temporary copy of the package."""

import ast
import importlib
import inspect
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import CodeType

import pytest
from numba.core.dispatcher import Dispatcher

import maxagree
from maxagree.numerics.kernel_cache import sources

PACKAGE = Path(maxagree.__file__).parent

PROBE = {
    "__init__.py": "",
    "far.py": "HUNDREDS = 100\n",
    "near.py": """
from maxagree.numerics.kernels import inner
from maxagree.probe import (
    far,
)
UNITS = 1
@inner
def tens():
    return 10 + far.HUNDREDS
""",
    "top.py": """
from maxagree.numerics.kernels import kernel
from maxagree.probe.near import UNITS, tens
@kernel
def answer(x):
    return x + UNITS + tens()
""",
}

FIRST_RELEASE = "import numba\nkernel = inner = numba.njit(cache=True)\n"


class Install:
    """A copy of the package with one cheap kernel, which takes digits from three other places."""

    def __init__(self, root):
        self.root, self.package = root, root / "maxagree"
        shutil.copytree(PACKAGE, self.package, ignore=shutil.ignore_patterns("__pycache__"))
        self.probe = self.package / "probe"
        self.probe.mkdir()
        for name, text in PROBE.items():
            (self.probe / name).write_text(text)
        self.env = {key: value for key, value in os.environ.items() if "NUMBA" not in key}
        self.env |= {"PYTHONPATH": str(root), "PYTHONDONTWRITEBYTECODE": "1"}
        self.env |= dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(root / "home"))

    def edit(self, name, old, new):
        """The file keeps its size and its date, so only its text can give the change away."""
        file = self.probe / name
        before = file.stat()
        file.write_text(file.read_text().replace(old, new))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    def run(self, *arguments):
        """The kernel's answers, and how it was obtained."""
        script = (
            "from maxagree.probe.top import answer\n"
            f"answers = [answer(x) for x in {arguments or (0,)}]\n"
            "print((*answers, 'compiled' if answer.stats.cache_misses else 'loaded'))"
        )
        done = subprocess.run(
            [sys.executable, "-c", script],
            cwd=self.root,
            env=self.env,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        return ast.literal_eval(done.stdout)

    def cached(self):
        return sorted(self.root.rglob("top.answer*.nbc"))


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def test_an_edit_in_any_imported_file_is_compiled_in(install):
    assert install.run() == (111, "compiled")
    assert install.run() == (111, "loaded")
    install.edit("near.py", "UNITS = 1", "UNITS = 2")
    assert install.run() == (112, "compiled")
    install.edit("near.py", "return 10", "return 20")
    assert install.run() == (122, "compiled")
    install.edit("far.py", "100", "200")
    assert install.run() == (222, "compiled")
    assert len(install.cached()) == 1, "the outdated kernels should have been deleted"


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
def test_a_cache_that_a_crash_emptied_is_built_again(install, files):
    assert install.run() == (111, "compiled")
    for file in install.root.rglob(files):
        file.write_bytes(b"")
    assert install.run() == (111, "compiled")
    assert install.run() == (111, "loaded")


def test_versions_and_signatures_share_a_named_folder_without_mixing(install):
    install.env["NUMBA_CACHE_DIR"] = str(install.root / "shared")
    assert install.run(0, 0.5) == (111, 111.5, "compiled")
    for_integers, for_floats = install.cached()
    install.edit("far.py", "100", "200")
    assert install.run() == (211, "compiled")
    install.edit("far.py", "200", "100")
    # Two processes that compile at the same moment can leave the files like this.
    for_floats.write_bytes(for_integers.read_bytes())
    assert install.run(0.5) == (111.5, "compiled")
    assert len(install.cached()) == 3, "each version should have kept its kernels"


def test_the_kernels_that_the_first_release_left_behind_are_not_used(install):
    declaration = install.package / "numerics" / "kernels.py"
    current = declaration.read_text()
    declaration.write_text(FIRST_RELEASE)
    assert install.run() == (111, "compiled")
    install.edit("far.py", "100", "200")
    assert install.run() == (111, "loaded"), "numba's own cache should show the fault"
    declaration.write_text(current)
    assert install.run() == (211, "compiled")


def test_with_no_writable_folder_it_compiles_without_a_cache(install):
    # Files block these paths, because permissions would not stop root.
    for blocked in (install.probe / "__pycache__", install.root / "home", install.root / "shared"):
        blocked.touch()
    install.env["NUMBA_CACHE_DIR"] = str(install.root / "shared" / "cache")
    assert install.run() == (111, "compiled")
    assert not install.cached()


def test_a_cache_folder_that_cannot_be_read_costs_only_time(install):
    (install.root / "shared").mkdir()
    (install.root / "shared" / "maxagree").touch()
    install.env["NUMBA_CACHE_DIR"] = str(install.root / "shared")
    assert install.run() == (111, "compiled")


def kernels():
    """The Python function of every kernel in the package."""
    for file in sorted(PACKAGE.rglob("*.py")):
        if "numba" in (text := file.read_text()) or "numerics.kernels" in text:
            parts = file.relative_to(PACKAGE.parent).with_suffix("").parts
            module = importlib.import_module(".".join(parts).removesuffix(".__init__"))
            yield from (each for each in vars(module).values() if isinstance(each, Dispatcher))


def names_in(code):
    nested = (names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*nested)


def files_used(function, seen):
    """The files of the kernels, classes and modules that a function refers to, at any depth."""
    seen.add(function)
    names = names_in(function.__code__)
    used = [function.__globals__[name] for name in names & function.__globals__.keys()]
    for each in used:
        if isinstance(each, Dispatcher):
            if each.py_func not in seen:
                yield Path(inspect.getfile(each.py_func))
                yield from files_used(each.py_func, seen)
        elif (module := inspect.getmodule(each)) and module.__name__.startswith("maxagree"):
            yield Path(module.__file__)
            if each is module:
                used += [vars(module)[name] for name in names & vars(module).keys()]


def test_every_digest_covers_all_that_its_kernels_call():
    crossings = 0
    for kernel in set(kernels()):
        file = Path(inspect.getfile(kernel.py_func))
        used = set(files_used(kernel.py_func, set()))
        assert used <= set(sources(file)), kernel
        assert type(kernel._cache).__name__ in ("KernelCache", "NullCache"), kernel
        crossings += bool(used - {file})
    assert crossings > 20


def takes_only_modules(package, aliases):
    """By what Python gives, since a package may have a function with the name of a module."""
    place = PACKAGE.parent / package.replace(".", "/")
    if not package.startswith("maxagree") or not place.is_dir():
        return False
    if not all(
        (place / each.name).is_dir() or (place / f"{each.name}.py").exists() for each in aliases
    ):
        return False
    names = [each.name for each in aliases]
    imported = __import__(package, fromlist=names)
    return all(inspect.ismodule(getattr(imported, name)) for name in names)


def test_the_scan_for_imports_misses_none_that_python_parses():
    """Constants leave no trace of where they came from, so their imports are checked instead."""
    for file in PACKAGE.rglob("*.py"):
        found = set(sources(file))
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{file} has a relative import"
                parent = getattr(node, "module", "")
                names = [f"{parent}.{alias.name}" for alias in node.names]
                for name in names if takes_only_modules(parent, node.names) else (parent, *names):
                    path = PACKAGE.parent / name.strip(".").replace(".", "/")
                    for module in (path.with_suffix(".py"), path / "__init__.py"):
                        assert module in found or not module.is_file(), (file, name)
