"""A MkDocs hook that lets the Copy button take only the input of an example.

In a shell, a pasted `>>>` prompt or a line of output with `>` in it would overwrite a file.
"""

import doctest
import html
import re
from typing import Any

_BLOCK = re.compile(r'<div class="([^"]*\bhighlight\b[^"]*)">(<pre>.*?</pre>)', re.DOTALL)
_TAG = re.compile(r"<[^>]*>")
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)", re.MULTILINE)
_NOT_INPUT = {"language-text", "language-json", "doc-signature"}
"""These get no button. A docstring's example is plain text too: it needs its module's names."""


def input_of(text: str) -> str | None:
    """What was typed in a Python or shell session, or None if the text is neither."""
    if text.startswith("$ "):
        return "\n".join(_COMMAND.findall(text))
    if text.startswith(">>> "):
        sources = [example.source for example in doctest.DocTestParser().get_examples(text)]
        # At Python's prompt, only an empty line ends a compound statement.
        return "".join(each + "\n" if each.count("\n") > 1 else each for each in sources)
    return None


def on_page_content(page_html: str, **context: Any) -> str:
    def marked(block: re.Match[str]) -> str:
        classes, code = block.groups()
        if _NOT_INPUT.intersection(classes.split()):
            return f'<div class="{classes} no-copy">{code}'
        if typed := input_of(html.unescape(_TAG.sub("", code))):
            return f'<div class="{classes}" data-copy="{html.escape(typed)}">{code}'
        return block[0]

    return _BLOCK.sub(marked, page_html)
