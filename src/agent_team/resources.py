"""Where the plugin's own files are."""

from __future__ import annotations

from pathlib import Path


def package_folder() -> Path:
    """The folder of the `agent_team` package."""
    return Path(__file__).resolve().parent


def plugin_root() -> Path:
    """The folder that holds templates/, schemas/ and the compiled team."""
    # A wheel can hold nothing outside its package, so it carries the plugin inside.
    bundled = package_folder() / "plugin"
    return bundled if bundled.is_dir() else package_folder().parents[1]
