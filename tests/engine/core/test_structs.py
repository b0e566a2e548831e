"""A Struct behaves as the dataclass that the type checker takes it for."""

import subprocess
import sys

import pytest

from agent_team.engine.core.state import Lead, Tree
from agent_team.engine.core.structs import Struct
from harness import REPOSITORY


def test_no_two_share_a_default():
    one, other = Tree({}), Tree(opening={})
    assert one == other
    one.hidden.append("a.py")
    one.heads.now["."] = "abc"
    assert (other.hidden, other.heads.now, one == other) == ([], {}, False)


def test_a_struct_as_a_default_keeps_its_values():
    class Holder(Struct):
        tree: Tree = Tree({}, hidden=["a.py"])

    Holder().tree.hidden.append("b.py")
    assert Holder().tree == Tree({}, hidden=["a.py"])


def test_replace_leaves_the_original():
    lead = Lead("session", "seal", [])
    assert (lead.replace(seal="new"), lead.seal) == (Lead("session", "new", []), "seal")


def test_replace_refuses_an_unknown_field():
    with pytest.raises(TypeError, match="Lead has no field sael"):
        Lead("session", "seal", []).replace(sael="new")


def test_a_hook_does_without_dataclasses():
    code = "import sys, agent_team.hooks.dispatch; print('dataclasses' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-S", "-c", code], cwd=REPOSITORY / "src") == b"False\n"
