"""`bench`: every method and seed on every instance, with the table and pictures of a paper."""

from __future__ import annotations

import json
import os
import platform
import warnings
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import replace
from importlib import import_module, metadata
from itertools import product
from pathlib import Path
from typing import Any

from maxagree.errors import InputError
from maxagree.exact.numbers import whole_number
from maxagree.experiments.benchmark import Benchmark, Row, row_of
from maxagree.experiments.collecting import collect
from maxagree.experiments.runs import Method, Run, failure, fingerprint, folder_at
from maxagree.experiments.workers import run_all
from maxagree.files import FilePath, WriteError, check_writable, protecting, write_text
from maxagree.formats.json_objects import RESULT, Document, check_format, read_json
from maxagree.formats.reading import read
from maxagree.instances import bundled
from maxagree.limits import MAX_THREADS
from maxagree.problems import Problem
from maxagree.solvers.budget import Budget
from maxagree.solvers.engine import Engine, Options
from maxagree.stopping import Stop

_VERSION = import_module("maxagree").__version__  # The package's root stands above this layer.
_LIBRARIES = ("numpy", "scipy", "numba", "highspy", "pyscipopt", "python-sat", "pulp", "cvxpy")


def bench(
    inputs: Any,
    methods: str | Iterable[str | Engine] = "auto",
    seeds: int | Iterable[int] = 0,
    *,
    time_limit: float | None = 60,
    output: FilePath | None = None,
    margin: Any = 0,
    standardize: bool = False,
    threads: int = 1,
    jobs: int = 1,
    client: Any = None,
    on_run: Callable[[Row], None] | None = None,
) -> Benchmark:
    """Run every combination of an instance, a method and a seed. Ctrl-C keeps the runs so far.

    Args:
        inputs: Files, folders, bundled names or problems; or a mapping from names to them.
        methods: `auto`, engines by name or as `Engine` objects, `milp:SOLVER` and
            `approximate:MARGIN`. A method that does not take an instance is recorded as `declined`.
        seeds: One run is made for each.
        time_limit: In seconds, for each run.
        output: A folder for the table and the pictures. Each run is saved there as it ends, and is
            not repeated by a later call with the same data and settings.
        margin: For every method that names none of its own.
        standardize: For BSH: measure margins on columns of mean 0 and deviation 1.
        threads: For each run.
        jobs: How many runs to make at once, each in a process of its own.
        client: A `dask.distributed.Client`. Each run goes whole to one worker.
        on_run: Called with the row of each run as it ends. It may raise `Stop`.

    >>> [row["objective"] for row in bench("xor", "brute", seeds=[0, 1]).rows]
    [3, 3]
    """
    listed = methods.split(",") if isinstance(methods, str) else methods
    named = [
        Method.of(each, margin) for each in ([listed] if isinstance(listed, Engine) else listed)
    ]
    contestants = {method.name: method for method in named}
    given_seeds = seeds if isinstance(seeds, Iterable) else [seeds]
    checked = list(dict.fromkeys(Options(threads=threads, seed=seed).seed for seed in given_seeds))
    limit = None if time_limit is None else Budget(time_limit).time_limit
    jobs = whole_number(jobs, "jobs", 1, MAX_THREADS)
    problems = collect(inputs, _load, lambda note: warnings.warn(note, stacklevel=4), output)
    for what, some in (("instances", problems), ("methods", contestants), ("seeds", checked)):
        if not some:
            raise InputError(f"there are no {what} to run")
    runs = [
        Run(name, problems[name], method, seed, limit, threads, standardize)
        for name, method, seed in product(problems, contestants.values(), checked)
    ]
    with protecting(filter(None, (problem._provenance.path for problem in problems.values()))):
        return _benchmark(runs, output, jobs, client, on_run)


def _benchmark(
    runs: list[Run],
    output: FilePath | None,
    jobs: int,
    client: Any,
    on_run: Callable[[Row], None] | None,
) -> Benchmark:
    files = {}
    if output is not None:
        for suffix in ("csv", "tex", "md"):
            check_writable(folder_at(output) / f"results.{suffix}", "benchmark table")
        check_writable(Path(output, "environment.json"), "environment")
        files = _files(runs, folder_at(Path(output, "runs")))
    ended = {run: saved for run, file in files.items() if (saved := _saved(file))}
    tasks = {run: run.measure for run in runs if run not in ended}
    environment, interrupted = _environment(), False
    try:
        with closing(run_all(tasks, jobs, client)) as arrivals:
            for run, answer in arrivals:
                document = answer or failure("failed", "its process ended without an answer")
                if interrupted := bool(document.get("interrupted")):
                    break
                ended[run] = document | {"maxagree": _VERSION}
                if files and "format" in document:
                    with suppress(WriteError):  # A rerun then repeats this run.
                        write_text(files[run], json.dumps(ended[run]) + "\n")
                if on_run is not None:
                    on_run(row_of(run, ended[run]))
    except (KeyboardInterrupt, Stop) as cause:
        interrupted = isinstance(cause, KeyboardInterrupt)
    done = [run for run in runs if run in ended]
    rows = tuple(row_of(run, ended[run]) for run in done)
    traces = tuple(ended[run].get("trace", []) for run in done)
    benchmark = Benchmark(rows, traces, environment, interrupted)
    if output is not None:
        try:
            benchmark.save(output)
        except WriteError as error:
            return replace(benchmark, unsaved=str(error))
    return benchmark


def _load(name: str) -> Problem:
    return bundled.load(name) if bundled.find(name) and not os.path.exists(name) else read(name)


def _files(runs: list[Run], folder: Path) -> dict[Run, Path]:
    problems = {run.instance: run.problem for run in runs}
    prints = {name: fingerprint(problem) for name, problem in problems.items()}
    return {run: folder / f"{run.file_name(prints[run.instance])}.json" for run in runs}


def _saved(file: Path) -> Document | None:
    """A run that this version has made before. A damaged file only costs that run again."""
    with suppress(InputError):
        document = read_json(file)
        check_format(document, RESULT)
        if document.get("maxagree") == _VERSION:
            return json.loads(json.dumps(document, default=float))
    return None


def _environment() -> dict[str, Any]:
    versions = {"maxagree": _VERSION, "python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    from llvmlite.binding import get_host_cpu_name

    processor = f"{platform.machine()} {get_host_cpu_name()}"
    machine = {"system": platform.platform(), "processor": processor, "cores": os.cpu_count()}
    return {
        "format": "maxagree-environment",
        "version": 1,
        "versions": versions,
        "machine": machine,
    }
