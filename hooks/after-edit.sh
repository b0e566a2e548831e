#!/bin/sh
# PostToolUse. Rendered from templates/hooks; the logic is in src/agent_team/hooks.
root=${0%/hooks/*}
start='import sys; sys.path.insert(0, sys.argv[1] + "/src"); from agent_team.hooks import main; main(sys.argv[2])'

# The interpreter's real path was noted when the run opened: a version manager's shim costs more than the hook.
python=
[ -r "$CLAUDE_PLUGIN_DATA/python" ] && read -r python <"$CLAUDE_PLUGIN_DATA/python"
[ -x "$python" ] || python=python3
if ! command -v "$python" >/dev/null; then
    echo '{"systemMessage": "agent-team: python3 is gone, so this run is unguarded and cannot advance. Put it back on PATH."}'
    exit 0
fi
exec "$python" -I -S -c "$start" "$root" after-edit
