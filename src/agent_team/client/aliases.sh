# Sourced by bash or zsh in place of the client's snapshot, until there is one. Like it, this takes the aliases,
# functions and options of the user's login shell and rc file, and none of their variables.
_snapshot=$(mktemp) || return
if [ -n "${ZSH_VERSION-}" ]; then
    "${ZSH_ARGZERO:-zsh}" -l -c '. ~/.zshrc; { typeset -f; printf "setopt %s\n" $(setopt); alias -L; } >|"$1"' zsh "$_snapshot"
elif [ -n "${BASH-}" ]; then
    "$BASH" -l -c '. ~/.bashrc; { shopt -p; declare -f; set +o; echo shopt -s expand_aliases; alias -p; } >|"$1"' bash "$_snapshot"
fi
. "$_snapshot"
command rm -f "$_snapshot"
