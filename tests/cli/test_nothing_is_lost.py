"""Signals, full disks, and output paths that cannot be written."""

import gzip
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import maxagree as ma
from maxagree import files, limits
from maxagree.cli import inputs
from maxagree.cli.main import main
from maxagree.solvers.registry import ENGINES

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def noise(rows, features):
    rng = np.random.default_rng(1)
    return ma.BSH(rng.integers(-99, 100, (rows, features)), rng.choice([-1, 1], rows))


@contextmanager
def files_of_at_most(size):
    """Writing past this size fails as it does on a full disk, with another message."""
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield lambda: resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot catch a request to terminate")
def test_sigterm_acts_as_ctrl_c_even_in_a_background_job():
    # A signal would abandon the compiler, so compile first.
    ma.solve(ma.instances.load("bupa"), "cones", time_limit=0.5)
    command = "solve bupa --json --method cones --checkpoint state --certificate proof"
    with subprocess.Popen(
        [sys.executable, "-m", "maxagree", *command.split()],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN),
    ) as process:
        while process.poll() is None and not Path("state.partial-certificate").exists():
            time.sleep(0.01)
        for _ in range(2):  # As `timeout` does.
            process.terminate()
            time.sleep(0.002)
        answer = json.loads(process.communicate()[0])
    assert (process.returncode, answer["status"], answer["interrupted"]) == (130, "stopped", True)
    assert sorted(os.listdir()) == ["state", "state.partial-certificate"]
    resumed = ma.solve(ma.instances.load("bupa"), "cones", checkpoint="state", time_limit=0)
    assert resumed.bound <= answer["bound"]


@pytest.mark.parametrize(
    ("flags", "room"),
    [
        *(("--certificate proof", room) for room in (0, 60, 3000)),
        ("--checkpoint state", 60),
        *(("--checkpoint state --certificate proof", room) for room in (0, 3000)),
    ],
)
def test_a_full_disk_costs_the_file_and_not_the_answer(flags, room, capsys):
    with files_of_at_most(room):
        code = main(f"solve haberman {flags}".split())
    out, error = capsys.readouterr()
    assert code == 2 and "optimal" in out and "240 of 306" in out
    assert flags.split()[-1] in error and "File too large" in error
    assert not [name for name in os.listdir() if name.startswith((".", "proof"))]
    assert main(f"solve haberman {flags}".split()) == 0
    if "proof" in flags:
        assert ma.check_certificate(ma.instances.load("haberman"), "proof") == 240


def test_a_disk_that_is_full_for_a_while_costs_nothing():
    cones = ENGINES["cones"].tuned(save_interval=0)
    problem, calls = noise(200, 4), []

    def stop_once_saved(now):
        if Path("state").exists():
            raise ma.Stop

    first = ma.solve(
        problem, cones, checkpoint="state", certificate="proof", progress=stop_once_saved
    )
    with files_of_at_most(10) as make_room:

        def progress(now):
            calls.append(now)
            if len(calls) == 4:
                make_room()

        result = ma.solve(problem, cones, checkpoint="state", progress=progress)
    assert first.status == "stopped" and len(calls) > 4 and "unsaved" not in result.details
    again = ma.solve(problem, cones, checkpoint="state", certificate="proof")
    assert not again.notes and ma.check_certificate(problem, "proof") == result.count


def test_a_batch_goes_on_when_the_disk_is_full(capsys):
    with files_of_at_most(20):
        code = main(["solve", "xor", "tiny_bsh", "--json", "--checkpoint", "kept"])
    out, error = capsys.readouterr()
    assert code == 2 and [json.loads(line)["count"] for line in out.splitlines()] == [3, 10]
    assert "the result was not saved" in error


def test_a_benchmark_prints_its_table_when_the_disk_is_full(capsys):
    with files_of_at_most(20):
        code = main(["bench", "xor", "tiny_bsh", "--methods", "brute", "-o", "kept"])
    out, error = capsys.readouterr()
    assert code == 2 and "tiny_bsh" in out and "results.csv: cannot write here" in error


