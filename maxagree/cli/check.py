"""`maxagree check`."""

from __future__ import annotations

import argparse
import json
from typing import Any

from maxagree.cli import constraints, inputs, options
from maxagree.cli.progress import share_line
from maxagree.errors import InputError, escaped


def add_commands(commands: Any) -> None:
    parser = options.add_command(
        commands,
        "check",
        run,
        "recount anyone's solution, and check the proof of its bound",
        "maxagree solve haberman --json --certificate haberman.cert > haberman.json",
        "maxagree check haberman haberman.json --certificate haberman.cert",
    )
    add = parser.add_argument
    add("input", metavar="INPUT", help="a file, - for standard input, or a bundled name")
    add("result", metavar="RESULT.json", help="what `solve --json` prints, or a bare solution")
    add("--certificate", metavar="FILE", help="the proof that `solve --certificate` wrote")
    add("--margin", metavar="MU", help="count with this margin (default: the result's, else 0)")
    add(
        "--tie-tolerance",
        type=float,
        default=0,
        metavar="T",
        help="accept a result for points that were moved within T (default: the file as given)",
    )
    add("--threads", type=int, default=1, metavar="N", help="check on N threads (default 1)")
    add("--reference", action="store_true", help="use only the plain checker, which is far slower")
    options.add_json(parser)
    options.add_load(parser)
    inputs.add_input_options(parser)


def run(args: argparse.Namespace) -> int:
    from maxagree.exact.margin import Margin
    from maxagree.formats.documents import has_no_solution, settings_in, solution_for
    from maxagree.formats.json_objects import member, read_json
    from maxagree.formats.results import as_moved_for
    from maxagree.formats.source import naming
    from maxagree.problems.objective import is_feasible, sign

    if not 0 <= (allowed := args.tie_tolerance) < 1:
        raise InputError(f"--tie-tolerance: {allowed} is not from 0 to below 1")
    options.loaded_reductions(args)
    claims = read_json(args.result)
    given, numbers = _question(claims, args)
    with naming(args.result):
        # A result may ask for its points to be moved, but only the caller can allow that.
        asked = settings_in(claims).get("tie_tolerance", 0) if "settings" in claims else allowed
        if not isinstance(asked, int | float):
            raise InputError("its tie_tolerance is not a number")
        problem = as_moved_for(claims, given, asked) if asked <= allowed else given
        margin = Margin.of(args.margin or member(claims, "margin", object, 0))
        solution = None if has_no_solution(claims) else solution_for(claims, problem)
        count = None if solution is None else problem.count(solution, margin)
        faults, needed = _test_claims(claims, problem.stated_size, count, sign(problem))
        faults = faults or _false_objectives(claims, problem, count)
    if solution is not None and not is_feasible(problem, solution, margin):
        faults += _broken(problem, solution, margin, numbers)

    checked, bound = _proved_bound(problem, margin, args, faults)
    if bound is not None and needed is not None and bound > needed:
        claim = "infeasibility" if needed < 0 else f"the bound {needed}"
        faults.append(f"the result claims {claim}, but the proof gives only {bound}")
    if faults and asked > allowed:
        cause = "the result is for moved points, but the file is judged as given"
        faults.insert(0, f"{cause}; --tie-tolerance {asked!r} allows the move")

    report = {"ok": not faults, "size": problem.stated_size, "count": count, "bound": bound}
    report |= {"optimal": bound is not None and bound == count and not faults, "faults": faults}
    report |= _question_fields(problem, margin, numbers)
    if problem is not given:
        report["tie_tolerance"] = asked
    if problem.constraints:
        report["infeasible"] = checked and bound is None
    print(json.dumps(report) if args.json else _text(report, problem, args.certificate))
    return options.FAILED_CHECK if faults else 0


def _question(claims: dict[str, Any], args: argparse.Namespace) -> tuple[Any, Any]:
    """The problem that the result answers, unless the command line differs, and its row numbers."""
    from maxagree.formats.results import trained_in, under_constraints_of
    from maxagree.formats.source import naming

    with naming(args.result):
        named = str(claims.get("problem")).casefold()
        if args.problem is None and named in inputs.PROBLEM_NAMES:
            args.problem = named
        if args.radius is None and args.problem == "dob":
            args.radius = claims.get("radius")
        if args.problem == "qubo" and claims.get("sense") == "max":
            args.maximize = True
        args.trained = trained_in(claims)
    _, problem, numbers = inputs.load(args.input, args)
    if not constraints.any_given(args):
        with naming(args.result):
            problem = under_constraints_of(claims, problem)
    return problem, numbers


def _question_fields(problem: Any, margin: Any, numbers: Any) -> dict[str, Any]:
    """The result has a say in the question, so the verdict repeats what was judged."""
    from maxagree.display.wording import constraints_text
    from maxagree.formats.instance_documents import exact_json

    fields = {"problem": problem.name, "margin": str(margin)}
    if hasattr(problem, "columns"):
        fields["columns"] = list(problem.columns)
    if hasattr(problem, "radius"):
        fields["radius"] = exact_json(problem.radius)
    if problem.constraints:
        fields["subject_to"] = constraints_text(problem, numbers)
    return fields


