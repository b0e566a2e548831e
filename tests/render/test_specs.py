import json

import pytest
import yaml

from agent_team.engine.core.text import digest
from harness import write_tree

CLEAN = "max_rounds: 2\nroles:\n  reviewer:\n    model: sonnet\n    tools: [Read, Grep]\n    judges: true\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
GATED = "- {gate: plan}\n- {id: make, from: plan}\n- %s\n- {gate: ship}\n"

SAME = {
    "crlf": {"team.yaml": CLEAN.replace("\n", "\r\n")},
    "byte-order mark": {"team.yaml": "\ufeff" + CLEAN},
    "yml": {"team.yml": CLEAN},
    "commas": {"team.yaml": CLEAN.replace("[Read, Grep]", "Read,Grep ,")},
    "capital": {"team.yaml": CLEAN.replace("sonnet", "Sonnet")},
    "yes": {"team.yaml": CLEAN.replace("true", "Yes")},
    "quoted number": {"team.yaml": CLEAN.replace("2", '"2"')},
    "markers": {"team.yaml": f"---\n{CLEAN}...\n"},
    "keys with nothing": {"team.yaml": CLEAN + "  builder:\nchecks:\n"},
    "merge key": {"team.yaml": CLEAN.replace("model: sonnet", "<<: {model: sonnet, tools: [Bash]}")},
    "non-English comment": {"team.yaml": "# レビュー, révision\n" + CLEAN},
    "anchor twice": {"team.yaml": CLEAN.replace("[Read, Grep]", "[&a Read, &a Grep]")},
    "own name": {"team.yaml": CLEAN, "roles/reviewer.yaml": "name: reviewer"},
    "retired limit": {"team.yaml": CLEAN + "limits: {long_report_bytes: 9000}\n"},
    "empty files": {"team.yaml": CLEAN, "roles/scout.yaml": "", "roles/critic.md.j2": "\n"},
    "comments only": {"team.yaml": CLEAN, "roles/later.yaml": "# Soon.\n", "patterns/build.yml": "# No.\n"},
}