WRITERS = [
    "solve xor --plot {}.svg",
    "solve xor --certificate {}",
    "solve xor --checkpoint {}",
    "export xor -o {}.lp",
    "reduce xor --to dhem -o {}.json",
    "verify xor --to dhem --samples 1 --save {}.json",
    "explain bsh bshh xor --html {}.html",
    "compare xor --margins 0.5 --csv {}.csv",
    "tradeoff xor --plot {}.svg",
    "depth xor --columns 1,2 --plot {}.svg",
    "chow learning-curve 2:1,1,1 --sizes 10 --trials 1 --plot {}.svg",
    "chow plot-distance 2:1,1,1 {}.svg",
]


@pytest.mark.parametrize("command", WRITERS)
def test_an_output_path_is_checked_before_the_input_is_read(command, monkeypatch, capsys):
    monkeypatch.setattr(inputs, "load", None)
    monkeypatch.setattr("maxagree.chow.notation.read_function", None)
    monkeypatch.setattr("maxagree.chow.notation.read_perceptron", None)
    assert main(command.format("absent/\x1b[31mred").split()) == 2
    out, error = capsys.readouterr()
    assert not out and r"absent/\x1b[31mred" in error and "there is no such folder" in error


TABLE = "a,b,label\n0,0,1\n1,1,1\n0,1,0\n1,0,0\n"


@pytest.mark.parametrize("command", WRITERS)
def test_no_command_replaces_a_table(command, capsys):
    arguments = command.format("kept").split()
    Path(arguments[-1]).write_text(TABLE)
    code = main(arguments)
    assert Path(arguments[-1]).read_text() == TABLE and os.listdir() == [arguments[-1]]
    if "verify" not in command:  # It has no counterexample to write.
        assert code == 2 and "would replace a table" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["d.csv", "./d.csv", "soft.csv", "hard.csv"])
def test_no_output_replaces_an_input_under_any_name(name, capsys):
    Path("d.csv").write_text(TABLE)
    os.symlink("d.csv", "soft.csv")
    os.link("d.csv", "hard.csv")
    assert main(["compare", "d.csv", "--csv", name]) == 2
    assert "it is an input" in capsys.readouterr().err and Path(name).read_text() == TABLE


def test_each_kind_of_file_replaces_its_own_kind_and_no_other():
    problem = noise(8, 2)
    result = ma.solve(problem, "brute")
    reduced = ma.reductions.Lift().apply(noise(2000, 2))
    writers = {
        "certificate": lambda path: ma.solve(problem, "cones", certificate=path),
        "result": lambda path: ma.write(result, path, format="json"),
        "instance": lambda path: ma.write(problem, path, format="json"),
        "reduction": lambda path: ma.write_reduced(reduced, path),
        "table": lambda path: ma.write(problem, path, format="csv"),
        "formula": lambda path: ma.write(ma.MaxE2Sat(2, [[1, 2]]), path, format="cnf"),
    }
    for suffix in ("", ".gz", ".bz2"):
        for kind, write in writers.items():
            path = Path(kind + suffix)
            path.touch()
            write(path)
            write(path)
            kept = path.read_bytes()
            for other in writers.keys() - {kind}:
                with pytest.raises(ma.InputError, match=f"replace an? {kind} by an? {other}"):
                    writers[other](path)
            assert path.read_bytes() == kept
    assert len(os.listdir()) == 3 * len(writers)


