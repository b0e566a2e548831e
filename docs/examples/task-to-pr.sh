#!/bin/sh
# From a task to a pull request's text and an exit code, with nobody there to ask.
#
#     task-to-pr.sh pull-request.md < task.txt
#
# Run it in the project. Exit 0: the run is at gate B, with every criterion met and nothing waived.
set -eu
text=${1:?name the file for the text of the pull request}
task=$(cat)

# An open run would refuse the task, and its result would then pass for this one's.
if [ -n "$(agent-team status --line)" ]; then
    echo 'A run is still open here. End it: claude -p "/agent-team abort"' >&2
    exit 1
fi
before=$(agent-team runs --json)
claude -p "/agent-team unattended: $task" --permission-mode acceptEdits --allowedTools Bash </dev/null >&2
if [ "$(agent-team runs --json)" = "$before" ]; then
    echo "No run was opened. Is the plugin installed, and the task not empty?" >&2
    exit 1
fi
agent-team report --markdown >"$text"
agent-team status --exit-code >&2
