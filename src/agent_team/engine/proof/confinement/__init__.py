"""Having the operating system confine a command.

A confined command writes only in one folder and in the tools' caches, and reaches no server or socket outside
itself. Each mechanism is a function from the writable folders to the words that go before the command.
"""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

PYTHON = [sys.executable, "-I", "-S"]
LOCK_DOWN = [*PYTHON, str(Path(__file__).with_name("lock_down.py"))]
SHARED_MEMORY = Path("/dev/shm")
DEVICES = ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts"]

# Only these are writable: the folders around them also hold environments, programs and other people's data.
IN_CACHE_FOLDER = "uv pip go-build pnpm yarn Yarn deno composer ccache sccache zig node/corepack"
IN_HOME = ".npm .bun/install/cache .local/share/pnpm/store Library/pnpm/store .gradle/caches go/pkg/mod"
CACHE_VARIABLES = "UV_CACHE_DIR PIP_CACHE_DIR npm_config_cache GOCACHE GOMODCACHE CCACHE_DIR SCCACHE_DIR"
# With these, package managers use their caches at once. Otherwise they retry the network for minutes.
OFFLINE = [
    "UV_OFFLINE=1",
    "PIP_RETRIES=0",
    "npm_config_offline=true",
    "CARGO_NET_OFFLINE=true",
    "GOPROXY=off",
]


def prefix(mechanism: str, folder: Path, temporary: Path) -> list[str]:
    """The words that confine a command to `folder`. Its temporary files go to `temporary`, inside that."""
    writable = [os.path.realpath(path) for path in (folder, *_caches()) if os.path.isdir(path)]
    settings = [f"TMPDIR={temporary}", f"TMPPREFIX={temporary}/zsh", *OFFLINE]
    return [*MECHANISMS[mechanism](writable), "/usr/bin/env", *settings]


def _caches() -> list[Path]:
    home = Path.home()
    folders = [Path(os.environ.get("XDG_CACHE_HOME") or home / ".cache"), home / "Library/Caches"]
    cargo = Path(os.environ.get("CARGO_HOME") or home / ".cargo")
    named = filter(None, map(os.environ.get, CACHE_VARIABLES.split()))
    return [
        *(folder / name for folder in folders for name in IN_CACHE_FOLDER.split()),
        *(home / name for name in IN_HOME.split()),
        *(cargo / name for name in ("registry", "git")),
        *(Path(path) for path in named if os.path.isabs(path)),
    ]


def _folders_in_memory() -> list[str]:
    """Programs share plain files in /dev/shm. A folder there is somebody's files, and may be the project."""
    return [str(path) for path in SHARED_MEMORY.glob("*") if os.path.isdir(path)]


def _bubblewrap(writable: Sequence[str]) -> list[str]:
    """The command gets a network of its own, so a test can start a server and call it."""
    words = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent"]
    words += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    for option, folders in (("--ro-bind-try", _folders_in_memory()), ("--bind", writable)):
        words += [word for folder in folders for word in (option, folder, folder)]
    return [*words, *LOCK_DOWN, "--"]


def _landlock(writable: Sequence[str]) -> list[str]:
    shared_memory = [] if _folders_in_memory() else [str(SHARED_MEMORY)]
    return [*LOCK_DOWN, *writable, *DEVICES, *shared_memory, "--"]


def _sandbox_exec(writable: Sequence[str]) -> list[str]:
    """Paths go in as parameters, so that the profile needs no quoting. Only sockets in the first are open."""
    places = " ".join(f'(subpath (param "W{index}"))' for index in range(len(writable)))
    profile = (
        f'(version 1) (allow default) (deny file-write*) (allow file-write* (subpath "/dev") {places}) '
        '(deny network-outbound) (allow network-outbound (remote unix-socket (subpath (param "W0"))))'
    )
    parameters = (word for index, folder in enumerate(writable) for word in ("-D", f"W{index}={folder}"))
    return ["/usr/bin/sandbox-exec", *parameters, "-p", profile]


# In order of preference.
MECHANISMS: dict[str, Callable[[Sequence[str]], list[str]]] = (
    {"sandbox-exec": _sandbox_exec}
    if sys.platform == "darwin"
    else {"bubblewrap": _bubblewrap, "Landlock": _landlock}
)