@pytest.mark.parametrize(
    "command",
    [
        "reduce xor --to dhem -o out.json",
        "compare xor --margins 0.9 --csv out.csv",
        "export xor -o out.lp",
        "export xor -o out.mps",
        "bench xor --methods brute -o out",
    ],
)
def test_a_command_replaces_its_own_output(command):
    assert [main(command.split()) for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("name", ["results.md", "results.tex", "results.csv", "environment.json"])
def test_a_benchmark_spares_the_user_s_files_of_its_names(name, capsys):
    Path(name).write_text('{"mine": 1}')
    assert main(["bench", "xor", "-o", "."]) == 2
    assert name in capsys.readouterr().err
    assert os.listdir() == [name] and Path(name).read_text() == '{"mine": 1}'


@pytest.mark.parametrize(
    "content", [b"my notes", b"PK\3\4\0\0", TABLE.encode("utf-16"), b'{"a": 1}', b'[{"a": 1}]']
)
def test_a_certificate_replaces_nothing_that_is_plainly_not_one(content):
    Path("kept").write_bytes(content)
    with pytest.raises(ma.InputError, match="would replace"):
        ma.solve(noise(8, 2), certificate="kept")
    assert Path("kept").read_bytes() == content


def test_the_scratch_file_of_a_killed_run_is_removed_but_not_that_of_a_living_one():
    script = "from maxagree.files import atomic\nwith atomic('a'): input('ready\\n')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = os.environ | {"PYTHONPATH": str(Path(ma.__file__).parent.parent)}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, **pipes) as process:
        process.stdout.readline()
        files.write_text("b", "text")
        assert len(os.listdir()) == 2
        process.kill()
        process.wait()
    files.write_text("b", "text")
    assert os.listdir() == ["b"]


def test_ctrl_c_in_the_last_progress_call_loses_nothing():
    problem, calls = noise(30, 2), []
    best = ma.solve(problem, "cones", certificate="proof", progress=calls.append)
    left = iter(reversed(range(len(calls))))

    def progress(now):
        if now.share == 1 and now.bound == best.count or now.share is None and next(left) == 0:
            signal.raise_signal(signal.SIGINT)

    result = ma.solve(problem, "cones", certificate="proof", progress=progress)
    assert (result.count, result.status) == (best.count, "optimal") and next(left, None) is None
    assert ma.check_certificate(problem, "proof", progress=progress) == best.count


def test_a_progress_function_s_own_error_is_not_blamed_on_the_certificate():
    ma.solve(problem := noise(30, 2), "cones", certificate="proof")
    with pytest.raises(FileNotFoundError, match="my.log"):
        ma.check_certificate(problem, "proof", progress=lambda now: Path("my.log").read_text())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such names")
def test_no_file_name_reaches_the_terminal_with_its_escape_codes(capsys):
    name = "\x1b]0;title\x07\x9b"
    ma.write(ma.instances.load("xor"), f"{name}.csv")
    Path(f"{name}.py").write_text("1 / 0")
    commands = [
        "export {0}.csv -o {0}.lp",
        "reduce {0}.csv --to dhem -o {0}.json",
        "solve {0}.csv {0}.json {0}.none --method brute",
        "solve {0}.csv --start {0}.lp",
        "solve {0}.csv --load {0}.py",
        "solve {0}.csv --checkpoint {0}.lp --method cones",
        "solve xor --{0}",
        "check {0}.csv w.json --certificate {0}.lp",
        "pull-back {0}.json {0}.lp",
        "predict w.json {0}.csv",
        "bench {0}.csv --methods brute",
        "chow plot-distance 2:1,1,1 {0}.svg",
    ]
    Path("w.json").write_text('{"w": [1, 1], "t": 0}')
    for command in commands:
        try:
            main(command.format(name).split())
        except SystemExit:
            assert "--" in command
        shown = "".join(capsys.readouterr())
        assert shown and shown.replace("\n", "").isprintable(), command


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_JSON_LISTS", "MAX_JSON_VALUES"])
def test_a_checkpoint_is_unpacked_within_the_limits(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 1000)
    Path("state").write_bytes(gzip.compress(b"[" + b"[]," * 10**6 + b"[]]"))
    with pytest.raises(ma.InputError, match="state: it unpacks to more .* than the limit of 1000"):
        ma.solve(noise(30, 3), "cones", checkpoint="state")


def test_a_file_that_is_open_elsewhere_is_replaced_once_it_is_closed(monkeypatch):
    refusals, replace = [PermissionError()] * 2, os.replace

    def as_on_windows(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    monkeypatch.setattr(files, "_PAUSES", (0, 0))
    monkeypatch.setattr(os, "replace", as_on_windows)
    files.write_text("file", "new")
    assert os.listdir() == ["file"] and Path("file").read_text() == "new"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_what_powershell_redirects_can_be_read(encoding, capsys):
    main(["solve", "xor", "--method", "brute", "--json"])
    Path("r.json").write_text(capsys.readouterr().out, encoding=encoding, newline="\r\n")
    for command in ("check xor r.json", "predict r.json xor", "solve xor --start r.json --gap 1"):
        assert main(command.split()) == 0
