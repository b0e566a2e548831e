"""The client's own validator accepts this plugin, for the plugin directory too."""

import pytest

from harness import REPOSITORY


# Given the folder, the client checks the marketplace; given the manifest, the plugin and its components.
@pytest.mark.parametrize("target", [".", ".claude-plugin/plugin.json"])
@pytest.mark.parametrize("profile", [(), ("--profile", "directory")], ids=["plain", "directory"])
def test_strict(client, target, profile):
    assert "Validation passed" in client.cli(
        "plugin", "validate", "--strict", *profile, str(REPOSITORY / target)
    )
