# Stands in for a command that the client's module (hooks/sandbox.js) runs: it prints that command's output and
# exits with its code. The command is stopped when this ends. The arguments are the inbox, which is
# how the names of the session's request folders start, and the request.
umask 077
mkdir -p "${1%/*}" && folder=$(mktemp -d "$1.XXXXXXXX") && cd "$folder" && mkfifo alive output || exit 126
exec 3<>alive
printf %s "$2" >draft && mv draft request
tries=0
until [ -e taken ]; do
    tries=$((tries + 1))
    if [ -e exit ] || [ "$tries" -gt 1500 ]; then
        [ ! -e taken ] || break
        rm -rf "$folder"
        echo "agent-team: Claude Code did not start this command. Update it, and type /agent-team resume."
        exit 126
    fi
    sleep 0.02
done
cat output
read -r code <exit
exit "${code:-126}"
