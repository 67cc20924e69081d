"""A MkDocs hook that fits tables to narrow screens.

Each cell gets its column's heading, so that a phone can stack the cells. A list of names such as
`Lift,Normalise` may break after a comma.
"""

import re
from itertools import cycle
from typing import Any

_TABLE = re.compile(r"<table>.*?</table>", re.DOTALL)
_HEADING = re.compile(r"<th\b[^>]*>(.*?)</th>", re.DOTALL)
_TAG = re.compile(r"<[^>]*>")


def on_page_content(page_html: str, **context: Any) -> str:
    def labelled(table: re.Match[str]) -> str:
        headings = [
            _TAG.sub("", each).replace('"', "&quot;") for each in _HEADING.findall(table[0])
        ]
        labels = cycle(headings)
        breakable = re.sub(r",(?=[A-Z])", ",<wbr>", table[0])
        return re.sub(r"<td\b", lambda _: f'<td data-label="{next(labels)}"', breakable)

    return _TABLE.sub(labelled, page_html)
