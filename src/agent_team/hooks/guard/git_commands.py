"""What a git command does to its repository."""

from __future__ import annotations

import os

from agent_team.hooks.guard.places import output_of, resolve_parent
from agent_team.hooks.guard.shell import UNKNOWN, Invocation, has_option, operands, resolve

READS = "reads"
HARMLESS = "harmless"  # adds objects or files, at most
STAGES = "stages"  # may change the index
RESTORES = "restores"  # replaces the files that it names with another version
MOVES = "moves"  # moves HEAD or discards work, in one working tree
SHARED = "shared"  # changes refs or settings, which all the repository's working trees share

KINDS = {
    READS: "blame cat-file check-attr check-ignore cherry count-objects describe diff diff-files diff-index "
    "diff-tree for-each-ref grep log ls-files ls-remote ls-tree merge-base name-rev range-diff rev-list "
    "rev-parse shortlog show show-branch show-ref status var version whatchanged",
    STAGES: "add apply mv rm stage update-index",
    MOVES: "am cherry-pick commit merge pull rebase revert switch",
    SHARED: "filter-branch filter-repo prune replace update-ref",
}
# The subcommands that only read, with "-" for none at all, and the kind of the others.
SUBCOMMANDS = {
    "bisect": ("log view visualize", MOVES),
    "notes": ("- list show", SHARED),
    "remote": ("- get-url show", SHARED),
    "sparse-checkout": ("list", MOVES),
    "stash": ("create list show", SHARED),
    "submodule": ("- status summary", STAGES),
    "worktree": ("list", HARMLESS),
}
LISTING = ("--list", "--contains", "--no-contains", "--merged", "--no-merged", "--points-at", "--verify")
# Options that take the next word as their value.
VALUED = "-b -B -e -f -s --exclude --file --format --reason --sort --source --type"


class GitCall:
    def __init__(self, command: Invocation) -> None:
        arguments, self.folder = command.arguments, command.folder
        if command.program == "gh":  # gh pr checkout
            arguments = ["switch"]
        while arguments and arguments[0].startswith("-"):
            option, is_joined, value = arguments.pop(0).partition("=")
            if option in ("-C", "-c", "--git-dir", "--work-tree", "--namespace") and not is_joined:
                value = arguments.pop(0) if arguments else ""
            if option in ("-C", "--git-dir"):
                self.folder = resolve(value.removesuffix("/.git") if value != ".git" else ".", self.folder)
        self.folder = self.folder and os.path.realpath(self.folder)
        self.verb, *self.arguments = arguments or ["version"]
        valued = VALUED if self.verb in ("config", "restore") else VALUED.replace("-f -s ", "")
        self.operands = operands(self.arguments, valued) + [UNKNOWN] * bool(command.fed_by)

    def has(self, letters: str, *names: str) -> bool:
        return has_option(self.arguments, letters, *names)

    def kind(self) -> str:
        verb, first = self.verb, "".join(self.operands[:1])
        if self.has("", "--help", "--dry-run") or (verb in ("add", "clean", "mv", "rm") and self.has("n")):
            return READS
        if verb in KINDS[READS].split():
            return HARMLESS if self.has("O", "--output") else READS
        if verb == "apply" and self.has("", "--check", "--stat", "--numstat") and not self.has("", "--apply"):
            return READS
        if verb in SUBCOMMANDS:
            reading, other = SUBCOMMANDS[verb]
            if verb == "stash" and self.arguments[:1] != [first]:  # as in `git stash -m list`
                return other
            if verb == "submodule" and (first == "deinit" or self.has("f", "--force")):
                return MOVES
            return READS if (first or "-") in reading.split() else other
        if verb == "branch":
            is_changed = self.has("CDMdfmu", "--delete", "--force", "--move", "--set-upstream-to")
            return SHARED if is_changed else READS if not first or self.has("l", *LISTING) else HARMLESS
        if verb == "tag":
            return READS if not first or self.has("lnv", *LISTING) else SHARED
        if verb == "config":
            gets = first in ("get", "list") or self.has("l", "--get", "--get-all", "--get-regexp", "--list")
            unsets = self.has("", "--unset", "--unset-all", "--remove-section")
            if gets or (len(self.operands) < 2 and not unsets):
                return READS
            return HARMLESS if self.has("f", "--file") else SHARED
        if verb == "reflog":
            return SHARED if first in ("delete", "drop", "expire") else READS
        if verb == "symbolic-ref":
            return MOVES if self.operands[1:] else READS
        if verb == "fetch":
            return SHARED if any(":" in word for word in self.operands[1:]) else HARMLESS
        if verb == "gc":
            return SHARED if self.has("", "--prune") else HARMLESS
        if verb == "reset":
            names_a_commit = first not in ("", "HEAD", "@") and not self.pathspecs()
            return MOVES if names_a_commit or self.has("", "--hard", "--keep", "--merge") else STAGES
        if verb == "restore":
            return STAGES if self.has("S", "--staged") and not self.has("W", "--worktree") else RESTORES
        if verb == "checkout":
            return MOVES if self.has("bB", "--orphan", "--detach") or not self.pathspecs() else RESTORES
        if verb == "clean":
            return HARMLESS if self.names_its_files() else MOVES
        if verb == "checkout-index":
            return HARMLESS if self.has("", "--prefix") else MOVES
        if verb == "read-tree":
            return MOVES if self.has("u") else STAGES
        return next((kind for kind, verbs in KINDS.items() if verb in verbs.split()), HARMLESS)

    def pathspecs(self) -> list[str]:
        if self.verb not in ("checkout", "reset"):
            return self.operands
        if "--" in self.arguments:
            return self.operands[len(operands(self.arguments[: self.arguments.index("--")])) :]
        first = "".join(self.operands[:1])
        is_path = first and (os.path.lexists(resolve(first, self.folder) or "") or self.tracked(first))
        return self.operands if is_path else self.operands[1:]

    def names_its_files(self) -> bool:
        """Whether all its paths can be told from its text, and none is the whole repository."""
        paths = [None if spec[:1] in ":*" else resolve(spec, self.folder) for spec in self.pathspecs()]
        return bool(paths) and all(
            path and UNKNOWN not in path and not os.path.exists(f"{path}/.git") for path in paths
        )

    def files(self) -> list[str]:
        """The files that its pathspecs name. Like git, this does not follow symlinks."""
        found = []
        for spec in self.pathspecs():
            if path := resolve(spec, self.folder):
                path = resolve_parent(path) if os.path.isabs(spec) else path
                found += [path] if os.path.isfile(path) else self.tracked(spec) or [path]
        return [os.path.normpath(path) for path in found]

    def tracked(self, spec: str) -> list[str]:
        names = output_of(self.folder, "git", "ls-files", "-z", "--", spec).split("\0")
        return [os.path.join(self.folder or "", name) for name in names if name]


def git_call(command: Invocation) -> GitCall | None:
    is_checkout = command.program == "gh" and command.arguments[:2] == ["pr", "checkout"]
    return GitCall(command) if command.program == "git" or is_checkout else None
