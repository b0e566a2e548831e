#!/bin/sh
# Runs a rival's tests on the code in the current folder, and then puts that folder's own tests back.
# Beside this script: `tests/` has the rival's files, `paths` lists the files to replace, and `check` is the command.
here=$(dirname "$0")
own=$(mktemp -d) || exit 126

each_path() {
  while IFS= read -r path; do "$1" "./$path"; done <"$here/paths"
}
set_aside() {
  [ ! -e "$1" ] || { mkdir -p "$own/files/${1%/*}" && cp -p "$1" "$own/files/$1"; } || exit 126
}
borrow() {
  rm -f "$1"
  [ ! -e "$here/tests/$1" ] || { mkdir -p "${1%/*}" && cp "$here/tests/$1" "$1"; }
}
put_back() {
  rm -f "$1"
  [ ! -e "$own/files/$1" ] || cp -p "$own/files/$1" "$1"
}

each_path set_aside
trap 'each_path put_back; rm -rf "$own"' EXIT
trap 'exit 130' HUP INT TERM
each_path borrow
PYTHONDONTWRITEBYTECODE=1 bash "$here/check" >"$own/output" 2>&1
status=$?

# If other tests need names that only the rival has, the check can never pass. `failures` then matches those that count.
if [ -s "$here/failures" ]; then
  ! grep -w -E -A 12 -f "$here/failures" "$own/output"
else
  cat "$own/output"
  exit $status
fi