FAULTS = {
    "tab": ("team.yaml", "roles:\n\treviewer: {}\n", 2, "tab"),
    "no-break space": ("team.yaml", "max_rounds:\xa02\ntier: workflow\n", 1, "no-break space"),
    "duplicate": ("team.yaml", "max_rounds: 2\n\nmax_rounds: 3\n", 3, "duplicate of line 1"),
    "key": ("team.yaml", "roles:\n  reviewer:\n    modle: opus\n", 3, "Did you mean `model`?"),
    "role": ("team.yaml", "roles:\n  reviwer: {model: opus}\n", 2, "Did you mean `reviewer`?"),
    "role's file": ("roles/reviwer.yaml", "model: opus\n", 1, "Did you mean `reviewer`?"),
    "template's file": ("roles/reviwer.md.j2", "Be strict.\n", 1, "Did you mean `reviewer`?"),
    "word": ("team.yaml", "\ntier: teamates\n", 2, "Did you mean `teammates`?"),
    "no cap": ("team.yaml", "max_rounds: 0\n", 1, "Use 1 or more."),
    "endless": ("team.yaml", "max_rounds: .inf\n", 1, "whole number"),
    "no tools": ("roles/scout.yaml", "tools: ''\n", 1, "List at least 1."),
    "switch for a command": ("team.yaml", "\ncheck_wrapper: yes\n", 2, "not a switch"),
    "switch for a list": ("team.yaml", "setup: on\n", 1, "Give a list"),
    "unclosed comment": ("roles/scout.md.j2", "Count\nwith ${#a[@]}.\n", 2, "`{#` starts a Jinja comment"),
    "fence": ("team.yaml", "```yaml\nmax_rounds: 2\n```\n", 1, "Markdown fence"),
    "new role": ("roles/auditor.yaml", "model: opus\n", 1, "give its `description`"),
    "a builder's paths": ("roles/builder.yaml", "\npaths: src\n", 2, "read-only role"),
    "every server": ("roles/scout.yaml", "extra_tools: mcp__*\n", 1, "grants no tool"),
    "next pattern": ("patterns/debate.yaml", "\nleads_to: biuld\n", 2, "Did you mean `build`?"),
    "nothing to merge": ("patterns/p.yaml", GATED % "{id: m, role: scout, merges: true}", 3, "`sees`"),
    "no nudges": ("team.yaml", "limits: {nudges: 0}\n", 1, "Use 1 or more."),
    "newer": ("team.yaml", "version: 2\n", 1, "Update the plugin"),
    "newer YAML": ("team.yaml", "%YAML 1.3\n---\nboard: no\n", 1, "`%YAML`"),
    "list": ("team.yaml", "- max_rounds\n", 1, "keys with values"),
    "check": ("team.yaml", "checks:\n  - make\n  - {id: lint}\n", 3, "`checks[1].check` is missing"),
    "check's type": ("team.yaml", "checks:\n  - check: true\n", 2, "in quotes"),
    "two checks": ("team.yaml", "checks:\n- {id: a, check: x}\n- {id: a, check: y}\n", 3, "Two checks"),
    "glob": ("team.yaml", "protected:\n  - *.lock\n", 2, "quote"),
    "colon": ("roles/a.yaml", "model: opus\ndescription: Checks: all\n", 2, "quote"),
    "open quote": ("team.yaml", "setup:\n  - 'npm ci\nmax_rounds: 2\n\n", 2, "not valid YAML"),
    "two documents": ("team.yaml", "max_rounds: 2\n---\ntier: workflow\n", 2, "not valid YAML"),
    "tag": ("team.yaml", "check_wrapper: !!python/name:os.getcwd x\n", 1, "tags are not allowed"),
    "tagged list": ("team.yaml", "\nlimits: !mine [a]\n", 2, "tags are not allowed"),
    "almost a number": ("team.yaml", "max_rounds: -_\n", 1, "whole number"),
    "control character": ("team.yaml", "\nsetup: \x00\n", 2, "not valid YAML"),
    "encoding": ("team.yaml", b"\n# caf\xe9\n", 2, "Save it as UTF-8."),
    "name": ("roles/My Role.yaml", "description: Mine.\n", 1, "lower-case"),
    "stage's key": ("patterns/p.yaml", GATED % "{id: j, use: review, back_too: make}", 3, "`back_to`?"),
    "stage's type": ("patterns/p.yaml", GATED % "reviewer", 3, "keys with values"),
    "oversized": ("team.yaml", "#" * 100_000, 1, "over the limit"),
    "aliases": ("team.yaml", BOMB, 1, "expands past"),
    "own alias": ("team.yaml", "setup: &a [*a]\n", 1, "levels deep"),
    "own merge": ("team.yaml", "limits: &a {<<: *a}\n", 1, "levels deep"),
    "nesting": ("team.yaml", "setup: " + "[" * 30_000, 1, "levels deep"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("files", SAME.values(), ids=SAME)
def test_a_file_as_people_save_it_gives_what_a_clean_one_does(desk, files):
    clean = desk.render({"team.yaml": CLEAN}), desk.agent("reviewer").read_bytes()
    (desk.folder / "team.yaml").unlink()
    assert (desk.render(files), desk.agent("reviewer").read_bytes()) == clean


@pytest.mark.parametrize(("name", "text", "line", "said"), FAULTS.values(), ids=FAULTS)
def test_a_fault_has_its_line_and_its_fix(desk, name, text, line, said):
    [found] = desk.faults({name: text})
    assert found[:2] == (name.split("/")[-1], line)
    assert said in found[2]
    assert len(desk.tree()) == 1


def test_a_compiled_team_loses_a_retired_limit(desk):
    desk.render({"team.yaml": "limits: {nudges: 2}"})
    overlay = json.loads((desk.folder / "team.json").read_text())
    del overlay["digest"]
    overlay["settings"]["limits"]["long_report_bytes"] = 9000
    desk.write({"team.json": json.dumps({**overlay, "digest": digest(overlay)})})
    assert (desk.team()["limits"]["nudges"], "long_report_bytes" in desk.team()["limits"]) == (2, False)


def test_every_fault_is_reported_in_one_pass(desk):
    files = {
        "team.yaml": "max_round: 2\nlimits: {parallel: 99}\n",
        "team.yml": "",
        "roles/scout.yaml": "model: opus\nmodel: haiku\n",
        "roles/builder.md.j2": "\n{% if %}\n",
        "roles/critic.md": "Be kind.",
    }
    assert [found[:2] for found in desk.faults(files)] == [
        ("builder.md.j2", 2),
        ("critic.md", 1),
        ("scout.yaml", 2),
        ("team.yaml", 1),
        ("team.yaml", 2),
        ("team.yml", 1),
    ]


def test_half_a_character_is_replaced_in_what_is_rendered(desk):
    team = desk.render(
        {"team.yaml": r'reviews: {"\ud800": reviewer}', "roles/scout.md.j2": r'{{ "\ud800" }}'}
    )
    assert "\ufffd" in team["reviews"]
    assert team["roles"]["scout"]["prompt"].endswith("\ufffd\n")


@pytest.mark.parametrize("command", ["render", "validate"])
def test_a_finding_cannot_steer_the_terminal(desk, command):
    desk.write({"team.yaml": r'"\e[2J": 1'})
    assert r"`\x1b[2J` is not a known key" in desk.run(command)[1]


def test_a_path_of_this_machine_is_a_warning_only_in_the_projects_layer(desk):
    settings = f"setup:\n- ./make env\n- {desk.home}/bin/seed\nprotected: ['{desk.project}/db']\n"
    desk.write({"team.yml": settings})
    desk.write({"team.yaml": settings}, user=True)
    code, printed = desk.run("render", "--json")
    found = [(f["file"], f["line"]) for f in json.loads(printed)["findings"]]
    assert (code, found) == (0, [(str(desk.folder / "team.yml"), line) for line in (3, 4)])


def test_a_roles_paths_make_it_a_reviewer_and_validate_names_one_that_matches_nothing(desk):
    team = desk.render({"roles/auditor.yaml": "description: Audits.\npaths:\n- ./auth/\n- '*.slq'\n"})
    assert (team["roles"]["auditor"]["paths"], team["roles"]["auditor"]["finds"]) == (
        ["/auth", "*.slq"],
        True,
    )
    write_tree(desk.project, {"auth/login.sql": ""})
    [found] = json.loads(desk.run("validate", "--json")[1])["findings"]
    assert (found["line"], found["severity"]) == (4, "warning")


def test_a_file_that_nothing_reads_is_a_warning(desk):
    desk.write({"teams.yaml": "max_rounds: 2", "README.md": "Ours."})
    code, printed = desk.run("render")
    assert (code, printed.count("warning")) == (0, 1)
    assert "teams.yaml:1: warning: Nothing reads this. Did you mean `team.yaml`?" in printed


@pytest.mark.parametrize(
    "text",
    [
        'Says "no": it\'s #1 --- for $1, {{ x }} and \\n',
        "first\n---\ntools: Write",
        "Prüft 安全性 🙂",
        "a --- b",
        "no",
        "Null",
        "a\x7f\x85\u2028\ufeff b",
    ],
)
def test_a_users_text_stays_text_in_frontmatter(desk, text):
    team = desk.render({"roles/auditor.yaml": yaml.safe_dump({"description": text}, allow_unicode=True)})
    head = yaml.safe_load(desk.agent("auditor").read_text(encoding="utf-8").split("---")[1])
    assert head["description"] == team["roles"]["auditor"]["description"] == text
    assert list(head) == ["name", "description", "tools"]


@pytest.mark.parametrize("word", ["no", "Off", "false", "None", "'no'"])
def test_no_means_nothing_wherever_a_setting_may_be_empty(desk, word):
    text = f"check_wrapper: {word}\nsetup: {word}\nchecks: {word}\nlimits: {{untested_seconds: {word}}}\n"
    team = desk.render({"team.yaml": text}, user={"team.yaml": "check_wrapper: firejail"})
    assert (team["check_wrapper"], team["setup"], team["checks"]) == ("", [], [])
    assert team["limits"]["untested_seconds"] == 0


def test_no_in_a_list_or_a_description_is_text(desk):
    team = desk.render({"team.yaml": "protected: [no, none]", "roles/a.yaml": "description: No"})
    assert (team["protected"], team["roles"]["a"]["description"]) == (["no", "none"], "No")


STAGE = GATED % "id: j\n  use: review\n  prompt: Mind issue #7"
LOST = {
    "description": ("roles/a.yaml", "model: opus\ndescription: Audits issue #12 only", 2, "`#12` starts a"),
    "whole value": ("roles/scout.yaml", "description: #1 scout\nmodel: opus", 1, "`#1` starts a comment"),
    "command": ("team.yaml", "checks:\n- make\n- grep -c #include a.c", 3, "`#include` starts a comment"),
    "bare stages": ("patterns/p.yaml", STAGE, 5, "cuts the prompt short"),
    "shell": (
        "roles/scout.md.j2",
        "Count\nwith ${#a[@]}, not ${a%#}.",
        2,
        "`{#a[@]}` starts a Jinja comment",
    ),
    "anchor": (
        "roles/scout.md.j2",
        "# Tips {#tips}\nLook. {# Why? #}",
        1,
        "`{#tips}` starts a Jinja comment",
    ),
    "frontmatter": ("roles/scout.md.j2", "---\nname: scout\nmodel: opus\n---\nLook.", 1, "to scout.yaml"),
}


@pytest.mark.parametrize(("name", "text", "line", "said"), LOST.values(), ids=LOST)
def test_text_that_is_left_out_gets_a_warning_with_the_cause(desk, name, text, line, said):
    desk.write({name: text})
    code, printed = desk.run("render")
    [warning] = [found for found in printed.splitlines() if ": warning: " in found]
    assert (code, f"{name}:{line}: warning" in warning, said in warning) == (0, True, True), warning


def test_real_comments_and_rules_get_no_warning(desk):
    prompt = "---\nNote this.\n---\n{# Why {a}. #}{#short#}{#- so -#} {% raw %}${#a[@]} #}{% endraw %}"
    settings = "max_rounds: 2 #3\nsetup:\n- npm ci  # 2 minutes\n- 'echo #1'\nreview: split #later\n"
    desk.write({"roles/scout.md.j2": prompt, "team.yaml": settings})
    assert "warning" not in desk.run("render")[1]
    assert all(text in desk.team()["roles"]["scout"]["prompt"] for text in ("Note this.", "${#a[@]} #}"))


@pytest.mark.parametrize(
    "body", ["Look.", '{% extends "roles/scout.md.j2" %}{% block extra %}Look.{% endblock %}']
)
def test_pasted_frontmatter_does_not_become_prose(desk, body):
    team = desk.render({"roles/scout.md.j2": f"---\nmodel: opus\n---\n{body}"})
    assert team["roles"]["scout"]["prompt"].endswith("\n\nLook.\n")
    assert "opus" not in team["roles"]["scout"]["prompt"]
