"""Checks, really run in each shell. `red` and `green` stand for a test runner."""

import os
import re
import shutil
import subprocess

import pytest

from agent_team.engine.shell.exit_codes import strict, unclear_parts

PROGRAMS = {
    "red": "echo '1 failed, 2 passed'; exit 1",
    "green": "echo '3 passed'",
    # Like Python, these end with an error of their own when their reader leaves.
    "long": "trap '' PIPE; seq 100000 2>/dev/null || exit 120",
    "longred": "seq 100000; exit 1",
}
# Each fails with `red` in the place of T, and passes with `green`.
TELLS_RED_FROM_GREEN = [
    "T",
    "T | tail -5",
    "T 2>&1 | tee /dev/null | tail -1 # the end",
    "T | grep -q passed",
    "T; echo done",
    "T\ngreen",
    "T; exit 0",
    "T || true",
    "T || :; green",
    "T || echo failed",
    "T || echo failed >> log",
    "T clean test; true",
    "T || exit 0",
    "T || sleep 0",
    "T || { sleep 0; echo again; }; rm -f log; echo done",
    "T || { echo failed >&2; cat f; }",
    "T || rm -f log",
    "T || r=1; echo $r",
    "T && echo PASS || echo FAIL",
    "T && green; green",
    "T && rm -f log; echo done",
    "T && exit 0; echo failed",
    "cd . && T | tail -1 && echo ok",
    "T | tail -1 || exit 1",
    "T | grep -q passed || { echo no; exit 1; }",
    "T | tail -1 || test -f missing",
    "T | tail -1; r=$?; exit $r",
    'T; echo "exit: $?"',
    "T; r=$?; echo $r",
    "T; r=$?; rm -f log; exit $r",
    "T || r=$?; exit ${r:-0}",
    "set -e; T | tail -1",
    "set +e; T; true",
    "(T; echo done) | cat",
    "(T || true) | tail -1",
    "{ T; true; } > /dev/null",
    "echo $(T)",
    'echo "`T`"',
    'out="$(T | tail -1)"; echo "$out"',
    'test -n "$(T)"',
    "for x in T green; do $x; done",
    "for x in T green; do $x || break; done",
    "echo T | while read x; do $x; true; done",
    "case a in b) ;; a|c) T; true;; esac",
    "if true; then T; true; fi",
    "if T; then echo ok; else echo failed; fi",
    "if ! T; then echo failed; fi",
    "if T | tail -1; then true; else exit 1; fi",
    "if T | grep -q failed; then exit 1; fi",
    "! T | grep -q failed",
    "T | grep -q failed && exit 1; exit 0",
    "run() { T; echo done; }; run",
    "T & wait",
    "T &",
    "T & green & wait; echo done",
    "export A=b; T & p=$!; green; r=$?; wait $p && exit $r",
    "export A=b; green & p=$!; T; r=$?; wait $p && exit $r",
    "sleep 9 >/dev/null 2>&1 & p=$!; T; kill $p; wait $p; true",
    "sleep 1 >/dev/null 2>&1 & T | tail -1",
    "trap 'exit 0' EXIT; T; true",
    "exec 9>/dev/null; T | tail -1",
    "bash -c 'T | tail'",
    "x=T; env A=1 sh -ec \"$x | tail; echo 'it is done'\"",
    "sh -c 'sh -c \"T; true\" | cat'",
    "eval 'T | tail'",
    "sh <<'END'\nT | tail\nEND",
    "sh <<END\nT\ntrue\nEND\ntrue",
    "cat <<END | T | tail -1\nit's (text; false\nEND\necho done",
    "T \\\n  -q |\n  tail -1",
]
PASSES = [
    "! grep -q absent f",
    "! grep -q absent f; green",
    "long | grep -q 1",
    "long | head -1 | grep -qx 1",
    "yes | head -1",
    "tr -dc a </dev/urandom | head -c 3",
    "red || test -f f; green",
    "grep -q absent f || grep -q x f",
    "red || test $? -eq 1; green",
    "if red; then :; else green; fi",
    "rm -f missing; mkdir -p .; green",
    'n=$(grep -c absent f || test $? -eq 1); test "$n" = 0',
    "! red",
    "red; [ $? -eq 1 ]",
    "red; if [ $? -ne 1 ]; then exit 1; fi",
    "red; case $? in 1) ;; *) exit 1;; esac",
    'out=$(red); r=$?; test "$r" = 1 && echo "$out" | grep -q failed',
    '[ "$(red >/dev/null; echo $?)" = 1 ]',
    "(red || true) | grep -q failed",
    "{ ! red; } | grep -q failed",
    'test "$(grep -c absent f)" -eq 0',
    'test -z "$(cat f | grep absent)"',
    "grep absent f | wc -l | grep -q 0",
    "grep -q absent f && exit 1 || exit 0",
    "grep -q absent f && { echo found; exit 1; }; green",
    "for x in f f; do grep -q absent $x && exit 1; done; echo clean",
    "if red; then exit 1; elif green; then green; else exit 1; fi",
    'n=0; until [ $n = 2 ]; do n=$((n + 1)); done; while read -r x; do test -n "$x"; done < f',
    "has() { grep -q $1 f; }; has x; ! has absent",
    "cd /; x=1; test $PWD$x = /1",
    "echo 'red | tail; false' \"a || b\" '#' | grep -q tail",
]
# As written, each passes in a shell. Nothing but the meaning of a word says whether it should.
UNCLEAR = [
    "red || green",
    "red || red || green",
    "red && red || green; green",
    "red || true; green",
    "red || rm -f log",
    "red || sleep 0; green",
    "red || r=1; green",
    "[ -f missing ] || touch made",
    "[ -f missing ] && . ./missing; green",
    "for x in red green; do $x && break; done",
    "for x in missing f; do [ -f $x ] || continue; green; done",
    "if red; then echo ok; fi",
    "red; [ $? -ne 0 ] && echo failed; green",
    "rm -r missing; green",
    "mkdir .; green",
    'n=$(grep -c absent f); test "$n" = 0',
    "sh -c 'red || green'",
]
# Arguments that once made a command count as tidying up.
WORDS = ["test read", "test stop", "test down", "test kill", "test rm", "test mkdir", "test let", "clean"]
WORDS += ["unset", "run deactivate", "compose down", "logs -f"]
FAILS = [
    "red && grep -q absent f && exit 1; green",
    "red & sleep 9 >/dev/null 2>&1 & p=$!; sleep 0.2; kill $p",
    "! grep -q x f; green",
    "longred | head -1",
    "longred | grep -q 1",
    "grep absent f | head",
    'test -z "$(grep x missing)"',
    "test -f missing && test -f f; green",
    "red || red",
    "red || red; green",
    "(exit 3); green",
    "cat < missing; green",
    "green; echo 'unclosed",
]
BEYOND_SH = [
    "cat <(T) >/dev/null",
    "T |& tail -1",
    "a=(T green); for x in ${a[@]}; do $x; done",
    "n=0; ((n++)); [[ $n == 1 && ( a < b ) ]]; T; for ((i=0; i<1; i++)); do true; done",
    "function run { T; true; }; run",
    "time { T | tail -1; true; }",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checks")
    (folder / "f").write_text("x\n")
    for name, script in PROGRAMS.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture(params=["bash", "zsh", "sh"])
def run(request, folder):
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")

    def run(check):
        env = {"PATH": f"{folder}:{os.environ['PATH']}", "LC_ALL": "C"}
        command = [request.param, "-c", strict(check)]
        return subprocess.run(
            command, cwd=folder, env=env, input="", capture_output=True, text=True, timeout=20
        )

    run.shell = request.param
    return run


def test_a_failure_anywhere_fails_the_check(run):
    checks = TELLS_RED_FROM_GREEN + BEYOND_SH * (run.shell != "sh")
    seen = {
        check: [run(re.sub(r"\bT\b", name, check)).returncode == 0 for name in ("red", "green")]
        for check in checks
    }
    assert {check: passed for check, passed in seen.items() if passed != [False, True]} == {}
    assert [check for check in FAILS + UNCLEAR if run(check).returncode == 0] == []


def test_a_failure_that_the_check_deals_with_is_none(run):
    assert {check: done.stderr for check in PASSES if (done := run(check)).returncode} == {}


def test_no_word_in_a_command_excuses_its_failure(run):
    checks = [form.format(words) for words in WORDS for form in ("red {}; green", "red {} || true")]
    assert [check for check in checks if run(check).returncode == 0] == []


def test_only_what_is_unclear_is_called_so():
    promised = ["T | tail -5", "T; echo done", "T || true", "T || echo failed", "echo $(T)", "T & wait"]
    promised += ["bash -c 'T | tail'", "T || { cat log; exit 1; }", "T && echo PASS || echo FAIL"]
    assert [check for check in promised + PASSES if unclear_parts(check)] == []
    assert [check for check in UNCLEAR if not unclear_parts(check)] == []


@pytest.mark.parametrize("check", ["red || green", "red && red || green", "[ -f missing ] || green"])
def test_both_plain_forms_are_accepted_and_do_as_they_say(run, check):
    [part] = unclear_parts(check)
    assert unclear_parts(part.may_fail) == unclear_parts(part.must_pass) == []
    assert (run(part.may_fail).returncode, run(part.must_pass).returncode) == (0, 1)


def test_output_and_codes_are_kept_and_the_hidden_failure_is_named(run):
    done = run("red | tail -1; echo cleaned up")
    assert (done.returncode, done.stdout) == (1, "1 failed, 2 passed\ncleaned up\n")
    assert done.stderr == "'red' failed with exit 1. A failure anywhere in a check fails it.\n"
    assert [run(check).returncode for check in ("absent | tail", "red || exit 3")] == [127, 3]


@pytest.mark.parametrize("check", ["pytest -q", "cd a && A=1 make test", "! grep -q x f", "sh -c 'a && b'"])
def test_a_check_that_hides_nothing_runs_as_it_is(check):
    assert strict(check) == check