def _proved_bound(
    problem: Any, margin: Any, args: argparse.Namespace, faults: list[str]
) -> tuple[bool, int | None]:
    """Whether a certificate holds, and its bound. If it fails, that is added to the faults."""
    from maxagree.proofs.checking import check_certificate
    from maxagree.proofs.stream import ProofError

    if args.certificate is None:
        return False, None
    try:
        with share_line("checking the certificate") as show:
            how = {"threads": args.threads, "reference": args.reference, "progress": show}
            bound = check_certificate(problem, args.certificate, margin=margin, **how)
    except ProofError as error:
        faults.append(escaped(str(error)))
        return False, None
    # The proof for a QUBO is about a graph, which has more weight.
    return True, bound and min(bound, problem.size)


def _text(report: dict[str, Any], problem: Any, certificate: str | None) -> str:
    from maxagree.display.wording import number_text
    from maxagree.problems.labels import some

    def with_objective(count: int) -> str:
        if problem.objective_name == "count":
            return ""
        return f" ({problem.objective_name} {number_text(problem.objective_at(count))})"

    count, size, bound = report["count"], report["size"], report["bound"]
    if count is None:
        lines = [f"count  none in {problem!r}: the result has no solution"]
    else:
        margin = "" if report["margin"] == "0" else f" with margin {report['margin']}"
        of_size = "" if size is None else f" of {size}"
        counted = f"{count}{of_size}{with_objective(count)}{margin}"
        lines = [f"count  {counted} in {problem!r}, recounted exactly"]
    if table := problem._provenance.encoding:
        read = {*table.inputs, table.label, table.weight}
        if left_out := [name for j, name in enumerate(table.columns) if j not in read]:
            lines.append(f"       without the columns {some(left_out, 10)}")
    if "subject_to" in report:
        lines.append(f"       subject to: {report['subject_to']}")
    if "tie_tolerance" in report:
        lines.append(
            f"       for the points as moved within the tie tolerance {report['tie_tolerance']!r}, "
            "and not for the file as given"
        )
    if report.get("infeasible"):
        lines.append("bound  none: it is proved that no solution meets the constraints")
    elif bound is not None:
        verdict = ": the solution is optimal" if report["optimal"] else ""
        lines.append(f"bound  {bound}{with_objective(bound)}, proved{verdict}")
    elif certificate is None:
        lines.append("bound  not checked: that needs --certificate")
    return "\n".join([*lines, *([f"FAILED {fault}" for fault in report["faults"]] or ["ok"])])


def _false_objectives(claims: dict[str, Any], problem: Any, count: int | None) -> list[str]:
    """The numbers that go into a paper must follow from the count and the bound."""
    from maxagree.exact.numbers import brief, to_fraction

    faults = []
    for key, value in (("objective", count), ("objective_bound", claims.get("bound"))):
        if claims.get(key) is not None and value is not None:
            claimed, true = to_fraction(claims[key], key), problem.objective_at(value)
            if claimed != true:
                faults.append(f"the result's {key} is {brief(claimed)}, and not {brief(true)}")
    return faults


def _test_claims(
    claims: dict[str, Any], size: int | None, count: int | None, better: int
) -> tuple[list[str], Any]:
    """The claims that are false, and the bound that a certificate must prove: -1 if infeasible."""
    from maxagree.formats.json_objects import member

    claimed = {key: member(claims, key, int, None) for key in ("size", "count", "bound")}
    faults = [
        f"the result's {key} is {claimed[key]}, but the true {key} is {value}"
        for key, value in (("size", size), ("count", count))
        if claimed[key] not in (None, value)
    ]
    status, bound = claims.get("status"), claimed["bound"]
    if count is None:
        if status == "optimal":
            faults.append("the result says optimal, but it has no solution")
        return faults, -1 if status == "infeasible" else bound
    if status == "infeasible":
        faults.append("the result says infeasible, but it has a solution")
    if bound is not None and better * bound < better * count:
        side = "below" if better > 0 else "above"
        faults.append(f"the result's bound {bound} is {side} the count {count}")
    if status == "optimal" and bound not in (None, count):
        faults.append(f"the result says optimal, but its bound is not the count {count}")
    return faults, count if status == "optimal" else bound


def _broken(problem: Any, solution: Any, margin: Any, numbers: Any) -> list[str]:
    from maxagree.display.wording import constraint_text

    if not problem.constraints:
        return ["the solution is not feasible"]
    right = problem.satisfied(solution, margin)
    return [
        f"the solution breaks a constraint: {constraint_text(each, problem, numbers)}"
        for each in problem.constraints
        if not each.holds(problem, solution, right)
    ]
