import json
import resource
import signal

import pytest

from agent_team.engine.config.layers import Layer
from agent_team.render import sandbox
from agent_team.render.targets import check_layer
from harness import REPOSITORY

REVIEWER = json.loads((REPOSITORY / "team.json").read_bytes())["roles"]["reviewer"]["prompt"]
EXTENDS = '{% extends "roles/reviewer.md.j2" %}\n'
EXTRA = "{% block extra %}\nMind SQL.\n{% endblock %}\n"

FAULTS = {
    "syntax": ("One.\n{% if x %}\n{% endfor %}", 3, "not valid Jinja"),
    "filter": ("\n{{ role.name | shout }}", 2, "No filter named 'shout'"),
    "undefined": ("One.\n\n{{ role.modle }}", 3, "Did you mean `model`?"),
    "braces": ("Use ${{ secrets.KEY }}.", 1, "{% raw %}"),
    "block": (EXTENDS + "\n{% block standard %}x{% endblock %}", 3, "Did you mean `standards`?"),
    "bare block": ("{% block extras %}x{% endblock %}", 1, "Did you mean `extra`?"),
    "outside": (EXTENDS + EXTRA + "\nAnd this.\n", 6, "outside every block"),
    "parent": ('{% extends "roles/reviwer.md.j2" %}', 1, "Did you mean `roles/reviewer.md.j2`?"),
    "division": ("{{ 1 / 0 }}", 1, "division by zero"),
    "upwards": ('{% include "../../notes.txt" %}', 1, "outside the template folders"),
    "absolute": ('{% include "/notes.txt" %}', 1, "outside the template folders"),
    "internals": ("{{ role.__class__.__mro__ }}", 1, "may not"),
    "mutation": ("{{ role.tools.append('Write') }}", 1, "may not"),
    "random": ("{{ role.tools | random }}", 1, "No filter named"),
}
LOOP = "{% for _ in range(9999) %}"
RUNAWAYS = {
    "loops": LOOP * 3 + "{% endfor %}" * 3,
    "output": LOOP + "x" * 1000 + "{% endfor %}",
    "repeat": "{{ 'x' * 10 ** 12 }}",
    "padding": "{{ 'x'.ljust(10 ** 10) }}",
    "format": "{{ '{:>9999999999}'.format(1) }}",
    "percent": "{{ '%9999999999d' % 1 }}",
    "recursion": "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
    "brackets": "{{ " + "(" * 5000 + " }}",
}
SLOW_RUNAWAYS = {
    "power": "{{ 9 ** (9 ** 9) }}",
    "squares": "{% set a = 99 %}" + "{% set a = a * a %}" * 60,
    "doubled text": "{% set a = 'x' %}" + "{% set a = a ~ a %}" * 60,
    "doubled list": "{% set a = 1 %}" + "{% set a = [a, a] %}" * 60 + "{{ a }}",
    "doubled block": "{% set a = 'x' %}" + "{% set a %}{{ a }}{{ a }}{% endset %}" * 60,
    "replace": "{% set a = 'x' * 200000 %}{{ a | replace('x', a) }}",
    "mapped replace": "{% set a = 'x' * 200000 %}{{ [a] | map('replace', 'x', a) | list }}",
    "indent": "{{ 'a\nb' | indent(10 ** 12) }}",
    "macro": "{% macro m(n) %}{% if n %}{{ m(n - 1) }}{{ m(n - 1) }}{% endif %}{% endmacro %}{{ m(60) }}",
}


@pytest.mark.parametrize("text", [EXTENDS + EXTRA, EXTRA, "Mind SQL.", "\ufeffMind SQL.\r\n"])
def test_adding_to_a_role_keeps_the_rest_of_its_prompt(desk, text):
    team = desk.render({"roles/reviewer.md.j2": text})
    assert team["roles"]["reviewer"]["prompt"] == REVIEWER + "\nMind SQL.\n"
    assert desk.agent("reviewer").read_text().endswith(REVIEWER + "\nMind SQL.\n")


def test_a_block_replaces_its_part_and_super_keeps_it(desk):
    blocks = (
        "{% block identity %}Be stern.\n{% endblock %}{% block method %}{{ super() }}Twice.\n{% endblock %}"
    )
    prompt = desk.render({"roles/reviewer.md.j2": EXTENDS + blocks})["roles"]["reviewer"]["prompt"]
    assert prompt.startswith("Be stern.\n\n")
    assert prompt.replace("Twice.\n", "").split("\n\n")[1:] == REVIEWER.split("\n\n")[1:]


