# Bash runs this inside the client's sandbox. The arguments are a folder, and the command to run there.

# Some versions of the client ignore the wish for a sandbox, and say nothing.
if [ "${SANDBOX_RUNTIME-}" != 1 ]; then
    echo "agent-team: this version of Claude Code did not start its sandbox, so nothing ran. Update it."
    exit 126
fi
# The client would start in the home folder instead of one that the sandbox hides.
cd "$1" 2>&1 || exit 126
shift
export PYTHONDONTWRITEBYTECODE=1

# The client's end is a socket, on which /dev/stderr cannot be opened, so the command gets a pipe.
# It also gets a process group, since whatever it leaves running would hold that pipe open.
set -o pipefail
{
    set -m
    "$@" &
    set +m
    wait $!
    code=$?
    kill -s KILL -- -$! 2>/dev/null
    exit $code
} 2>&1 | cat
