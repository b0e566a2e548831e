"""What a confined command can and cannot do, under each mechanism that works here."""

import shlex
import socket
import sys
from pathlib import Path

import pytest

from agent_team.engine.proof import confinement
from agent_team.engine.proof.confinement import probe
from agent_team.engine.runtime import process

OWN_SERVER = "s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())"
OWN_SOCKET = (
    "s = socket.create_server('s', family=socket.AF_UNIX); socket.socket(socket.AF_UNIX).connect('s')"
)


@pytest.fixture
def inside(tmp_path):
    (tmp_path / "inside").mkdir()
    return tmp_path / "inside"


def shell(mechanism, folder, script):
    return process.execute([*confinement.prefix(mechanism, folder, folder), "sh", "-c", script], folder, 60)


def python(code):
    return shlex.join([*confinement.PYTHON, "-c", f"import os, socket; {code}"])


def test_ordinary_work_goes_on(mechanism, inside):
    script = "mkdir a b; echo x >a/f; ln a/f b/g; echo >/dev/null >/dev/stderr; rm $(mktemp); yes | head -1"
    outcome = shell(mechanism, inside, f"set -e; {script}; {python('socket.socketpair(); os.openpty()')}")
    assert (outcome.exit, outcome.output.split()) == (0, ["y"])


def test_files_outside_stay_as_they_are(mechanism, inside, tmp_path):
    (kept := tmp_path / "kept").write_text("rows")
    script = "echo >../kept; rm -f ../kept; mv ../kept .; ln -s ../kept link; echo >link; mkdir ../new"
    shell(mechanism, inside, f"{script}; " + python("os.truncate('../kept', 0)"))
    assert kept.read_text() == "rows" and not (tmp_path / "new").exists()


def test_no_datagram_gets_out(mechanism, inside):
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.setblocking(False)
        shell(mechanism, inside, python(f"socket.socket(type=2).sendto(b'x', {server.getsockname()})"))
        with pytest.raises(BlockingIOError):
            server.recv(1)


def test_a_test_can_call_its_own_server_only_under_bubblewrap(mechanism, inside):
    assert shell(mechanism, inside, python(OWN_SERVER)).passed == (mechanism == "bubblewrap")


def test_only_named_caches_are_writable(mechanism, inside, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for name in ("uv", "pypoetry"):
        (tmp_path / name).mkdir()
    shell(mechanism, inside, "touch ../uv/f ../pypoetry/f")
    assert list(tmp_path.glob("*/f")) == [tmp_path / "uv/f"]


@pytest.mark.skipif(sys.platform != "linux", reason="Landlock is Linux's")
def test_it_holds_with_the_first_landlock_which_knows_no_sockets(mechanism, inside, monkeypatch):
    from agent_team.engine.proof.confinement import lock_down

    if lock_down.landlock_version() >= 9:
        assert shell(mechanism, inside, python(OWN_SOCKET)).passed
    folder = str(Path(lock_down.__file__).parent)
    start = f"import sys; sys.path.append({folder!r}); import lock_down; lock_down.main(sys.argv[1:], 1)"
    monkeypatch.setattr(confinement, "LOCK_DOWN", [*confinement.PYTHON, "-B", "-c", start])
    assert probe.find(process.execute).mechanism == mechanism
    (inside.parent / "kept").write_text("rows")
    assert not shell(mechanism, inside, python("os.truncate('../kept', 0)")).passed


def test_the_probe_passes_over_what_does_not_start_or_does_not_hold(monkeypatch, temporary):
    broken = {"missing": lambda _: ["no-such-program"], "open": lambda _: [], "idle": lambda _: ["true"]}
    monkeypatch.setattr(confinement, "MECHANISMS", broken)
    found = probe.find(process.execute)
    assert not found.mechanism and all(f"{name}: " in found.faults for name in broken)
    assert "could write" in found.faults and not list(temporary.iterdir())
