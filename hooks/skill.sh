#!/bin/sh
# PreToolUse. Rendered from templates/hooks; the logic is in src/agent_team/hooks.
root=${0%/hooks/*}
start='import sys; sys.path.insert(0, sys.argv[1] + "/src"); from agent_team.hooks import main; main(sys.argv[2])'

# A run must not start unguarded, so the interpreter is tried first.
if ! python3 -I -S -c 'import sys, fcntl, sqlite3; sys.exit(sys.version_info < (3, 9))' >/dev/null 2>&1; then
    echo '{"systemMessage": "agent-team did not start: it needs Python 3.9 or later, with sqlite3, as `python3` on PATH (on Windows, inside WSL). Install it and try again.", "hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "agent-team did not start: it needs Python 3.9 or later, with sqlite3, as `python3` on PATH (on Windows, inside WSL). Install it and try again."}}'
    exit 0
fi
exec python3 -I -S -c "$start" "$root" skill
