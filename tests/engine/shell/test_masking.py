import html

import pytest

from agent_team.engine.shell import masking
from agent_team.views import markdown, report
from scenarios import API, SUM
from table import QUICK, quick


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("TOKEN=abc pytest -q", "TOKEN=*** pytest -q"),
        ("A=1 B='two words' make test", "A=*** B=*** make test"),
        ('export DB="x y"; env C=z\\ z t', "export DB=***; env C=*** t"),
        ("sh -c 'TOKEN=abc t'", "sh -c 'TOKEN=*** t'"),
        ("deploy --api-key=abc --jobs=4", "deploy --api-key=*** --jobs=4"),
        ("psql postgres://me:hunter22@db/x", "psql postgres://me:***@db/x"),
        ('TOKEN=$TOKEN KEY="$(cat key)" t', 'TOKEN=$TOKEN KEY="$(cat key)" t'),
        ("python -c 'assert f(x=1) == 2'", "python -c 'assert f(x=1) == 2'"),
    ],
)
def test_a_command_is_shown_without_the_values_that_it_assigns(command, shown):
    assert masking.for_sharing(command, [command], {}) == shown


def test_only_a_secret_is_hidden_away_from_its_name():
    command = "TOKEN=sesame-42 PYTHONPATH=source N=1 t"
    page = "got sesame-42 in source/a.py, N=10"
    assert masking.for_sharing(page, [command], {}) == "got *** in source/a.py, N=10"


def test_secret_variables_are_known_by_their_names():
    secret = ["GH_TOKEN", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY", "MYSQL_PWD", "npm_config__auth"]
    plain = ["PWD", "OLDPWD", "PATH", "GIT_AUTHOR_NAME", "SSH_AUTH_SOCK", "MAX_TOKENS", "KEYBOARD"]
    environment = {name: f"value of {name}" for name in secret + plain} | {"USE_AUTH": "false"}
    assert masking.secrets(environment) == {f"value of {name}" for name in secret}


@pytest.mark.parametrize("escape", [html.escape, markdown.plain])
def test_a_value_is_found_escaped_shortened_or_line_by_line(escape):
    command, environment = "_TOKEN='a<b*c' API_KEY=0123456789 t", {"SSH_KEY": "first<line\nsecond*line"}
    page = escape("_TOKEN='a<b*c' API_KEY=01234… first<line, second*line")
    assert masking.for_sharing(page, [command], environment, escape) == (
        f"{escape('_TOKEN')}=*** API_KEY=*** ***, ***"
    )


def test_the_pull_request_and_the_report_hide_what_a_check_assigns_or_prints(table, monkeypatch):
    monkeypatch.setenv("DEPLOY_KEY", "open-sesame")
    table.start(quick(criteria=[{**SUM, "check": f'echo "got $DEPLOY_KEY" && TOKEN=abc {QUICK}'}, API]))
    table.build()
    table.review()
    monkeypatch.delenv("DEPLOY_KEY")
    assert "got ***" in report.html(table.run)
    for page in (report.markdown(table.run), report.html(table.run)):
        assert "TOKEN=***" in page
        assert "TOKEN=abc" not in page and "open-sesame" not in page
