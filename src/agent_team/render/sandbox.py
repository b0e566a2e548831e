"""Jinja's own sandbox, which keeps a template from running code, and limits on its time and memory."""

from __future__ import annotations

import contextlib
import functools
import resource
import shlex
import signal
from collections.abc import Iterator
from typing import Any, NoReturn

from jinja2 import StrictUndefined, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

MAX_SECONDS = 2.0  # of processor time, so that a busy machine refuses nothing
MAX_MEMORY = 2**30
MAX_CHARACTERS = 262_144


class Runaway(Exception):
    """A template took too long, or wrote too much."""


def environment(**options: Any) -> ImmutableSandboxedEnvironment:
    jinja = ImmutableSandboxedEnvironment(
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,  # the optimizer would change the trees that `parse` shares
        **options,
    )
    jinja.filters["quote"] = lambda value: shlex.quote(str(value))
    # The same sources must always render the same bytes.
    del jinja.filters["random"], jinja.globals["lipsum"]
    return jinja


@functools.lru_cache(maxsize=256)
def parse(text: str, name: str, file: str) -> nodes.Template:
    return environment().parse(text, name, file)


@contextlib.contextmanager
def limits() -> Iterator[None]:
    """Code inside raises `Runaway` when its time is up, and `MemoryError` when its memory is."""
    handler = signal.signal(signal.SIGPROF, _time_is_up)
    memory = resource.getrlimit(resource.RLIMIT_DATA)
    # macOS may refuse, and so does any system whose hard limit is lower already.
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, memory[1]))
    # The timer repeats, because Jinja swallows any exception while it works out a constant.
    signal.setitimer(signal.ITIMER_PROF, MAX_SECONDS, MAX_SECONDS / 10)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        resource.setrlimit(resource.RLIMIT_DATA, memory)


def _time_is_up(*_: object) -> NoReturn:
    raise Runaway
