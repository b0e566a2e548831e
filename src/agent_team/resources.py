"""Where the plugin's own files are, and how a user starts its command."""

from __future__ import annotations

import contextlib
import shlex
import shutil
import sys
from pathlib import Path

NAME = "agent-team"
CLIENT_VERSION = "2.1.358"  # the Claude Code that this release is tested on
# In the script that `agent-team link` puts on PATH.
LINK_MARK = "Written by `agent-team link`."


def package_folder() -> Path:
    """The folder of the `agent_team` package."""
    return Path(__file__).resolve().parent


def plugin_root() -> Path:
    """The folder that holds templates/, schemas/ and the compiled team."""
    # A wheel can hold nothing outside its package, so it carries the plugin inside.
    bundled = package_folder() / "plugin"
    return bundled if bundled.is_dir() else package_folder().parents[1]


def is_wheel() -> bool:
    return plugin_root().parent == package_folder()


def command() -> str:
    """What the user can type in a shell to start this copy of `agent-team`."""
    found = shutil.which(NAME)
    if found and _starts_this_copy(Path(found)):
        return NAME
    if is_wheel():
        return shlex.join([sys.executable, "-m", "agent_team"])
    return shlex.quote(str(plugin_root() / "scripts" / NAME))


def is_link(path: Path) -> bool:
    with contextlib.suppress(OSError), path.open("rb") as file:
        return LINK_MARK.encode() in file.read(500)
    return False


def _starts_this_copy(path: Path) -> bool:
    """Another program may have the name, or a release too old to read today's runs."""
    own = (plugin_root() / "scripts" / NAME, Path(sys.argv[0]).resolve())
    return path.resolve() in own or is_link(path)
