"""Time every command, its Python twin and the estimator, and print the worst first.

    python benchmarks/interfaces.py --seed 0 [--rows 30,1000,10000] [--only solve]

Each job runs on a small input, a usual one and one ten times larger, drawn from the seed. Its
baseline is a plain `solve` of the same input in Python. Commands run in this process, so their
times include reading and printing, but not the start of Python or the loading of code.
"""

import argparse
import contextlib
import io
import shlex
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import maxagree as ma
from maxagree import chow, instances, reductions
from maxagree.cli.main import main as run_command
from maxagree.constraints import IntegerWeights, Linear, MaxErrors, MaxFeatures, Required, Signs
from maxagree.numerics.compile_clock import load_clock
from maxagree.sklearn import MaxAgreementClassifier

FLOOR = 0.05
"""Seconds that are added to both sides of a ratio, so that noise in tiny times does not lead."""
PATIENCE = 30
"""Seconds after which a job is abandoned."""


class Job(NamedTuple):
    name: str
    """Its first word is the kind of input."""
    python: Callable[[], Any] | None
    command: str | None = None
    estimator: Callable[[], Any] | None = None
    limited: bool = False
    """Whether it was given the time limit."""


def draw(rows: int, seed: int) -> dict[str, ma.Problem]:
    """One input of each kind, under the name of its file."""
    rng = np.random.default_rng([seed, rows])
    X = rng.normal(size=(rows, 4)).round(3)
    y = np.where(X @ rng.normal(size=4) + rng.normal(0, 0.5, rows) > 0, 1, -1)
    wide = rng.integers(0, 5, (rows, 30))
    scores = wide[:, :5] @ rng.normal(size=5) + rng.normal(size=rows)
    n = max(rows // 8, 6)
    ends = np.unique(np.sort(rng.integers(0, n, (rows, 2))), axis=0)
    edges = [(int(u), int(v), int(rng.integers(1, 9))) for u, v in ends if u != v]
    return {
        "table.csv": ma.BSH(X, y),
        "wide.csv": ma.BSH(wide, np.where(scores > np.median(scores), 1, -1)),
        "plane.csv": ma.BSH(X[:, :2], y),
        "ball.json": instances.clusters(rows, 3, seed=seed),
        "formula.cnf": instances.random_formula(rows, n, seed=seed),
        "graph.json": ma.MaxCut.of_edges(range(n), edges),
    }


def variants(problem: ma.Problem) -> Iterator[tuple[str, list, float, str | None, dict | None]]:
    """A name, constraints and a margin; then the same as flags and as the estimator's options."""
    yield "plain", [], 0, "", {}
    yield "required", [Required([0])], 0, "--require 1", None
    most = len(problem) // 100
    if not isinstance(problem, ma.BSH):
        yield "cap", [MaxErrors(5 * most, range(len(problem) // 2))], 0, None, None
        if isinstance(problem, ma.DOB):
            yield "margin", [], 0.1, "--margin 0.1", None
        return
    negatives = np.flatnonzero(problem.labels < 0)
    yield "cap", [MaxErrors(most, negatives)], 0, f"--max-false-positives {most}", None
    yield "signs", [Signs(["x1", "x2"])], 0, "--nonnegative x1,x2", {"nonnegative": [0, 1]}
    yield "linear", [Linear({"x1": 1, "x2": -1})], 0, None, None
    yield "features", [MaxFeatures(2)], 0, "--max-features 2", {"max_features": 2}
    yield "integer", [IntegerWeights(5)], 0, "--max-weight 5", {"max_weight": 5}
    yield "margin", [], 0.02, "--margin 0.02", None


def solving_jobs(file: str, problem: ma.Problem, limit: float) -> Iterator[Job]:
    """`solve` under each variant, then with a certificate, and then the check of that."""

    def fit(options: dict) -> None:
        X = problem.points.floats()
        MaxAgreementClassifier(time_limit=limit, **options).fit(X, problem.labels).predict(X)

    for name, constraints, margin, flags, options in variants(problem):
        posed, kind = problem.subject_to(*constraints), Path(file).stem
        solve = partial(ma.solve, posed, margin=margin, time_limit=limit)
        fits = options is not None and isinstance(problem, ma.BSH)
        commands = [
            f"solve {file} {flags} --time-limit {limit}",
            f"solve {file} {flags} --time-limit {limit} --certificate c.cert --json > c.json",
            f"check {file} c.json {flags} --certificate c.cert",
        ]
        plain, proving, checking = [None] * 3 if flags is None else commands
        for earlier in Path().glob("*.cert"):
            earlier.unlink()
        yield Job(
            f"{kind} solve {name}", solve, plain, partial(fit, options) if fits else None, True
        )
        yield Job(f"{kind} prove {name}", partial(solve, certificate="p.cert"), proving, None, True)
        check = partial(ma.check_certificate, posed, "p.cert", margin=margin)
        yield Job(
            f"{kind} check {name}",
            check if Path("p.cert").exists() else None,
            checking if Path("c.cert").exists() else None,
        )


def limited_jobs(inputs: dict[str, ma.Problem], limit: float) -> Iterator[Job]:
    """The other work that takes a time limit."""

    def job(name: str, function: Callable, command: str | None, *args: Any, **options: Any) -> Job:
        python = partial(function, *args, time_limit=limit, **options)
        return Job(name, python, command and f"{command} --time-limit {limit}", limited=True)

    for file in ("table.csv", "wide.csv", "ball.json"):
        problem, kind, scaled = inputs[file], Path(file).stem, file != "ball.json"
        flag = "--standardize" if scaled else ""
        approximate = f"approximate {file} --margin 0.4 {flag}"
        yield job(
            f"{kind} approximate", ma.approximate, approximate, problem, 0.4, standardize=scaled
        )
        yield job(
            f"{kind} compare", ma.compare, f"compare {file} {flag}", problem, standardize=scaled
        )
        yield job(f"{kind} margin_curve", ma.margin_curve, None, problem, standardize=scaled)
    for file in ("table.csv", "wide.csv"):
        problem, kind = inputs[file], Path(file).stem
        for against in ("features", "false-positives"):
            command = f"tradeoff {file} --against {against}"
            yield job(f"{kind} tradeoff {against}", ma.tradeoff, command, problem, against)
        card = ma.read(file, thresholds=4).subject_to(MaxFeatures(3), IntegerWeights(5))
        command = f"solve {file} --thresholds 4 --max-features 3 --max-weight 5"
        yield job(f"{kind} scorecard", ma.solve, command, card)
    for file, target in (("plane.csv", ma.DHem), ("formula.cnf", ma.BSH)):
        problem, kind = inputs[file], Path(file).stem
        chain, ends = ma.chain(type(problem), target), (type(problem).__name__, target.__name__)
        yield job(f"{kind} verify", ma.verify, f"verify {file} --to {ends[1]}", chain, problem)
        command = f"explain {ends[0]} {ends[1]} {file} --html lesson.html"
        yield job(f"{kind} explain", ma.explain, command, chain, problem)
    for file in inputs:
        command = f"export {file} -o model.lp --time-limit {limit}"
        yield Job(f"{Path(file).stem} export", None, command, limited=True)
    yield job("table bench", ma.bench, "bench table.csv", [inputs["table.csv"]])
    batch = partial(ma.solve_many, [("table", inputs["table.csv"])], time_limit=limit)
    yield Job("table solve_many", lambda: list(batch()), limited=True)


def other_jobs(inputs: dict[str, ma.Problem], seed: int) -> Iterator[Job]:
    """The work that takes no time limit."""
    for file, problem in inputs.items():
        kind, copy = Path(file).stem, f"copy{Path(file).suffix}"
        yield Job(f"{kind} read", partial(ma.read, file))
        yield Job(f"{kind} write", partial(ma.write, problem, copy))
        yield Job(f"{kind} formulate", lambda each=problem: each.formulate().write("model.lp"))
    for file, target in (("table.csv", ma.DHem), ("formula.cnf", ma.BSH)):
        problem, kind = inputs[file], Path(file).stem
        apply = partial(ma.chain(type(problem), target).apply, problem)
        command = f"reduce {file} --to {target.__name__} -o reduced.json"
        yield Job(f"{kind} reduce", lambda f=apply: ma.write_reduced(f(), "reduced.json"), command)
        reduced = apply()
        solution = reduced.push_forward(ma.solve(problem, time_limit=0).solution)
        theirs = ma.Result(reduced.target, solution, reduced.target.size, method="theirs")
        ma.write(theirs, "theirs.json")
        pull_back = partial(reduced.pull_back, solution)
        yield Job(f"{kind} pull-back", pull_back, "pull-back reduced.json theirs.json")
    table, plane = inputs["table.csv"], inputs["plane.csv"]
    result = ma.solve(ma.read("table.csv"), time_limit=0.1)
    ma.write(result, "answer.json")
    predict = partial(result.predict, table.points.floats())
    yield Job("table predict", predict, "predict answer.json table.csv")
    yield Job("plane plot", partial(ma.plot, plane, "plane.png"))
    yield Job(
        "plane explain-margins", partial(ma.explain_margins, plane), "explain-margins plane.csv"
    )
    for file in ("plane.csv", "table.csv"):
        X = inputs[file].points.floats()
        query = ",".join(["0.1"] * X.shape[1])
        one = partial(ma.tukey_depth, [[0.1] * X.shape[1]], X)
        yield Job(f"{Path(file).stem} depth", one, f"depth {file} --skip label --query {query}")
    X = plane.points.floats()
    yield Job("plane depth of 100", partial(ma.tukey_depth, X[:100], X))
    weights = np.random.default_rng(seed).integers(1, 100, max(len(table) // 30, 4)).tolist()
    quota = sum(weights) // 2 + 1
    vote = f"{quota}:{','.join(map(str, weights))}"
    yield Job("vote swings", partial(chow.swings, weights, quota), f"chow swings {vote}")
    yield Job(
        "vote parameters", partial(chow.parameters, weights, quota), f"chow parameters {vote}"
    )
    gadget = partial(reductions.find_gadget, ma.MaxE2Sat, ma.BSH)
    yield Job("no-input gadget", gadget, "gadget max2sat bsh")
    hardness = partial(reductions.hardness, reductions.FourPoints())
    yield Job("no-input hardness", hardness, "hardness FourPoints")
    yield Job("no-input list", None, "list")


def command(line: str) -> None:
    words, _, output = line.partition(" > ")
    printed, complaints = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(complaints):
        code = run_command(shlex.split(words))
    if code == 2:
        raise ma.InputError(complaints.getvalue().strip())
    if output:
        Path(output).write_text(printed.getvalue())


class Abandoned(BaseException):
    """The job took longer than PATIENCE."""


def abandon(number: int, frame: Any) -> None:
    if not load_clock.running:
        raise Abandoned
    signal.alarm(PATIENCE)


def seconds(work: Callable[[], Any]) -> float:
    """A run that imported or loaded code is repeated."""
    for _ in range(2):
        began, loaded, modules = time.monotonic(), load_clock.seconds, len(sys.modules)
        signal.alarm(PATIENCE)
        try:
            work()
        except Abandoned:
            pass
        finally:
            signal.alarm(0)
        spent = time.monotonic() - began
        if load_clock.seconds - loaded < FLOOR and len(sys.modules) == modules:
            break
    return spent


Times = dict[tuple[str, str, int], float]
"""Seconds, by job, interface and rows."""


def measure(rows: int, args: argparse.Namespace, times: Times, limited: set[str]) -> None:
    inputs = draw(rows, args.seed)
    for file, problem in inputs.items():
        ma.write(problem, file)
    groups = [solving_jobs(file, each, args.time_limit) for file, each in inputs.items()]
    for group in (*groups, limited_jobs(inputs, args.time_limit), other_jobs(inputs, args.seed)):
        for job in group:
            if args.only not in job.name and not job.name.endswith("solve plain"):
                continue
            limited |= {job.name} if job.limited else set()
            typed = job.command and partial(command, job.command)
            for interface, work in zip(INTERFACES, (job.python, typed, job.estimator), strict=True):
                if work is None:
                    continue
                try:
                    times[job.name, interface, rows] = spent = seconds(work)
                    print(f"{job.name}, {interface}, {rows} rows: {spent:.3f} s", file=sys.stderr)
                except ma.InputError as error:
                    print(
                        f"{job.name}, {interface}, {rows} rows: refused: {error}", file=sys.stderr
                    )


INTERFACES = ("Python", "command", "estimator")


def report(times: Times, limited: set[str], sizes: list[int], limit: float) -> None:
    growth, ratios, overruns, checks = {}, {}, {}, {}
    for key, spent in times.items():
        name, interface, rows = key
        if rows == sizes[-1] and (usual := times.get((name, interface, sizes[-2]))):
            growth[key] = (spent + FLOOR) / (usual + FLOOR)
        if plain := times.get((f"{name.split()[0]} solve plain", "Python", rows)):
            ratios[key] = (spent + FLOOR) / (plain + FLOOR)
        if name in limited:
            overruns[key] = spent / (1.1 * limit + 0.3)
        if " check " in name:
            checks[key] = spent / (
                3 * times[name.replace(" check ", " prove "), interface, rows] + 1
            )
    for title, figures in (
        (f"Growth from {sizes[-2]} rows", growth),
        ("Ratio to a plain solve", ratios),
        ("Share of the time limit plus 10% plus 0.3 s", overruns),
        ("A check's share of 3 times its solve plus 1 s", checks),
    ):
        print(f"\n{title}, the worst of {len(figures)}")
        for key in sorted(figures, key=figures.get, reverse=True)[:12]:
            print(f"{figures[key]:8.2f}  {key[0]}, {key[1]}, {key[2]} rows: {times[key]:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rows", default="30,1000,10000", help="at least two sizes")
    parser.add_argument("--time-limit", type=float, default=1)
    parser.add_argument("--only", default="", help="run the jobs whose names hold this text")
    args = parser.parse_args()
    sizes = [int(rows) for rows in args.rows.split(",")]
    signal.signal(signal.SIGALRM, abandon)
    times: Times = {}
    limited: set[str] = set()
    for rows in sizes:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            measure(rows, args, times, limited)
    report(times, limited, sizes, args.time_limit)


if __name__ == "__main__":
    main()
