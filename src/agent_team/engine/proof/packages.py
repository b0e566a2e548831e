"""Lending a project's installed packages to a copy of it.

One link to all of `node_modules` or `.venv` would let tools write their caches into the user's folder, and
would lead imports of the project's own packages back there. So those folders are rebuilt, with a link for each
package, and what points into the project is made to point into the copy.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
from pathlib import Path

from agent_team.engine.proof import ignored

FOLDERS = ("node_modules", ".venv", "venv", "vendor", "bower_components", "Pods")
# Within one of those: the folders that hold packages or programs, the caches, and the files that may hold paths.
HOLDER = re.compile(r"@[^/]+|\.?bin|composer|lib(64)?(/(python|pypy)[^/]*(/site-packages)?)?")
CACHE = re.compile(r"\.(cache|tmp|vite.*)|(.*/)?__pycache__")
WITH_PATHS = re.compile(r"\.?bin/.*|.*\.(pth|egg-link)|.*/(__editable__.*\.py|direct_url\.json)")
LARGEST_REWRITTEN = 200_000


def installed(top: Path) -> list[str]:
    """The repository's untracked folders of packages."""
    found = (top / name for name in ignored.listed(top, also=FOLDERS))
    folders = (path for path in found if path.name in FOLDERS or os.path.isfile(path / "pyvenv.cfg"))
    return [str(path.relative_to(top)) for path in folders if path.is_dir()]


def lend(top: Path, copy: Path, name: str, whole: bool) -> None:
    """With `whole`, nothing is linked: an installer would follow a link, and replace the user's packages."""
    if not ignored.is_free(copy, name):
        return
    own_path = re.compile(re.escape(os.fsencode(top)) + rb"(?![\w.-])")
    (copy / name).mkdir(parents=True)
    folders = [top / name]
    for folder in folders:
        for source in folder.iterdir():
            inner, place = str(source.relative_to(top / name)), source.relative_to(top)
            if CACHE.fullmatch(inner):
                continue
            if source.is_symlink():
                ignored.relink(top, copy, place)
            elif source.is_dir():
                # An editable install has a direct_url.json, and tools such as uv redo it unasked.
                if whole or HOLDER.fullmatch(inner) or os.path.exists(source / "direct_url.json"):
                    (copy / place).mkdir()
                    folders.append(source)
                else:
                    (copy / place).symlink_to(source)
            elif source.is_file():
                is_large = source.stat().st_size > LARGEST_REWRITTEN
                may_hold_paths = not is_large and WITH_PATHS.fullmatch(inner)
                if is_large and not whole:
                    (copy / place).symlink_to(source)
                elif may_hold_paths and b"\0" not in (data := source.read_bytes()):
                    (copy / place).write_bytes(own_path.sub(lambda _: os.fsencode(copy), data))
                    shutil.copymode(source, copy / place)
                else:
                    shutil.copy2(source, copy / place)


def activation(project: Path, folder: Path) -> str:
    """Shell lines for a command in the copy `folder`, where inherited settings would lead back to the project."""
    if folder == project:
        return ""

    def moved(paths: list[str]) -> list[str]:
        inside = (Path(path).relative_to(project) for path in paths if Path(path).is_relative_to(project))
        return [shlex.quote(str(folder / path)) for path in inside]

    settings = [f'PATH={place}:"$PATH"' for place in reversed(moved(os.get_exec_path()))]
    settings += [f"VIRTUAL_ENV={place}" for place in moved([os.environ.get("VIRTUAL_ENV", "")])]
    if (folder / "pyproject.toml").exists():
        # uv installs the project into its environment, so the copy needs one of its own.
        settings.append("UV_PROJECT_ENVIRONMENT=.venv")
    if (folder / "Cargo.toml").exists():
        # In a shared target folder, cargo would take what the copy built for the user's own build.
        settings.append("CARGO_TARGET_DIR=target")
    return "".join(f"export {setting}\n" for setting in settings)
