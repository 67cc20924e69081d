"""HTML for notebooks and pages. Whatever is not built here is escaped, so text stays text."""

from html import escape


class Html(str):
    """Text that is markup already."""


def join(*parts: object) -> Html:
    return Html("".join(part if isinstance(part, Html) else escape(str(part)) for part in parts))


def tag(name: str, /, *children: object, **attributes: object) -> Html:
    """An element. `class_` gives the attribute `class`, and `font_size` gives `font-size`."""
    spelled = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
    )
    end = "" if name in ("img", "meta") else f"</{name}>"
    return Html(f"<{name}{spelled}>{join(*children)}{end}")
