"""Every example in the README, the manual, the docstrings and the `--help` texts runs."""

import argparse
import doctest
import importlib
import pkgutil
import re
import shlex
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

import pytest

import maxagree
from maxagree.cli.main import build_parser, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [module.name for module in pkgutil.walk_packages(maxagree.__path__, "maxagree.")]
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page):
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