def test_plain_text_for_a_new_role_or_a_pattern_goes_into_the_frame(desk):
    files = {
        "roles/auditor.yaml": "description: Audits.",
        "roles/auditor.md.j2": "Suivez l'argent: $1.",
        "patterns/build.md.j2": "Keep changes small.",
    }
    team = desk.render(files)
    assert "## How to work\n\nSuivez l'argent: $1.\n\n## When" in team["roles"]["auditor"]["prompt"]
    assert "names a brief" in team["roles"]["auditor"]["prompt"]
    assert team["patterns"]["build"]["playbook"].endswith("```\n\nKeep changes small.\n")


def test_text_in_the_frame_reaches_every_role(desk):
    roles = desk.render({"roles/_role.md.j2": "Write French.", "roles/scout.md.j2": "Be brief."})["roles"]
    assert roles["reviewer"]["prompt"] == REVIEWER + "\nWrite French.\n"
    assert roles["scout"]["prompt"].endswith("Write French.\nBe brief.\n")
    assert all(desk.agent(name).exists() for name in roles)


def test_blank_lines_collapse_in_a_template_but_not_in_a_value(desk):
    files = {"roles/a.yaml": r'description: "x\n\n\n\ny"', "roles/a.md.j2": "w\n\n\n\n{{ role.description }}"}
    assert "w\n\nx\n\n\n\ny\n" in desk.render(files)["roles"]["a"]["prompt"]


def test_a_brief_can_be_extended_with_the_slots_that_the_engine_fills(desk):
    text = '{%% block boundaries %%}Only {{ slot("%s") }}!\n{%% endblock %%}'
    [(_, _, said)] = desk.faults({"roles/_brief.md.j2": text % "own"})
    assert "Did you mean `owns`?" in said
    builder = desk.render({"roles/_brief.md.j2": text % "owns"})["roles"]["builder"]
    at = builder["brief"].index({"slot": "owns", "before": "", "after": ""})
    assert builder["brief"][at - 1].endswith("Only ")
    assert builder["agent"] == "agent-team:builder"


@pytest.mark.parametrize(("text", "line", "said"), FAULTS.values(), ids=FAULTS)
def test_a_fault_has_its_line_and_its_fix(desk, text, line, said):
    [found] = desk.faults({"roles/reviewer.md.j2": text})
    assert found[:2] == ("reviewer.md.j2", line)
    assert said in found[2]


@pytest.fixture
def impatient(monkeypatch):
    """A shorter time limit. Afterwards, no limit may be left on the process."""
    monkeypatch.setattr(sandbox, "MAX_SECONDS", 0.5)
    memory = resource.getrlimit(resource.RLIMIT_DATA)
    yield
    assert (resource.getrlimit(resource.RLIMIT_DATA), signal.getitimer(signal.ITIMER_PROF)) == (
        memory,
        (0, 0),
    )


@pytest.mark.parametrize(
    "text",
    [pytest.param(text, id=name) for name, text in RUNAWAYS.items()]
    + [pytest.param(text, id=name, marks=pytest.mark.thorough) for name, text in SLOW_RUNAWAYS.items()],
)
def test_a_runaway_template_is_refused(desk, impatient, text):
    [(file, _, said)] = desk.faults({"roles/reviewer.md.j2": "Text. " + text})
    assert (file, "runs away" in said) == ("reviewer.md.j2", True)


def test_includes_that_fan_out_are_refused(desk, impatient):
    files = {f"roles/_{n}.j2": f'{{% include "roles/_{n + 1}.j2" %}}' * 2 for n in range(40)}
    [(_, _, said)] = desk.faults({**files, "roles/_40.j2": "", "roles/scout.md.j2": '{% include "_0.j2" %}'})
    assert "runs away" in said


def test_templates_that_extend_each_other_are_refused(desk):
    files = {"roles/scout.md.j2": EXTENDS, "roles/reviewer.md.j2": EXTENDS.replace("reviewer", "scout")}
    assert "extend each other" in desk.faults(files)[0][2]


def test_a_link_does_not_lead_out_of_the_template_folders(desk):
    desk.write({"roles/reviewer.md.j2": '{% include "roles/_notes.j2" %}'})
    (desk.project / "notes.txt").write_text("Private.")
    (desk.folder / "roles/_notes.j2").symlink_to(desk.project / "notes.txt")
    [(file, _, said)] = desk.faults({})
    assert (file, "outside the template folders" in said) == ("_notes.j2", True)


def test_a_fault_that_jinja_gives_no_file_for_is_placed_in_the_users_file(tmp_path):
    (tmp_path / "roles").mkdir()
    (tmp_path / "roles/reviewer.md.j2").write_text("{# never closed")
    specs, _ = check_layer(Layer("project", tmp_path))
    assert [finding.file for finding in specs.findings] == [str(tmp_path / "roles/reviewer.md.j2")]
