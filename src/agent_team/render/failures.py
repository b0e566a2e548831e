"""Why a template failed, in words that its author can act on."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2.exceptions import SecurityError, TemplateNotFound, TemplateSyntaxError, UndefinedError

from agent_team.engine.parsing.schema import choose
from agent_team.render import sandbox
from agent_team.render.folder import TEMPLATE_SUFFIX

RAW = "Put text that only looks like Jinja in `{% raw %}` ... `{% endraw %}`."


class CallError(Exception):
    """Raised by a function that a template calls; it is reported at the line of the call."""

    def __init__(self, cause: str, fix: str) -> None:
        self.cause, self.fix = cause, fix


def explain(error: Exception, context: dict[str, Any], folders: Sequence[Path]) -> tuple[str, str]:
    """The cause and the fix."""
    if isinstance(error, TemplateSyntaxError):
        if "end of comment" in str(error.message):
            return "`{#` starts a Jinja comment, and no `#}` ends it.", RAW
        return f"This is not valid Jinja: {str(error.message).rstrip('.')}.", f"Mend the tag. {RAW}"
    if isinstance(error, TemplateNotFound):
        paths = (path.relative_to(top) for top in folders for path in top.glob(f"*/*{TEMPLATE_SUFFIX}"))
        fix = choose(str(error.name), map(str, paths), "Give its path from the template folder.")
        return f"There is no template `{error.name}`.", fix
    if isinstance(error, UndefinedError):
        word = str(error).split("'")[-2] if "'" in str(error) else ""
        keys = [key for value in context.values() if isinstance(value, dict) for key in value]
        otherwise = f"A template here has: {', '.join(context)}. For plain braces, use `{{% raw %}}`."
        return f"`{word}` is undefined.", choose(word, [*context, *keys], otherwise)
    if isinstance(error, (sandbox.Runaway, MemoryError, RecursionError)):
        limits = f"{sandbox.MAX_SECONDS:g} seconds, 1 GB of memory or {sandbox.MAX_CHARACTERS:,} characters"
        return (
            f"The template runs away: it needs over {limits}.",
            "Shorten its loops, and let nothing include itself.",
        )
    if isinstance(error, SecurityError):
        return f"A template may not do this: {str(error).rstrip('.')}.", "Remove it."
    if isinstance(error, CallError):
        return error.cause, error.fix
    return f"The template failed: {str(error).rstrip('.')}.", "Mend the expression on this line."
