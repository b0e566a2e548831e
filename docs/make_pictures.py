"""Remake gate.svg and report.png from the demo's run. Run: python docs/make_pictures.py

The first is captured from the real client, with a scripted model, in tmux. The second needs Chromium.
"""

from __future__ import annotations

import contextlib
import html
import re
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

DOCS = Path(__file__).resolve().parent
sys.path[:0] = [str(DOCS.parent / "src"), str(DOCS.parent / "tests")]

from agent_team.demo import sample, script  # noqa: E402
from agent_team.views import report as reports  # noqa: E402
from harness import Client, Model, Project, report, says, writes  # noqa: E402
from harness.machine import make_tools  # noqa: E402
from scenarios import bash, cast  # noqa: E402
from views.browser import Browser  # noqa: E402
from views.screens import Screens  # noqa: E402

COLUMNS, CELL, ROW, MARGIN = 80, 8.4, 18, 16
INK, PAPER = "#e5e7ea", "#16191c"
BASIC = ["#000", "#e06c75", "#76d29b", "#e6bd68", "#7aa2f7", "#c678dd", "#56b6c2", INK]


def capture(scratch: Path) -> list[list[str]]:
    """The board while the builder works, and gate B."""
    project, seen = Project.create(scratch / "notes", dict(sample.FILES)), threading.Event()

    def builder(me):
        yield bash("python3 -m unittest")
        seen.wait(60)
        files = {"slug.py": sample.FIRST_TRY, "test_slug.py": sample.NEW_TESTS}
        yield from writes(files, report(sample.FIRST_SUMMARY))(me)

    mended = {"slug.py": sample.FIXED, "test_slug.py": sample.FINAL_TESTS}
    workers = {"builder": builder, "fix-2": writes(mended, report(sample.SECOND_SUMMARY))}
    for number, finding in enumerate([sample.REGRESSION, sample.MINOR], 1):
        workers[f"judge.reviewer-{number}"] = says(report(criteria=sample.VERDICTS, findings=[finding]))
    for name in ("client", "tools"):
        (scratch / name).mkdir()
    with contextlib.closing(Model()) as model:
        cast(model, sample.PLAN, **workers)
        client = Client(project.path, scratch / "client", make_tools(scratch / "tools"), model)
        with contextlib.closing(client):
            terminal = client.terminal(size=(COLUMNS, 24))
            screens = Screens(terminal, model, scratch)
            terminal.send(f"/agent-team {sample.REQUEST}")
            terminal.answer("Approve")
            terminal.see(r"^  fix  running  Bash")
            rows = screens.now("-e").splitlines()
            top = next(n for n, row in enumerate(rows) if "stage: " in row)
            seen.set()
            screens.keep("gate", "2. Approve and commit")
            return [rows[top : top + 2], screens.now("-e").splitlines()]


def colour(number: int) -> str:
    """One of a terminal's 256."""
    if number < 16:
        return BASIC[number % 8]
    cube = ((number - 16) // 6**power % 6 for power in (2, 1, 0))
    parts = [8 + 10 * (number - 232)] * 3 if number > 231 else [step and 55 + 40 * step for step in cube]
    return "#" + "".join(f"{part:02x}" for part in parts)


def spans(rows: list[str]) -> Iterator[tuple[int, int, str, str]]:
    """Each word with its row, column and style, so that the grid holds in any font."""
    fill, weight = INK, ""
    for y, row in enumerate(rows):
        x = 0
        for codes, words in re.findall(r"(?:\x1b\[([\d;]*)m)?([^\x1b]*)", row):
            for code in re.findall(r"[34]8;5;\d+|\d+", codes):
                fill = colour(int(code[5:])) if code[:3] == "38;" else INK if code in ("0", "39") else fill
                weight = ' font-weight="bold"' if code == "1" else "" if code in ("0", "22") else weight
            for word in re.finditer(r"\S+", words):
                yield y, x + word.start(), word[0], f'fill="{fill}"{weight}'
            x += len(words)


def svg(screens: list[list[str]]) -> str:
    width, top, parts = COLUMNS * CELL + 2 * MARGIN, 0, []
    for rows in screens:
        height = len(rows) * ROW + 2 * MARGIN - 4
        parts.append(f'<rect y="{top}" width="{width:g}" height="{height}" rx="8" fill="{PAPER}"/>')
        for y, x, word, style in spans(rows):
            at = f'x="{MARGIN + x * CELL:.1f}" y="{top + MARGIN + 11 + y * ROW}" textLength="{len(word) * CELL:.1f}"'
            parts.append(f"<text {at} {style}>{html.escape(word)}</text>")
        top += height + 8
    font = 'font-family="ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14"'
    size = f'width="{width:g}" height="{top - 8}" viewBox="0 0 {width:g} {top - 8}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size}'
    return "\n".join([f"{head} {font}>", "<title>The board, and gate B</title>", *parts, "</svg>\n"])


def page(scratch: Path) -> bytes:
    (scratch / "demo").mkdir()
    played = script.play(scratch / "demo", lambda words: None)
    with contextlib.closing(Browser(scratch / "browser")) as browser:
        browser.open(reports.write(played), 1000, "light")
        browser.evaluate("document.querySelectorAll('#timeline ~ section').forEach(node => node.remove())")
        return browser.screenshot()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (DOCS / "gate.svg").write_text(svg(capture(Path(folder).resolve())), encoding="utf-8")
        (DOCS / "report.png").write_bytes(page(Path(folder).resolve()))
