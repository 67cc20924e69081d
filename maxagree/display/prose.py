r"""The texts that a reduction carries, for a page and for a terminal.

A blank line ends a paragraph. A line that starts with `1.` begins a numbered step, and one that
starts with `-` begins a case of that step. `**Bold**` is bold. LaTeX stands between `$` signs or in
`\(...\)`, and on a line of its own between `$$` signs, in `\[...\]` or in an environment.

>>> print(plain("Let $x_1 > 0$.\n1. **Then** it is\n   positive.\n   - It costs $5 or $6."))
Let x₁ > 0.
<BLANKLINE>
1. Then it is positive.
   - It costs $5 or $6.
"""

import re
import textwrap
from itertools import groupby
from typing import NamedTuple

from maxagree.display import formulas
from maxagree.display.markup import Html, join, tag

# As in pandoc, a `$` opens a formula only before a non-space, and closes it only after one.
_FORMULA = re.compile(
    r"\$\$(?P<dollars>.+?)\$\$|\\\[(?P<brackets>.+?)\\\]"
    r"|(?P<environment>\\begin\{(?P<name>\w+\*?)\}.+?\\end\{(?P=name)\})"
    r"|\\\((?P<round>.+?)\\\)|(?<!\\)\$(?P<inline>[^\s$](?:[^$]*[^\s$\\])?)\$(?!\d)",
    re.DOTALL,
)
_BOLD = re.compile(r"(?<![\w)])\*\*(\w.*?)\*\*(?![\w(])")
_MARKER = re.compile(r"(\d+\.|-) +")


class _Block(NamedTuple):
    marker: str
    """Empty for a paragraph, `-` for a case, and such as `3.` for a step."""
    text: str


def _blocks(text: str) -> list[_Block]:
    text = _FORMULA.sub(lambda formula: " ".join(formula[0].split()), text)
    blocks: list[_Block] = []
    previous = ""
    for line in map(str.strip, text.splitlines()):
        if marker := _MARKER.match(line):
            blocks.append(_Block(marker[1], line[marker.end() :]))
        elif line and previous:
            blocks[-1] = _Block(blocks[-1].marker, f"{blocks[-1].text} {line}")
        elif line:
            blocks.append(_Block("", line))
        previous = line
    return blocks


def plain(text: str, width: int = 92) -> str:
    """Wrapped lines, in which each formula stays whole."""
    lines: list[str] = []
    in_step = False
    for marker, words in _blocks(text):
        if lines and marker in ("", "1."):
            lines.append("")
        in_step = in_step if marker == "-" else bool(marker)
        first = "   - " if in_step and marker == "-" else marker and f"{marker} "
        words = _FORMULA.sub(
            lambda formula: formulas.plain(_latex(formula)), _BOLD.sub(r"\1", words)
        )
        indents = {"initial_indent": first, "subsequent_indent": " " * len(first)}
        lines.append(textwrap.TextWrapper(width, **indents, break_on_hyphens=False).fill(words))  # type: ignore[arg-type]
    return "\n".join(lines).replace(formulas.NO_BREAK, " ").replace(r"\$", "$")


def typeset(text: str) -> Html:
    """Paragraphs and lists, with MathML."""
    parts = []
    for is_list, run in groupby(_blocks(text), key=lambda block: bool(block.marker)):
        blocks = list(run)
        parts += [_list(blocks)] if is_list else [tag("p", inline(block.text)) for block in blocks]
    return join(*parts)


def _list(blocks: list[_Block]) -> Html:
    """Numbered steps, each with the cases that follow it."""
    steps: list[list[_Block]] = [[]]
    for block in blocks:
        if block.marker != "-":
            steps.append([])
        steps[-1].append(block)
    items = [
        tag("li", inline(step.text), _cases(cases), value=step.marker[:-1])
        for step, *cases in steps[1:]
    ]
    return join(_cases(steps[0]), tag("ol", *items) if items else "")


def _cases(cases: list[_Block]) -> Html:
    return tag("ul", *(tag("li", inline(case.text)) for case in cases)) if cases else Html()


def inline(text: str) -> Html:
    """One run of text, with its formulas and bold words."""
    pieces = enumerate(_BOLD.split(text))
    return join(*(tag("strong", _mixed(piece)) if k % 2 else _mixed(piece) for k, piece in pieces))


def _mixed(text: str) -> Html:
    parts, end = [], 0
    for formula in _FORMULA.finditer(text):
        block = formula.lastgroup not in ("inline", "round")
        parts.append(text[end : formula.start()].replace(r"\$", "$"))
        typeset_formula, end = formulas.mathml(_latex(formula), block=block), formula.end()
        if text[end : end + 1] in tuple(".,;:)”") and not block:
            # Otherwise a browser may start the next line with the punctuation.
            typeset_formula = tag("span", typeset_formula, text[end], style="white-space:nowrap")
            end += 1
        parts.append(typeset_formula)
    return join(*parts, text[end:].replace(r"\$", "$"))


def _latex(formula: re.Match[str]) -> str:
    return formula[formula.lastgroup or 0]
