"""docs/commands.md holds to the parser and to the verbs."""

import argparse
import importlib
import re

from agent_team.cli import COMMANDS
from agent_team.hooks.verbs import run_verbs
from harness import REPOSITORY

MANUAL = (REPOSITORY / "docs/commands.md").read_text(encoding="utf-8")


def usages(name, parser):
    """Each command with the words that may follow it."""
    words = set()
    for action in parser._actions[1:]:  # the first is --help
        if isinstance(action, argparse._SubParsersAction):
            for choice, subparser in action.choices.items():
                yield from usages(f"{name} {choice}", subparser)
            return
        if action.option_strings:
            words.add(f"[{' '.join(filter(None, [action.option_strings[-1], action.metavar]))}]")
        else:
            word = action.metavar or action.dest.upper()
            words.add(f"[{word}]" if action.nargs == "?" else word)
    yield name, words


def test_it_lists_every_command_with_its_options_and_no_other():
    real = {}
    for name in COMMANDS:
        parser = argparse.ArgumentParser()
        importlib.import_module(f"agent_team.cli.{name}").configure(parser)
        real.update(usages(name, parser))
    rows = re.findall(r"^\| `agent-team ([a-z]+(?: [a-z]+)?)(.*?)` \|", MANUAL, re.M)
    assert {name: set(re.findall(r"\[.*?\]|\w+", rest)) for name, rest in rows} == real


def test_it_lists_every_verb_and_no_other():
    table = "\n".join(line for line in MANUAL.splitlines() if line.startswith("| `/agent-team"))
    listed = {run_verbs.parse(typed)[0] for typed in re.findall(r"`/agent-team (.*?)`", table)}
    known = [*run_verbs.KNOWN, *(f"{verb}: x" for verb in (*run_verbs.COMMIT_VERBS, "remember", "follow up"))]
    assert listed == {run_verbs.parse(verb)[0] for verb in known}
