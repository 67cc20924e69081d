"""The outcome of `bench`: one row for each run, and the tables made from them."""

from __future__ import annotations

import csv
import io
import json
import re
import statistics
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from importlib.util import find_spec
from typing import Any

from maxagree.display.canvas import save
from maxagree.display.document import Document, Lines, Shown, Table
from maxagree.display.performance import Curve, draw_bounds, draw_profile
from maxagree.display.wording import printable
from maxagree.experiments.runs import Run, file_stem, folder_at
from maxagree.files import FilePath, write_text
from maxagree.formats.instance_documents import exact_json

Row = dict[str, Any]

_COLUMNS = [
    *("instance", "method", "seed", "objective", "objective_bound", "sense", "status", "seconds"),
    *("finished", "objective_name", "solver_objective_bound", "count", "bound", "solver_bound"),
    *("problem", "size", "dimension", "margin", "standardized", "engine", "time_limit", "threads"),
    "notes",
]
_TEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_TEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
_TEX |= {"×": r"$\times$", "–": "--"} | {sign: "\\" + sign for sign in "&%$#_{}"}
_LEGEND = (
    "Seconds are the median over the seeds, and are left out if a run did not finish.",
    "A bound in brackets is a floating-point solver's own, and proves nothing.",
)
_INSTANT = 1e-4  # Seconds. A clock's noise must not make a ratio infinite.


def row_of(run: Run, document: Mapping[str, Any]) -> Row:
    problem, status = run.problem, document["status"]
    row: Row = {name: document.get(name) for name in _COLUMNS}
    if document.get("solver_optimal") and document["count"] is None and status == "stopped":
        status = "solver-optimal"  # A peer that gives the optimum, but no solution.
    finished = status not in ("stopped", "declined", "failed")
    if run.method.is_scheme:
        finished = document.get("details", {}).get("guarantee_reached", False)
        if not finished:  # The best so far is not what the algorithm would have answered.
            row["count"] = None

    def objective(key: str) -> int | str | None:
        return None if row[key] is None else exact_json(problem.objective_at(row[key]))

    return row | {
        "objective": objective("count"),
        "objective_bound": objective("bound"),
        "solver_objective_bound": objective("solver_bound"),
        "objective_name": problem.objective_name,
        "sense": problem.objective_sense,
        "instance": run.instance,
        "method": run.method.name,
        "seed": run.seed,
        "status": status,
        "finished": finished,
        "problem": problem.name,
        "size": problem.counted_items or problem.stated_size,
        "dimension": problem.dimension if hasattr(problem, "_per_item") else None,
        "margin": str(run.method.margin),
        "standardized": run.standardize and bool(run.method.margin),
        "engine": document.get("method"),
        "time_limit": run.time_limit,
        "threads": run.threads,
        "notes": "; ".join(document["notes"]),
    }


