"""HTML in which every string is text, unless it was built here."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence
from typing import Union

from agent_team.engine.core import text


class Html(str):
    """Finished markup."""


Content = Union[str, None, Iterable["Content"]]


def join(content: Content) -> Html:
    if content is None or isinstance(content, Html):
        return Html(content or "")
    if isinstance(content, str):
        return Html(html.escape(text.printable(content.replace("\r\n", "\n"))))
    return Html("".join(join(part) for part in content))


def tag(selector: str, *content: Content, **attributes: str) -> Html:
    """`selector` is a name with its classes, such as `span.chip.good`."""
    name, *classes = filter(None, selector.split("."))
    given = {**({"class": " ".join(classes)} if classes else {}), **attributes}
    written = "".join(f' {key}="{html.escape(text.printable(value))}"' for key, value in given.items())
    return Html(f"<{name}{written}>{join(content)}</{name}>")


def chip(label: str, tone: str = "") -> Html:
    return tag(f"span.chip.{tone}", label)


def table(kind: str, headings: Sequence[str], rows: Iterable[Sequence[Content]]) -> Html:
    """Each cell carries its heading, which a narrow screen shows in place of the top row."""
    head = tag("thead", tag("tr", (tag("th", heading, scope="col") for heading in headings)))
    body = (
        tag("tr", (tag("td", cell, **{"data-label": heading}) for heading, cell in zip(headings, row)))
        for row in rows
    )
    return tag(f"table.{kind}", head, tag("tbody", body))


def fold(summary: Content, body: Content, unfolded: bool = False) -> Html:
    return tag("details", tag("summary", summary), body, **({"open": ""} if unfolded else {}))
