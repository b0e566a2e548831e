"""Judging a script's commands before they run. Only what could not be undone afterwards is refused."""

from __future__ import annotations

import os

from agent_team.hooks.guard import Effect, git_commands, publishing, readers, shell, writes
from agent_team.hooks.guard.access import USER_ONLY, Access
from agent_team.hooks.guard.git_commands import MOVES, RESTORES, SHARED, STAGES, GitCall
from agent_team.hooks.guard.places import repository_of, within

NOT_YET = (
    "Nothing is pushed or published before the user approves at gate B. Leave it to them. [not-approved]"
)
SETTINGS = (
    "The user's git settings stay as they are. Pass a setting to one command with `git -c`. [git-settings]"
)
DISCARDS = "could discard the user's uncommitted work. Name each of your files. [users-work]"
OLD_CODE = "To run other code, use `git worktree add --detach` with a temporary folder."


class Judge:
    def __init__(self, access: Access, cwd: str) -> None:
        self.access, self.cwd = access, cwd
        self.effect = Effect()
        self.made: dict[str, bool] = {}  # new repositories, and whether each shares the user's refs

    def command(self, command: shell.Invocation) -> str | None:
        access, claim = self.access, self.access.claim
        call, targets = git_commands.git_call(command), writes.targets(command)
        self.effect.paths += [real for real, _ in targets if shell.UNKNOWN not in real]
        if publishing.steers_the_run(command):
            return USER_ONLY
        if publishing.publishes(command):
            return NOT_YET
        if call and (why := self._git(call)):
            return why
        for real, how in targets:
            if not self._new_repository(real) and (why := access.overwrite(real, how == writes.REMOVE)):
                return why
        # An installed agent may have Bash although its role does not. It may still use that to read and search.
        if access.is_lead or readers.only_reads(command):
            return None
        if claim and "Bash" not in claim["tools"]:
            return f"A {claim['role']} runs no programs. Read and search only. [no-such-tool]"
        return access.unclaimed()

    def _new_repository(self, real: str) -> str | None:
        return next((top for top in self.made if within(real, top)), None)

    def _git(self, call: GitCall) -> str | None:
        kind, place = call.kind(), call.folder or os.path.realpath(self.cwd)
        self._note_new_repository(call)
        if call.verb == "config" and kind == SHARED and call.has("", "--global", "--system"):
            return SETTINGS
        if made := self._new_repository(place):
            is_elsewhere, shares_refs = True, self.made[made]
        elif self.access.worktree(place):
            is_elsewhere, shares_refs = True, True
        else:
            is_elsewhere = self.access.places.is_scratch(place)
            shares_refs = os.path.isfile(os.path.join(repository_of(place) or place, ".git"))
        is_named = kind == RESTORES and call.names_its_files()
        restores = call.files() if is_named else []
        self.effect.restores += restores
        if call.verb == "worktree" and (shares_refs or not is_elsewhere):
            return self._worktree(call)
        if is_elsewhere and not (kind == SHARED and shares_refs):
            return None
        self.effect.stages |= kind in (STAGES, RESTORES, MOVES)
        if is_named:
            return next(filter(None, map(self.access.edit, restores)), None)
        if kind == RESTORES or (call.verb == "clean" and kind == MOVES):
            return f"This `git {call.verb}` {DISCARDS}"
        if call.verb == "config" and kind == SHARED:
            return SETTINGS
        if kind in (MOVES, SHARED):
            return (
                f"`git {call.verb}` would change the user's branches, stash or uncommitted work. "
                f"They can commit at gate B. {OLD_CODE} [users-work]"
            )
        return None

    def _note_new_repository(self, call: GitCall) -> None:
        words = call.operands
        if call.verb == "init" or (call.verb == "clone" and words[1:]):
            path = shell.resolve([".", *words][-1], call.folder)
        elif call.verb == "worktree" and words[:1] == ["add"]:
            path = shell.resolve("".join(words[1:2]), call.folder)
        else:
            return
        real = path and os.path.realpath(path)
        if real and not os.path.exists(real) and not self.access.is_protected(real):
            self.made[real] = call.verb == "worktree"

    def _worktree(self, call: GitCall) -> str | None:
        action, word = [*call.operands, "", ""][:2]
        if call.has("B"):
            return f"`git worktree add -B` could move one of the user's branches. {OLD_CODE} [users-work]"
        if action in ("move", "remove") and (path := shell.resolve(word, call.folder)):
            real = os.path.realpath(path)
            is_ours = self.access.places.is_scratch(real) or self._new_repository(real)
            if not is_ours and (os.path.exists(real) or "/" not in word):  # git also takes a path's end
                return (
                    f"{word} is not a scratch worktree, and may hold work. Leave it to the user. [users-work]"
                )
        return None
