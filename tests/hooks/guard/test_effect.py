"""What the guard tells the engine about a call. A command wrongly taken for a reader would go unnoticed."""

import pytest

from agent_team.hooks.guard.rules import assess
from scenarios import API, plan, task

READ = [
    "cat calc.py | grep -n add | head -3; ls -la 2>/dev/null || true",
    "cd . && git --no-pager diff $(git merge-base HEAD main) -- calc.py 2>&1",
    "git status --short; git log -3; git branch -a; git stash list; git config user.name",
    "sed -n '1,5p;/^def w/,$p' calc.py; sed -e 's/a/we/g' -e 2d calc.py",
    "find . -name '*.py' -exec grep -l add {} +; find . | xargs wc -l",
    "awk 'NR > 1 && /a|b/ {print $2}' calc.py | sort -u | uniq -c",
    'for f in *.py; do echo "$f"; if [[ a > b ]]; then cat "$f"; fi; done',
    "while read f; do case $f in *.py) cat $f;; esac; done < <(git ls-files)",
]
MAY_WRITE = [
    "cat calc.py > new.py",
    "./cat calc.py",
    "$EDITOR calc.py",
    "cat $(make)",
    'echo "`make`"',
    "cat <(make)",
    "cat <<EOF\n$(make)\nEOF",
    "ls; make",
    "sed -n 'w new' calc.py",
    "sed -n '/a/wnew' calc.py",
    "sed 's/a/make/e' calc.py",
    "sed -ni p calc.py",
    "sed -f script calc.py",
    "awk '{print > \"new\"}' calc.py",
    "awk 'BEGIN {system(\"make\")}'",
    "sort -uo new calc.py",
    "uniq calc.py new",
    "find . -name x -delete",
    "find . -exec black {} +",
    "find . -fprint new",
    "ls | xargs black",
    "git diff --output=new",
    "git apply fix.diff",
    "rg --pre make x",
    "command make",
]


@pytest.fixture
def effect(table):
    table.start(plan(criteria=[API]))
    table.spawn()

    def effect(tool, agent=table.agents["fix"], **given):
        payload = {"session_id": table.session, "agent_id": agent, "tool_name": tool, "tool_input": given}
        return assess(str(table.project.path), payload)[1]

    return effect


def test_only_a_certain_reader_has_no_effect(effect):
    assert [command for command in READ if effect("Bash", command=command)] == []
    assert [command for command in MAY_WRITE if not effect("Bash", command=command)] == []


def test_an_effect_holds_what_is_plain(effect, table):
    calc = str(table.project / "calc.py")
    plain = {"is_edit": False, "paths": [], "background": False, "stages": False, "restores": []}
    for tool, given, expected in [
        ("Edit", {"file_path": "calc.py"}, {"is_edit": True, "paths": [calc]}),
        ("Bash", {"command": "make 2>&1 >calc.py && make &>/dev/null"}, {"paths": [calc]}),
        ("Bash", {"command": "make", "run_in_background": True}, {"background": True}),
        ("Bash", {"command": "(make) & sleep 1"}, {"background": True}),
        ("Bash", {"command": "nohup make"}, {"background": True}),
        ("Monitor", {"command": "make"}, {"background": True}),
        ("Bash", {"command": "git add -A"}, {"stages": True}),
        ("Bash", {"command": "cd $TMPDIR; git init; git add -A"}, {}),
        ("Bash", {"command": "git checkout HEAD calc.py"}, {"stages": True, "restores": [calc]}),
    ]:
        assert vars(effect(tool, **given)) == plain | expected, given


def test_a_refused_call_has_no_effect_until_the_run_is_paused(effect, table):
    assert effect("Edit", None, file_path="calc.py") is None
    table.type("pause")
    assert effect("Edit", None, file_path="calc.py").is_edit
    assert effect("Bash", None, command="git stash; echo > lock").paths == [str(table.project / "lock")]


@pytest.mark.parametrize("owns", [["calc.py"], ["app"]])
def test_an_edit_in_a_new_repository_is_scratch_unless_the_caller_owns_it(table, owns):
    table.start(plan(criteria=[API], tasks=[task("fix", owns=owns)]))
    table.spawn()
    table.project.git("init", "app")
    call = {"agent_id": table.agents["fix"], "tool_name": "Write", "tool_input": {"file_path": "app/a.py"}}
    reply, effect = assess(str(table.project.path), {"session_id": table.session, **call})
    assert (reply, bool(effect)) == (None, owns == ["app"])
