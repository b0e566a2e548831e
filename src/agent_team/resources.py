"""Where the plugin's own files are."""

from __future__ import annotations

from pathlib import Path


def plugin_root() -> Path:
    """The folder that holds templates/, schemas/ and the compiled team."""
    return Path(__file__).resolve().parents[2]
