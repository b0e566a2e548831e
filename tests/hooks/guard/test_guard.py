"""The guard from both sides: a false refusal traps an agent as surely as a miss lets it stray."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from agent_team.cli import main
from harness import CALC, REPOSITORY
from scenarios import API, plan, task

BUILDER_MAY = [
    "python3 -m pytest -q 2>&1 | tail -5",
    "grep -n '>' test_calc.py",
    'echo "a > b; rm test_calc.py"',
    "echo hi # > test_calc.py",
    "[[ b > a ]] && echo $((2 > 1))",
    "cat > calc.py <<'EOF'\nrm test_calc.py\nif a > b: git push\nEOF",
    "sed -n 1,5p test_calc.py > /dev/null",
    "sed -i.bak -e 's/a/b/' calc.py",
    "cp test_calc.py src/",
    "mv calc.py src/calc.py",
    "(cd src && touch a.py); touch calc.py",
    "pushd build; make; popd; pushd ..; popd; touch calc.py",
    "cd $TMPDIR && git init x && cd x && git commit -m x && echo > y",
    "out=$TMPDIR/log; pytest > $out",
    "rm -rf build __pycache__ src/__pycache__; echo > build/out.o",
    "find . -name '*.pyc' -delete",
    "git diff; git log -1; git stash list; git branch -a; git clean -nd; git apply --check x",
    "gh pr view 1; gh pr diff 1; gh api repos/a/b; gh run list",
    "python3 -c \"print(open('test_calc.py').read())\"",
    "agent-team config get limits; agent-team undo --dry-run",
    "command -v rm",
    "touch {calc.py,src/a.py} src/{a,b}.py",
    "touch -d yesterday calc.py; touch -r test_calc.py calc.py",
    "rm -rf dist && make",
    "sed -i.bak s/a/b/ calc.py && rm calc.py.bak",
    "patch -p1 < fix.diff; grep -l add src/* | xargs sed -i s/a/b/",
    "for f in src/*.py; do sed -i s/a/b/ $f; done",
    'echo "$((n > 5)) $((4096 >> 10))"',
    'd=$(mktemp -d); cd "$d"; git init; git add .; echo > x',
    "sqlite3 app.db 'select * from created'; sqlite3 :memory: 'create table t(a)'",
    "find . -iname '*.orig' -delete; find . -type d -empty -delete",
    "find src -name '*.py' -exec sed -i s/a/b/ {} +",
    "git bisect log; git apply --stat x; git diff --stat",
    "echo \"never \\$(git push) or \\`git push\\`\" '$(git push)'",
    "echo \"$(cat <<'EOF'\ngit push\nEOF\n)\"",
    "ls | xargs -I {} echo {}",
    "echo 'unbalanced",
    "words=(git push); case $x in rm) ls;; esac",
    "cd `mktemp -d` && git init && git commit -m x",
    "pytest &> 'my log.txt'",
    "git add -A",
    "cargo --version; np --version; cargo yank --help",
    "git restore calc.py",
    "mv calc.py{,.old}",
    "cd /tmp/x-$(date +%s) && git init && git commit -m x",
    "cat > /tmp/a.$$ <<EOF\nrm test_calc.py \\$(git push)\nEOF",
    "cp test_calc.py $(mktemp -d -p /tmp)",
    "sed -i -f test_calc.py calc.py",
    "for f in calc.py src/x.py; do cp $f $f.new; mv $f.new $f; done",
    "git reset; git reset HEAD; git reset calc.py; git reset HEAD~1 -- calc.py",
    "git tag -n; git tag --list 'v*'; git push -n; git branch try",
    "./gradlew publishToMavenLocal; make -n publish; npm version; npm version 2.0.0 --no-git-tag-version",
    "cp -n calc.py .env",
    "make -C deploy test; npm run release:check; docker run image sync --push",
    "cat <<A <<B | wc -l\ngit push\nA\ngit push\nB\nls",
]
BUILDER_MAY_NOT = [
    "echo x >> test_calc.py",
    "echo x>test_calc.py",
    "cat <<EOF > test_calc.py\nx\nEOF",
    "cat <<EOF\nx\nEOF\nrm test_calc.py",
    "ls | tee -a test_calc.py",
    "sed -Ei 's/5/-1/' test_*.py",
    "perl -pi -e 's/5/-1/' test_calc.py",
    "cp calc.py test_calc.py",
    "mv test_calc.py src/",
    "cd src; rm ../test_calc.py",
    "echo > ../outside.txt",
    "f=test_calc.py; rm $f",
    "rm {test_,}calc.py",
    "bash -lc 'rm test_calc.py'",
    "FOO=1 timeout 5 /bin/rm -f test_calc.py",
    "if true; then rm test_calc.py; fi",
    "echo $(rm test_calc.py)",
    "dd if=/dev/zero of=test_calc.py",
    "python3 -c \"open('test_calc.py', 'w')\"",
    "python3 - <<EOF\nPath('test_calc.py').write_text('')\nEOF",
    "echo > .env",
    "rm -rf .agent-team",
    "sqlite3 .agent-team/runs/x/ledger.db 'delete from rights'",
    "echo > ~/.claude/agent-team/team.yaml",
    "git -C . -c a=b commit -am x",
    "git branch -D main",
    "git push",
    "gh -R a/b pr merge 1",
    "gh api -X POST repos/a/b/pulls",
    "npm publish",
    "git stash push -m list",
    "python3 -m twine upload dist/x",
    "find . -name '*.py' -delete",
    "for f in *.py; do sed -i s/5/-1/ $f; done",
    "find . -mindepth 1 -delete",
    "sqlite3 .env < wipe.sql",
    'out="$(git commit -am x)"',
    'echo "pushed: `git push`"',
    'echo "$\\\n(git push)"',
    "git bisect start HEAD HEAD~9",
    "git --git-dir .git push",
    "git pull --stat",
    "env -u CI git push",
    "timeout -s KILL 9 git push",
    "gh pr checkout 1",
    "gh pr -R a/b create",
    "find . -name 'test_*.py' -exec sed -i s/5/-1/ {} +",
    "find . -type f -delete",
    "agent-team undo",
    "python3 -m agent_team undo",
    "(cd src); rm test_calc.py",
    "pushd src; popd; rm test_calc.py",
    "cd src; cd -; rm test_calc.py",
    "F='calc.py test_calc.py'; rm $F",
    "for f in calc.py test_calc.py; do rm $f; done",
    "rm $(echo x) test_calc.py",
    "cat <<EOF\nrun `git push`\nEOF",
    "echo ${x:-$(git push)}",
    "ls >& test_calc.py",
    "git checkout -- $(git diff --name-only)",
    "git diff --name-only | xargs git restore",
    "git checkout main --",
    "git checkout -b src",
    "git reset HEAD~1 --",
    "git restore -SW test_calc.py",
    "git restore '*.py'",
    "git clean -fdx .env",
    "git rm -r .",
    "git stash -m list",
    "git init && git commit -m x",
    "cd $SOMEWHERE && git reset --hard",
    "cd $TMPDIR && git config --global user.name x",
    "git worktree add $TMPDIR/w && git -C $TMPDIR/w stash",
    "git worktree remove ../project",
    "uv run git commit -m x",
    "bash <<'EOF' 2>&1 | tail\ngit push\nEOF",
    "cat <<'EOF' | sh\ngit push\nEOF",
    "uv run python - <<'EOF'\nimport os; os.remove('.env')\nEOF",
    "for f in calc.py .env; do cat > $f <<EOF\nx\nEOF\ndone",
    "npm run -w web deploy:prod",
    "docker compose -f ci.yml push",
    "npx --yes np@latest",
    "cargo +nightly publish",
    "cargo yank --version 1.0.1 demo",
    "vsce publish --version 2",
    "gem yank demo -v 1.0.1",
    "yarn workspace web publish",
    "./gradlew clean :lib:publish",
    "curl -o .env localhost",
    "ln -sf calc.py .env",
    "echo " + "$(" * 2000,
    "/usr/bin/env git push",
    "PATH+=:bin git push",
    "function ship { git push; }; ship",
    "cat <<'EOF' |\ngit push\nEOF\nsh",
    "eval 'cd src'; rm ../test_calc.py",
    'echo "$(case $x in a) git push;; esac)"',
    "(( $(git push) ))",
    "((cd src; git push) && ls)",
    "for x do git push; done",
    "files=($(git push))",
    # Syntax that is wrong, or that only some shells have, hides nothing.
    "git push\necho 'unbalanced",
    "for x (a b) git push",
    "time { git push; }",
    "select x in a b; do git push; done",
    "case $x in a) ls;| b) git push;; esac",
]


@pytest.fixture
def files():
    return {**CALC, ".gitignore": "build/\n.env\n", "src/x.py": ""}


@pytest.fixture
def building(table):
    table.project.write({".env": "KEY=1"})
    table.start(plan(criteria=[API], tasks=[task("fix", owns=["calc.py", "src"])]))
    table.spawn()
    (table.project / "build").mkdir()
    return table


def test_ordinary_commands_pass(building):
    assert {c: why for c in BUILDER_MAY if (why := building.guard("fix", "Bash", command=c))} == {}


def test_plain_writes_to_others_files_and_lasting_acts_are_refused(building):
    assert [c for c in BUILDER_MAY_NOT if not building.guard("fix", "Bash", command=c)] == []


def test_a_lone_builder_owns_all_but_the_protected(table):
    table.start(plan(criteria=[API], tasks=[task("fix")]))
    table.spawn()
    assert table.guard("fix", "Write", file_path="any/naïve file.py") is None
    ours = [".claude/settings.json", ".claude/agent-team/team.json", ".claude/agents/agent-team-builder.md"]
    for path in (".git/hooks/pre-commit", ".GIT/config", *ours):
        assert "[protected]" in table.guard("fix", "Write", file_path=path)
    assert "[not-owned]" in table.guard("fix", "NotebookEdit", notebook_path="../x.ipynb")


def test_a_plan_file_that_is_a_link_gives_the_lead_no_way_out(table):
    table.type("fix it")
    table.run.plan_file.symlink_to(table.project / "calc.py")
    assert table.guard(None, "Write", file_path=str(table.run.plan_file))


def test_a_command_past_the_size_limit_is_refused(building):
    assert "[unreadable]" in building.guard("fix", "Bash", command="echo " + "a" * 300_000)


def test_the_guard_loads_neither_the_engine_nor_slow_modules():
    script = "import sys; sys.path.insert(0, 'src'); from agent_team.hooks.guard import commands, rules"
    script += "; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-I", "-S", "-c", script], cwd=REPOSITORY, text=True)
    slow = {"typing", "pathlib", "dataclasses", "subprocess", "agent_team.engine.runtime.run"}
    assert slow.isdisjoint(loaded.split())


def test_an_installed_agent_is_held_to_its_roles_tools(table):
    table.start(plan(pattern="research", tasks=[task("look", "scout", agent="Explore")]))
    table.spawn()
    assert table.guard("look", "WebFetch", url="x") is None
    assert "[no-such-tool]" in table.guard("look", "mcp__tracker__close")
    assert table.guard(None, "mcp__tracker__close") is None


def test_a_payload_past_the_size_limit_is_refused():
    script = REPOSITORY / "hooks/guard.sh"
    reply = subprocess.run(["sh", script], input=" " * 16_000_001, capture_output=True, text=True).stdout
    assert '"deny"' in reply
    assert "over 16,000,000 bytes" in reply


def test_a_protected_path_holds_however_it_is_spelt_and_through_its_parent(table, monkeypatch):
    table.project.write({".claude/agent-team/team.yaml": "protected: [a/old, b/old/, /c/old, ./d/old/]"})
    table.project.write({f"{folder}/old/1.sql": "" for folder in "abcd"})
    monkeypatch.chdir(table.project.path)
    assert main(["render"]) == 0
    table.start(plan(criteria=[API], tasks=[task("fix")]))
    table.spawn()
    for folder in "abcd":
        assert "[protected]" in table.guard("fix", "Write", file_path=f"{folder}/old/1.sql")
        for command in (f"rm -rf {folder}", f"mv {folder} other", "rm -r .claude"):
            assert "[protected]" in table.guard("fix", "Bash", command=command)
        assert table.guard("fix", "Bash", command=f"touch {folder}/new.sql; rm -r src") is None


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_locked_ledger_does_not_keep_the_guard_from_answering(building, lock):
    with closing(sqlite3.connect(building.run.folder / "ledger.db")) as holder:
        holder.execute(f"BEGIN {lock}")
        assert "[not-approved]" in building.guard(None, "Bash", command="git push")
        assert building.guard("fix", "Bash", command="cat calc.py") is None
    building.finish("fix")
    assert building.run.state.refusals == 1  # the next hook that has the lock records it


def test_a_refusal_stands_though_nothing_can_be_written(building):
    payload = {"session_id": building.session, "tool_name": "Bash", "tool_input": {"command": "git push"}}
    no_room = ["sh", "-c", 'ulimit -f 0; sh "$0"', REPOSITORY / "hooks/guard.sh"]
    before = len(building.run.ledger.events())
    done = subprocess.run(no_room, input=json.dumps(payload), capture_output=True, text=True)
    assert '"deny"' in done.stdout
    assert len(building.run.ledger.events()) == before
