"""The report in a real browser. Each test leaves a screenshot in its temporary folder."""

import contextlib

import pytest

from agent_team.engine.core import events
from agent_team.views import report as reports
from harness import FIXED, report
from scenarios import API, FIX, SUM, plan, verdict
from table import QUICK
from views import browser as browsers

HOSTILE = '</pre></td></title><script>document.title="ran"</script><img src="pixel.png" onerror="1">"\'&amp;'
LONG = "x" * 300
CONTRAST = """(() => {
  const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(v => v / 255)
    .map(v => v <= .04045 ? v / 12.92 : ((v + .055) / 1.055) ** 2.4)
    .reduce((sum, v, i) => sum + v * [.2126, .7152, .0722][i], .05);
  const behind = node => getComputedStyle(node).backgroundColor.startsWith("rgba")
    ? behind(node.parentElement) : getComputedStyle(node).backgroundColor;
  const written = [...document.querySelectorAll("body *")]
    .filter(node => [...node.childNodes].some(child => child.nodeType == 3 && child.data.trim()));
  const ratios = written.map(node => light(getComputedStyle(node).color) / light(behind(node)));
  return {least: Math.min(...ratios.map(r => Math.max(r, 1 / r))), page: light(behind(document.body))};
})()"""
TOO_WIDE = """[document.documentElement, ...document.querySelectorAll(".card")]
  .filter(node => node.scrollWidth > node.clientWidth).map(node => node.className || "page")"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not browsers.find():
        pytest.skip("there is no chromium on PATH")
    with contextlib.closing(browsers.Browser(tmp_path_factory.mktemp("browser"))) as browser:
        yield browser


@pytest.fixture
def page(table):
    """A run with markup and unbreakable words wherever a user, a model or a check can put text."""
    text = f"{HOSTILE} {LONG}"
    criteria = [{**SUM, "check": f"cat calc.py; {QUICK}"}, {**API, "text": text}]
    table.start(plan(goal=HOSTILE, approach=text, criteria=criteria, tasks=[{**FIX, "owns": ["*.py"]}]))
    table.spawn()
    table.guard("fix", "Write", file_path=f"<b>{LONG}.txt")
    table.edit("fix", {"calc.py": f"{FIXED}# {text}\n", "<i>.py": ""})
    table.finish("fix", report(summary=text))
    table.review(verdict({"severity": "minor", "file": f"<u>{LONG}", "text": text}))
    used = {"input": 1_234_567, "output": 89_012, "cache_write": 345_678, "cache_read": 90_123_456}
    table.run.record(events.Measured(usage=dict.fromkeys(["lead/0", "lead/1", "fix-1"], used)))
    return reports.write(table.run)


def test_it_is_readable_in_light_and_dark_and_on_a_phone(browser, page, tmp_path):
    for width, scheme in [(1100, "light"), (1100, "dark"), (700, "light"), (360, "light"), (360, "dark")]:
        browser.open(page, width, scheme)
        browser.evaluate("document.querySelectorAll('details').forEach(node => node.open = true)")
        (tmp_path / f"{scheme}-{width}.png").write_bytes(browser.screenshot())
        assert browser.evaluate(TOO_WIDE) == [], (width, scheme)
        contrast = browser.evaluate(CONTRAST)
        assert contrast["least"] >= 4.5, (width, scheme)  # WCAG's level AA
        assert (contrast["page"] < 0.5) == (scheme == "dark")
        assert (
            browser.evaluate("Math.min(...[...document.querySelectorAll('.bar')].map(b => b.offsetWidth))")
            >= 5
        )


def test_text_stays_text_and_nothing_is_fetched(browser, page):
    browser.open(page, 1100, "light")
    assert browser.requests == [page.as_uri()]
    assert (
        browser.evaluate("document.querySelectorAll('script, img, link, a, u, [src], [onerror]').length") == 0
    )
    assert browser.evaluate("document.querySelector('h1').textContent") == HOSTILE
    for section in ("criteria", "built", "findings", "diff", "checks", "record"):
        assert HOSTILE in browser.evaluate(f"document.getElementById('{section}').textContent"), section