@dataclass(frozen=True, repr=False)
class Benchmark(Shown):
    """The runs of `bench`. `print` gives the table, and `pandas.DataFrame(b.rows)` the data."""

    rows: tuple[Row, ...]
    """A dict for each run, with the columns of `results.csv`."""
    traces: tuple[Sequence[Sequence[Any]], ...]
    """For each run, the seconds, the objective and its bound whenever one of those two changed."""
    environment: dict[str, Any]
    """The versions and the machine of the process that called `bench`."""
    interrupted: bool = False
    unsaved: str | None = None
    """Why the output folder is incomplete, if it is: the disk may have filled up."""

    def to_csv(self) -> str:
        text = io.StringIO()
        writer = csv.DictWriter(text, _COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows({key: _csv_cell(x) for key, x in row.items()} for row in self.rows)
        return text.getvalue()

    def to_latex(self) -> str:
        """A `tabular` that needs no package, with each method's objective, bound and seconds."""
        methods, titles = self._names("method"), self._titles()
        heads = (rf"\multicolumn{{3}}{{c}}{{{_tex(method)}}}" for method in methods)
        lines = [
            [*("" for _ in titles), *heads],
            titles + ["objective", "bound", "s"] * len(methods),
        ]
        for head, groups in self._by_instance():
            lines.append(list(map(_tex, [*head, *(x for runs in groups for x in _cells(runs))])))
        body = [" & ".join(line) + r" \\" for line in lines]
        return "\n".join(
            [
                *(f"% {line}" for line in (self._setting(), *_LEGEND)),
                rf"\begin{{tabular}}{{{'lrl'[: len(titles)]}{'|rrr' * len(methods)}}}",
                *(r"\hline", *body[:2], r"\hline", *body[2:], r"\hline"),
                "\\end{tabular}\n",
            ]
        )

    def to_markdown(self) -> str:
        def text(cell: str) -> str:
            return re.sub(
                r"[\\`*|<>\[\]&$]|(?<![^\W_])_|_(?![^\W_])", lambda m: f"&#{ord(m[0])};", cell
            )

        head, *body = (f"| {' | '.join(map(text, line))} |" for line in self._table())
        rule = "|---" * len(self._table()[0]) + "|"
        facts = [f"- {text(line)}" for line in (*self._summary(), self._setting())]
        return "\n".join([head, rule, *body, "", *facts, ""])

    def ratios(self) -> dict[str, list[float]]:
        """For each method, its time over the fastest, in every case that it has finished."""
        cases = self._times()
        return {
            method: [case[method] / min(case.values()) for case in cases if method in case]
            for method in self._names("method")
        }

    def save(self, folder: FilePath) -> None:
        """Write the tables, `environment.json`, `profile.svg` and the folder `bounds`."""
        place = folder_at(folder)
        write_text(place / "results.csv", self.to_csv())
        write_text(place / "results.tex", self.to_latex())
        write_text(place / "results.md", self.to_markdown())
        write_text(place / "environment.json", json.dumps(self.environment, indent=1) + "\n")
        if not find_spec("matplotlib"):
            warnings.warn("the pictures need matplotlib, from the extra [plot]", stacklevel=2)
            return
        save(draw_profile(self.ratios(), len(self._times())), place / "profile.svg")
        curves = defaultdict(list)
        for row, trace in zip(self.rows, self.traces, strict=True):
            if row["seconds"] is not None:
                last = row["seconds"], _float(row["objective"]), _float(row["objective_bound"])
                claimed = _float(row["solver_objective_bound"])
                curves[row["instance"]].append(Curve(row["method"], [*trace, last], claimed))
        words = {row["instance"]: row["objective_name"] for row in self.rows}
        stems = [file_stem(name) for name in curves]
        for i, (stem, name) in enumerate(zip(stems, curves, strict=True), start=1):
            file = f"{stem}.svg" if stems.count(stem) == 1 else f"{stem}-{i}.svg"
            figure = draw_bounds(name, words[name], curves[name], self._names("method"))
            save(figure, folder_at(place / "bounds") / file)

    def _names(self, key: str) -> list[str]:
        return list(dict.fromkeys(row[key] for row in self.rows))

    def _titles(self) -> list[str]:
        """Of the columns that describe an instance. A greatest count needs no explanation."""
        goals = {_goal(row) for row in self.rows}
        return ["instance", "size"] if goals <= {"max count"} else ["instance", "size", "objective"]

    def _by_instance(self) -> list[tuple[list[str], list[list[Row]]]]:
        """Each instance's cells under the `_titles`, and its runs by method."""
        groups, heads, width = defaultdict(list), {}, len(self._titles())
        for row in self.rows:
            groups[row["instance"], row["method"]].append(row)
            size = " × ".join(
                str(row[key]) for key in ("size", "dimension") if row[key] is not None
            )
            heads[row["instance"]] = [printable(row["instance"]), size, _goal(row)][:width]
        methods = self._names("method")
        return [(heads[name], [groups[name, m] for m in methods]) for name in heads]

    def _times(self) -> list[dict[str, float]]:
        """For each instance and seed, the seconds of the methods that have finished rightly."""
        found = defaultdict(list)
        for row in self.rows:
            if row["objective"] is not None and not _is_scheme(row):
                found[row["instance"], row["margin"]].append(_merit(row, "objective"))
        cases: dict[tuple[str, int], dict[str, float]] = defaultdict(dict)
        for row in self.rows:
            case, others = (
                cases[row["instance"], row["seed"]],
                found[row["instance"], row["margin"]],
            )
            is_refuted = row["status"] == "solver-infeasible" and bool(others)
            if row["status"] == "solver-optimal":
                is_refuted = any(x > _merit(row, "solver_objective_bound") for x in others)
            if row["finished"] and not is_refuted:
                case[row["method"]] = max(row["seconds"], _INSTANT)
        return list(cases.values())

    def _table(self) -> list[list[str]]:
        header = [*self._titles(), *map(printable, self._names("method"))]
        return [header, *([*head, *map(_one_cell, groups)] for head, groups in self._by_instance())]

    def _summary(self) -> list[str]:
        cases, methods, lines = self._times(), self._names("method"), []
        for method in methods:
            done = [case for case in cases if method in case]
            taken = sum(
                row["method"] == method and row["status"] != "declined" for row in self.rows
            )
            line = f"{printable(method)} finished {len(done)} of {taken} runs"
            ratios = [case[method] / case[methods[0]] for case in done if methods[0] in case]
            if ratios and method != methods[0]:
                line += (
                    f", in {_rounded(statistics.geometric_mean(ratios))} times the time of "
                    f"{printable(methods[0])} (the geometric mean of {len(ratios)})"
                )
            lines.append(line)
        return lines

    def _setting(self) -> str:
        versions = ", ".join(f"{k} {v}" for k, v in self.environment["versions"].items())
        machine = "{processor}, {cores} cores, {system}".format(**self.environment["machine"])
        limits = "".join(f"{limit:g} s a run; " for limit in self._names("time_limit") if limit)
        return f"{limits}{versions}; {machine}"

    def _document(self) -> Document:
        return Document("Benchmark", [Table(self._table()), Lines(["", *self._summary()])])


def _goal(row: Row) -> str:
    return f"{row['sense']} {row['objective_name']}"


def _is_scheme(row: Row) -> bool:
    """The margin algorithm's count is without the margin, and it proves no bound of its own."""
    return row["method"].partition(":")[0] == "approximate"


def _merit(row: Row, key: str) -> Fraction:
    """The objective in this column, with the sign that makes a greater one better."""
    return Fraction(row[key]) * (1 if row["sense"] == "max" else -1)


def _float(exact: int | str | None) -> float | None:
    return None if exact is None else float(Fraction(exact))


def _span(runs: list[Row], key: str) -> str:
    """The least and the greatest value in this column, or just one if they are the same."""
    values = sorted({row[key] for row in runs} - {None}, key=Fraction)
    return f"{values[0]}–{values[-1]}" if len(values) > 1 else "".join(map(str, values))


def _cells(runs: list[Row]) -> tuple[str, str, str]:
    """The objective, its bound and the seconds of one method on one instance, over all seeds."""
    if not (made := [row for row in runs if row["seconds"] is not None]):
        return "failed" if any(row["status"] == "failed" for row in runs) else "", "", ""
    finished = all(row["finished"] for row in runs)
    seconds = _rounded(statistics.median(row["seconds"] for row in made)) if finished else ""
    if _is_scheme(made[0]):
        return _span(made, "objective") or "unfinished", "", seconds
    bound = _span(made, "objective_bound")
    if claimed := _span(made, "solver_objective_bound"):
        bound = f"{bound} ({claimed})".strip()
    if all(row["status"].endswith("infeasible") for row in made):
        bound = "infeasible" if made[0]["status"] == "infeasible" else "(infeasible)"
    return _span(made, "objective") or "none", bound, seconds


def _one_cell(runs: list[Row]) -> str:
    found, bound, seconds = _cells(runs)
    text = found if bound in ("", found) else f"{found} to {bound}"
    if "infeasible" in bound or bound.startswith(f"{found} ("):
        text = bound
    elif found == "none" and bound:
        limit = "at most" if runs[0]["sense"] == "max" else "at least"
        text = bound[bound.index("(") :] if seconds and "(" in bound else f"{limit} {bound}"
    return f"{text} in {seconds} s" if seconds else text


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _tex(text: str) -> str:
    return "".join(_TEX.get(letter, letter) for letter in printable(text))


def _csv_cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, float):
        return round(value, 6)
    if not isinstance(value, str) or re.fullmatch(r"-[0-9]+[./][0-9]+", value):
        return value
    return f"'{printable(value)}" if value.startswith(("=", "+", "-", "@")) else printable(value)
