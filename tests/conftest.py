from __future__ import annotations

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import CALC, Client, Model, Project
from harness.machine import make_tools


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


@pytest.fixture(scope="session")
def tools(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder for PATH whose `python3` has no packages. AGENT_TEAM_TEST_PYTHON picks the interpreter."""
    return make_tools(tmp_path_factory.mktemp("tools"))


@pytest.fixture
def client(project: Project, model: Model, tools: Path) -> Iterator[Client]:
    # Not under tmp_path: it holds sockets, whose paths have to be short.
    scratch = Path(tempfile.mkdtemp(prefix="client-")).resolve()
    with contextlib.closing(Client(project.path, scratch, tools, model)) as client:
        yield client
    shutil.rmtree(scratch, ignore_errors=True)
