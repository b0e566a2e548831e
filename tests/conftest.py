from __future__ import annotations

import contextlib
import faulthandler
import gc
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from agent_team.engine.proof import confinement, crossing
from agent_team.engine.proof.confinement import probe
from agent_team.engine.runtime import process
from agent_team.engine.runtime.evidence import background
from agent_team.views import board
from harness import CALC, Client, Lead, Model, Project
from harness.machine import make_tools
from table import Table

SYSTEM_TEMPORARY = tempfile.gettempdir()
SLOW_FIXTURES = {"client", "browser", "table"}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--quick", action="store_true", help="leave out the client, the browser and the table")
    parser.addoption("--thorough", action="store_true", help="also run the tests that are marked so")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Function]) -> None:
    def is_wanted(item):
        if config.getoption("quick") and SLOW_FIXTURES & {*item.fixturenames}:
            return False
        return config.getoption("thorough") or not item.get_closest_marker("thorough")

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)
    gc.freeze()  # or each full collection would walk through every module and test


def pytest_sessionfinish(session: pytest.Session) -> None:
    """`faulthandler_timeout` ends with the last test, but xdist also waits for a worker that hangs after it."""
    if hasattr(session.config, "workerinput"):
        faulthandler.dump_traceback_later(60, exit=True, file=sys.__stderr__)


@pytest.fixture(scope="session", autouse=True)
def temporary_folder(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """The temporary folder is among pytest's own, which it removes: a process that a test kills cannot tidy up."""
    folder = str(tmp_path_factory.mktemp("temporary"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", folder)
        patch.setattr(tempfile, "tempdir", folder)
        yield


@pytest.fixture
def files() -> dict[str, str]:
    """The project's files. Override or parametrize this for others."""
    return dict(CALC)


@pytest.fixture
def project(tmp_path: Path, files: dict[str, str]) -> Project:
    return Project.create(tmp_path / "project", files)


@pytest.fixture
def model() -> Iterator[Model]:
    with contextlib.closing(Model()) as model:
        yield model
    # A detour that never ran, or was cut short, would pass with its assertions untried.
    assert not (isinstance(model.lead, Lead) and model.lead.unfinished), model.lead.unfinished


@pytest.fixture(scope="session")
def tools(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder for PATH whose `python3` has no packages. AGENT_TEAM_TEST_PYTHON picks the interpreter."""
    return make_tools(tmp_path_factory.mktemp("tools"))


@pytest.fixture(scope="session")
def client_folders() -> Iterator[list[Path]]:
    """They are removed once more at the end, since a client that is shutting down may still write its settings."""
    folders: list[Path] = []
    yield folders
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def client(project: Project, model: Model, tools: Path, client_folders: list[Path]) -> Iterator[Client]:
    # Not under tmp_path: it holds sockets, whose paths have to be short.
    scratch = Path(tempfile.mkdtemp(prefix="client-", dir=SYSTEM_TEMPORARY)).resolve()
    client_folders.append(scratch)
    with contextlib.closing(Client(project.path, scratch, tools, model)) as client:
        yield client
    shutil.rmtree(scratch, ignore_errors=True)


@pytest.fixture(scope="session")
def probe_once() -> Callable[..., probe.Found]:
    """`probe.find`, which asks again only when a test has changed the mechanisms, PATH or the sandbox."""
    find, found = probe.find, {}

    def remembered(start, temporary=None):
        key = (*confinement.MECHANISMS.items(), os.environ["PATH"], temporary)
        if key not in found:
            found[key] = find(start, temporary)
        return found[key]

    return remembered


@pytest.fixture(params=confinement.MECHANISMS)
def mechanism(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch, probe_once: Callable) -> str:
    """Each way to confine a trial in turn, as the only one. One that this machine lacks is skipped."""
    monkeypatch.setattr(confinement, "MECHANISMS", {request.param: confinement.MECHANISMS[request.param]})
    found = probe_once(process.execute)
    assert "a command could" not in found.faults
    if not found.mechanism:
        pytest.skip(found.faults)
    return request.param


@pytest.fixture
def table(project: Project, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, probe_once: Callable) -> Table:
    """The hooks without the client, in a home of their own."""
    for name in [name for name in os.environ if name.startswith(("CLAUDE", "GIT_", "XDG_", "PYTEST_DEBUG"))]:
        monkeypatch.delenv(name)
    for name in ("HOME", "TMPDIR"):
        (tmp_path / name).mkdir()
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setattr(tempfile, "tempdir", None)  # or it keeps the folder that it found first
    monkeypatch.setenv("SHELL", "/bin/bash")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(project.path))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    # The proof's second pass runs in the hook before gate B, and repeats nothing. test_background.py undoes this.
    monkeypatch.setattr(background, "start", lambda run: None)
    monkeypatch.setattr(crossing, "REPEATS", 0)
    # Nobody looks at the board, which is a tenth of each hook's work. test_board.py undoes this.
    monkeypatch.setattr(board, "kept_current", contextlib.nullcontext)
    monkeypatch.setattr(probe, "find", probe_once)
    return Table(project)
