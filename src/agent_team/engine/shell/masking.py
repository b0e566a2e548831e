"""Hiding secrets in text that leaves the machine, as CI services do."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

MASK = "***"
SECRET_NAME = re.compile(
    r"(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|APIKEY|CREDENTIALS?)(?![A-Z])"
    r"|(?<![A-Z])(KEY|PASS|PAT|DSN|COOKIE|AUTH(?!.SOCK))(?![A-Z])|_PWD",
    re.I,
)
URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s/@]+)@")
ASSIGNMENT = re.compile(r"""(?<![\w-])([\w-]+)=((?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|<>()'"\\])+)""")
# A shorter value, such as `1` or `false`, would be found all over an innocent text.
SHORTEST = 6


def assignments(commands: Iterable[str]) -> list[tuple[str, str]]:
    """The variables, and the options such as `--token`, that these commands give a literal value, as written."""
    found = (pair for command in commands for pair in ASSIGNMENT.findall(command))
    return [
        (name, value)
        for name, value in found
        if SECRET_NAME.search(name) or (name.isupper() and not name.startswith("-"))
        if not re.match('"?[$`]', value)
    ]


def secrets(environment: Mapping[str, str], commands: Sequence[str] = ()) -> set[str]:
    """The values of variables whose names say that they are secret, and the passwords in URLs."""
    variables = [*environment.items(), *((name, value.strip("'\"")) for name, value in assignments(commands))]
    # A key of several lines may be printed with other line breaks, or indented.
    values = [line for name, value in variables if SECRET_NAME.search(name) for line in value.splitlines()]
    values += URL_PASSWORD.findall("\n".join([*environment.values(), *commands]))
    return {value.strip() for value in values if len(value.strip()) >= SHORTEST}


def hide(text: str, values: Iterable[str]) -> str:
    for value in sorted(values, key=len, reverse=True):
        text = text.replace(value, MASK)
    return text


def for_sharing(
    page: str, commands: Sequence[str], environment: Mapping[str, str], escape: Callable[[str], str] = str
) -> str:
    """A finished page without secrets or assigned values. They may stand in it as they are, or `escape`d."""
    for name, value in assignments(commands):
        for form in (str, escape):
            # A command that was shortened may end in the middle of the value.
            given = rf"{re.escape(form(value))}(?!\w)|{re.escape(form(value[0]))}[^\s<]*…"
            page = re.sub(rf"(?<!\w)({re.escape(form(name))}=)(?:{given})", rf"\1{MASK}", page)
    values = secrets(environment, commands)
    return hide(page, values | set(map(escape, values)))
