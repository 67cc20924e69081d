"""Every example in the README, the manual, the docstrings and the `--help` texts runs."""

import argparse
import doctest
import importlib
import pkgutil
import re
import shlex
import sys
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

import pytest

import maxagree
from maxagree.cli.main import build_parser, main
from scripts.render_copying import input_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [module.name for module in pkgutil.walk_packages(maxagree.__path__, "maxagree.")]
INSTALLED = {"maxagree", "cvxpy", "matplotlib", "networkx", "numpy", "pulp", "scipy", "sklearn"}
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def run_command(text):
    """Run `maxagree ...`, perhaps with `> FILE`, in this process."""
    words = shlex.split(text, comments=True)[1:]
    with ExitStack() as stack:
        if words[-2:-1] == [">"]:
            stack.enter_context(redirect_stdout(stack.enter_context(open(words[-1], "w"))))
            words = words[:-2]
        try:
            return main(words)
        except SystemExit as leaving:
            return leaving.code


def is_printed(line, output):
    checker = doctest.OutputChecker()
    return any(checker.check_output(line, printed, FLAGS) for printed in output.splitlines())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, capsys):
    names = {"__name__": "example"}
    blocks = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)
    for language, text in blocks:
        if language == "python":
            exec(compile(text, page.name, "exec"), names)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            names = test.globs
        elif language == "console":
            for command, shown in re.findall(r"^\$ (maxagree .*)\n((?:[^$].*\n)*)", text, re.M):
                assert run_command(command) == (2 if "maxagree: error" in shown else 0), command
                output = "".join(capsys.readouterr())
                for line in filter(None, shown.splitlines()):
                    assert line == "..." or is_printed(line, output), f"{command}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_import_only_what_the_documented_install_brings(page):
    code = "".join(
        re.findall(r"^```py(?:thon|con)\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)
    )
    imported = set(re.findall(r"^(?:>>> )?(?:import|from) (\w+)", code, re.M))
    assert imported <= INSTALLED | sys.stdlib_module_names


def test_the_copy_button_takes_only_the_input():
    shell = "$ maxagree solve a \\\n    --json > b\nsolution  x > 1\n$ maxagree list\n"
    assert input_of(shell) == "maxagree solve a \\\n    --json > b\nmaxagree list"
    python = (
        ">>> def f():\n...     return 1\n>>> f() / 0\nTraceback (most recent call last):\nError\n"
    )
    assert input_of(python) == "def f():\n    return 1\n\nf() / 0\n"
    assert input_of("import maxagree\n") is None


def test_the_commands_in_the_map_of_the_papers_run():
    rows = re.findall(r"^\|.*\|(.*)\|.*\|$", (ROOT / "docs/papers.md").read_text("utf-8"), re.M)
    commands = {command for cell in rows for command in re.findall("`(.*?)`", cell)} - {"maxagree"}
    assert len(commands) > 25
    for command in sorted(commands):
        assert run_command(f"maxagree {command}") == 0, command


@pytest.mark.parametrize("name", MODULES)
def test_the_docstrings_of_a_module_are_true(name):
    assert not doctest.testmod(importlib.import_module(name), optionflags=FLAGS).failed


def parsers(parser):
    yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from parsers(command)


@pytest.mark.parametrize("parser", list(parsers(build_parser())), ids=lambda parser: parser.prog)
def test_the_help_examples_of_a_command_run(parser):
    examples = re.findall(r"^ +(maxagree .*)", parser.epilog or "", re.M)
    assert examples
    for example in examples:
        assert run_command(example) == 0, example


@pytest.mark.parametrize("name", maxagree.__all__)
def test_each_public_name_loads_and_is_documented(name):
    assert getattr(maxagree, name).__doc__
    reference = "".join(page.read_text("utf-8") for page in (ROOT / "docs/api").glob("*.md"))
    assert re.search(rf"^::: maxagree\.(\S+\.)?{name}$", reference, re.M)
