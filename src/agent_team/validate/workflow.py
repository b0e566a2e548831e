"""Workflow scripts: the `meta` that gets them listed, and their syntax."""

from __future__ import annotations

import json
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from agent_team.reading.diagnostics import Diagnostic
from agent_team.reading.document import read_text
from agent_team.validate.frontmatter import MAX_FILE_BYTES

NOT_PARSED = "The script's syntax was not checked, since Node.js is not on PATH or did not run."

_META = re.compile(r"(?:\s|//[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*export\s+const\s+meta\s*=\s*\{")
_EXAMPLE = "Start it with `export const meta = {name: '...', description: '...'};`."

# A script may `await` and `return`, as a function's body does. vm.Script compiles it and runs nothing.
_PARSER = r"""
const faults = JSON.parse(require("fs").readFileSync(0, "utf8")).map((text) => {
  try {
    new (require("vm").Script)(`(async () => {${text}\n})`, {filename: "script"});
  } catch (error) {
    return [Number((/^script:(\d+)/.exec(error.stack) || [0, 1])[1]), error.message];
  }
});
console.log(JSON.stringify(faults));
"""


def check_workflows(paths: Iterable[Path]) -> list[Diagnostic]:
    findings: list[Diagnostic] = []
    texts = {str(path): read_text(path, findings, MAX_FILE_BYTES) for path in paths}
    scripts = {file: text for file, text in texts.items() if text is not None}
    for file, text in scripts.items():
        findings += _check_meta(file, text)
    return findings + (_check_syntax(scripts) if scripts else [])


def _check_meta(file: str, text: str) -> list[Diagnostic]:
    if not (meta := _META.match(text)):
        cause = "The script does not start with `meta`, so it is not loaded."
        return [Diagnostic(file, 1, "error", cause, _EXAMPLE)]
    line = text.count("\n", 0, meta.end()) + 1
    return [
        Diagnostic(file, line, "error", f"`meta` has no `{key}`, so the script is not loaded.", _EXAMPLE)
        for key in ("name", "description")
        if not re.search(rf"\b{key}[\"']?\s*:", text[meta.end() :])
    ]


def _check_syntax(scripts: dict[str, str]) -> list[Diagnostic]:
    bodies = [re.sub(r"\bexport(?=\s+const\s+meta\b)", "", text, count=1) for text in scripts.values()]
    try:
        given = json.dumps(bodies).encode()
        done = subprocess.run(["node", "-e", _PARSER], input=given, capture_output=True, timeout=30)
        faults = json.loads(done.stdout)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        fix = "Install it to have that checked."
        return [Diagnostic(file, 1, "warning", NOT_PARSED, fix) for file in scripts]
    cause, fix = "This is not valid JavaScript: {}.", "Write plain JavaScript, with no types and no imports."
    return [
        Diagnostic(file, min(fault[0], text.count("\n") + 1), "error", cause.format(fault[1]), fix)
        for (file, text), fault in zip(scripts.items(), faults)
        if fault
    ]
