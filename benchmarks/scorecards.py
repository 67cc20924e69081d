"""The time to prove the best scorecard, and to check its certificate.

    python benchmarks/scorecards.py TABLE [--peer 'PROGRAM{features} {file} {weight}']

TABLE is tab-separated, with the columns `file` (beside TABLE), `max features`, `max weight` and
`count` (the known optimum, or empty). The peer is any command that solves the same instance. Times
are CPU seconds on one thread; they include the search for the simplest card and writing the
certificate. The exit code is 1 if a count is missed or a certificate proves another.
"""

import argparse
import csv
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import maxagree as ma
from maxagree.constraints import IntegerWeights, MaxFeatures


def measure(problem: ma.Problem, is_checked: bool) -> tuple[ma.Result, float, int | None, float]:
    """The result and its seconds, then the checked bound and its seconds."""
    with tempfile.TemporaryDirectory() as folder:
        proof, began = Path(folder, "proof"), time.process_time()
        result = ma.solve(problem, certificate=proof)
        solved = time.process_time()
        checked = ma.check_certificate(problem, proof) if is_checked else result.bound
        return result, solved - began, checked, time.process_time() - solved


def peer_seconds(command: str) -> float:
    before = os.times()
    subprocess.run(shlex.split(command), check=True, capture_output=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--peer")
    parser.add_argument("--no-check", action="store_true")
    args = parser.parse_args()
    with args.table.open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))

    missed = False
    print("| table | items | points to | count | seconds | check | peer |\n" + "|---" * 7 + "|")
    for number, row in enumerate(rows):
        path, features, weight = args.table.parent / row["file"], *map(int, list(row.values())[1:3])
        plain = ma.read(path).subject_to(IntegerWeights(weight))
        if not number:  # This loads the kernels.
            measure(plain.subject_to(MaxFeatures(2)), True)
        problem = plain.subject_to(MaxFeatures(features))
        result, seconds, checked, check_seconds = measure(problem, not args.no_check)
        missed |= not result.count == checked == int(row["count"] or result.count)
        cells = [path.stem, features, weight, result.count, f"{seconds:.2f}"]
        cells.append("" if args.no_check else f"{check_seconds:.2f}")
        if args.peer:
            command = args.peer.format(file=path, features=features, weight=weight)
            cells.append(f"{peer_seconds(command):.2f}")
        print("|", " | ".join(map(str, cells)), "|", *result.notes, flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
