"""Putting `agent-team` on the user's PATH, in a way that outlasts the plugin's updates."""

from __future__ import annotations

import os
import shlex
import shutil
from pathlib import Path

from agent_team import resources
from agent_team.engine.core import text
from agent_team.engine.store import paths
from agent_team.errors import TeamError

FOLDER = "~/.local/bin"  # where Claude Code's installer puts `claude`
# Each version of an installed plugin has a folder of its own, so the script looks it up at every start.
SCRIPT = """#!/usr/bin/env python3
# {mark} It starts the plugin's own command. To undo that, delete this file.
import json, os, sys

root, registry, plugin = {root!a}, {registry!a}, {plugin!a}
if registry:
    try:
        with open(registry, "rb") as file:
            installs = json.load(file)["plugins"][plugin]
        root = max(installs, key=lambda install: install.get("lastUpdated", ""))["installPath"]
    except (OSError, ValueError, LookupError):
        root = ""
script = os.path.join(root, "scripts", "agent-team")
if not (root and os.path.isfile(script)):
    sys.exit("agent-team: the plugin is gone. Install it and type /agent-team link, or delete " + __file__)
os.execv(sys.executable, [sys.executable, script, *sys.argv[1:]])
"""


def create(folder: str = FOLDER) -> str:
    """Write the script, and say what the user can now type."""
    root, link = resources.plugin_root(), Path(folder, resources.NAME).expanduser().absolute()
    if resources.is_wheel():
        return f"pip installed this copy, and it has a command already: {resources.command()}"
    elsewhere = f"choose another folder: {resources.command()} link --dir FOLDER"
    if os.path.lexists(link) and not resources.is_link(link):
        raise TeamError(f"{text.command(str(link))} is another program's file. Remove it, or {elsewhere}")
    try:
        paths.write(link, _script(root))
        link.chmod(0o755)
    except OSError as error:
        cause = f"{text.command(str(link))} cannot be written ({error.strerror})"
        raise TeamError(f"{cause}. You can {elsewhere}") from None
    return text.printable(f"Wrote {link}. It follows the plugin's updates.\n{_advice(link)}")


def _script(root: Path) -> str:
    """The client installs into plugins/cache/<marketplace>/<plugin>/<version>. Any other copy stays put."""
    is_installed = root.parts[-4:-3] == ("cache",) and (root.parents[3] / "installed_plugins.json").is_file()
    return SCRIPT.format(
        mark=resources.LINK_MARK,
        root=str(root),
        registry=str(root.parents[3] / "installed_plugins.json") if is_installed else "",
        plugin=f"{root.parent.name}@{root.parent.parent.name}" if is_installed else "",
    )


def _advice(link: Path) -> str:
    found = shutil.which(resources.NAME)
    if found and os.path.samefile(found, link):
        return "Try it in a shell: agent-team --help"
    cause = f"{found} comes before it on PATH" if found else "Its folder is not on PATH"
    line = f'export PATH={shlex.quote(str(link.parent))}:"$PATH"'
    return f"{cause}. Add this line to ~/.zshrc or ~/.bashrc, and open a new terminal:\n  {line}"
