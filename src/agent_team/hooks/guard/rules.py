"""Who may write what. This runs before every edit and command of a run, so it reads one row and no more."""

from __future__ import annotations

import os

from agent_team.engine.core import globs
from agent_team.engine.store import paths
from agent_team.engine.store.ledger import Ledger
from agent_team.hooks import protocol

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_team.engine.store.guard_row import Rights
    from agent_team.hooks.guard.shell import Command
    from agent_team.hooks.protocol import Payload, Reply

MAX_COMMAND = 200_000
USERS_ACT = "Only the user steers the run. Ask them, and end your turn."


class Effect:
    """What is known beforehand about a call that may change files."""

    def __init__(self, is_edit: bool = False, background: bool = False) -> None:
        self.is_edit = is_edit
        self.background = background  # it may go on after the call has returned
        self.paths: list[str] = []  # real paths that it plainly writes
        self.stages = False  # it may change the project's index
        self.restores: list[str] = []  # paths given to `git restore` or `git checkout --`


def decide(project: str, payload: Payload) -> Reply:
    return assess(project, payload)[0]


def assess(project: str, payload: Payload) -> tuple[Reply, Effect | None]:
    """The reply, and the call's effect if it is let through and may change files."""
    folder = paths.open_run(project)
    if not folder:
        return None, None
    ledger = Ledger(folder)
    rights: Rights = ledger.rights()
    kind = protocol.kind(payload, rights["lead"], rights["keys"], rights["ended"])
    if kind == protocol.OUTSIDER or (rights["ended"] and kind == protocol.LEAD):
        return None, None
    guard = Guard(project, folder, rights, payload, kind == protocol.LEAD)
    reply = None if rights["paused"] else _reply(guard, ledger, kind, payload)
    return reply, None if reply else _effect(guard, payload["tool_name"], payload["tool_input"])


def _effect(guard: Guard, tool: str, given: Payload) -> Effect | None:
    if tool.startswith("mcp__"):
        return Effect() if guard.claim and guard.claim["owns"] else None
    if path := given.get("file_path") or given.get("notebook_path"):
        effect = Effect(is_edit=True)
        effect.paths = [os.path.realpath(os.path.join(guard.cwd, os.path.expanduser(path)))]
        return effect
    if tool not in ("Bash", "Monitor"):
        return None
    from agent_team.hooks.guard import effects, readers, shell

    script = str(given.get("command", ""))
    commands = list(shell.commands(script, guard.cwd))
    if all(map(readers.only_reads, commands)):
        return None
    detached = script.rstrip().endswith("&") or "nohup " in script
    effect = Effect(background=tool == "Monitor" or bool(given.get("run_in_background")) or detached)
    for command in commands:
        effect.paths += map(os.path.realpath, effects.written(command))
        verb, arguments, folder = effects.git_call(command)
        effect.stages |= effects.alters_git(verb, arguments)
        if verb in ("restore", "checkout"):
            named = (shell.resolve(word, folder) for word in arguments if word[:1] != "-")
            effect.restores += map(os.path.realpath, filter(None, named))
    return effect


def _reply(guard: Guard, ledger: Ledger, kind: str, payload: Payload) -> Reply:
    tool, given = payload["tool_name"], payload["tool_input"]
    if tool in ("Bash", "Monitor"):
        what = str(given.get("command", ""))
        why = guard.command(what)
    elif tool in ("CronCreate", "ScheduleWakeup"):
        what = str(given.get("prompt", ""))
        why = USERS_ACT if what.lstrip().startswith("/agent-team") else None
    elif tool.startswith(("mcp__", "Web")):
        what, why = "", guard.tool(tool)
    else:
        what = os.path.join(
            guard.cwd, os.path.expanduser(given.get("file_path") or given.get("notebook_path", ""))
        )
        if os.path.realpath(what) == guard.own_file:
            return protocol.allow()
        why = guard.write(os.path.realpath(what))
        if (
            why
            and guard.claim
            and "Bash" in guard.claim["tools"]
            and guard.is_scratch(os.path.realpath(what))
        ):
            why = "The edit tools are for the work itself. Write a scratch file through the shell."
    if not why:
        return None
    ledger.note_refusal(guard.claim["task"] if guard.claim else kind, f"{tool} {what[:300]}", why)
    return protocol.deny(f"Refused by agent-team. {why}")


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


class Guard:
    """Each method returns why something is refused and what to do instead, or None."""

    def __init__(self, project: str, folder: str, rights: Rights, payload: Payload, is_lead: bool) -> None:
        self.project, self.rights, self.is_lead = project, rights, is_lead
        self.cwd: str = payload.get("cwd") or project
        self.claim = rights["claims"].get(protocol.key(payload))
        self.has_ended = not self.claim and (rights["ended"] or protocol.key(payload) in rights["keys"])
        self.worktrees = self.claim["worktrees"] if self.claim else {}
        own = os.path.join(folder, "plan.json") if is_lead else self.claim["document"] if self.claim else ""
        self.own_file = own and os.path.join(os.path.realpath(folder), os.path.basename(own))

    def write(self, real: str) -> str | None:
        name = self._name(real)
        if self.is_lead:
            return (
                f"The lead does not change files ({name}), since nobody would check that work. "
                f"Give it to a builder in the plan: {self.own_file}"
            )
        if not self.claim:
            return self._unclaimed()
        if not self.claim["owns"]:
            instead = (
                f"Write only {self.own_file}." if self.own_file else "Describe the change in your report."
            )
            return f"A {self.claim['role']} does not change the project ({name}). {instead}"
        if self.worktrees and not self._worktree(real):
            return f"{real} is outside your worktree. Write under {next(iter(self.worktrees.values()))}."
        if globs.is_protected(name, self.rights["protected"]):
            return (
                f"{name} is protected: only the user changes it. If you cannot do without, report `blocked`."
            )
        if not globs.covers(self.claim["owns"], name):
            return f"You do not own {name}. If the work needs it, report `blocked` and list it in `needs`."
        return None

    def tool(self, name: str) -> str | None:
        """The role's whitelist again, for an installed agent that brings more tools than the role has."""
        if not self.claim:
            return None if self.is_lead else self._unclaimed()
        servers = tuple(f"{listed.removesuffix('__*')}__" for listed in self.claim["tools"])
        if name in self.claim["tools"] or name.startswith(servers):
            return None
        return f"A {self.claim['role']} does not use {name}. Work with: {', '.join(self.claim['tools'])}."

    def _unclaimed(self) -> str:
        if self.has_ended:
            return "Your task has ended or gone to another worker. Stop here, and change nothing more."
        return "You hold no task yet. Open the brief that your prompt names with the Read tool first."

    def _worktree(self, real: str) -> str | None:
        return next((label for label, top in self.worktrees.items() if within(real, top)), None)

    def _name(self, real: str) -> str:
        """The path from the project, which is what plans speak of."""
        if label := self._worktree(real):
            real = os.path.join(self.project, label, os.path.relpath(real, self.worktrees[label]))
        return os.path.relpath(real, self.project)

    def command(self, script: str) -> str | None:
        from agent_team.hooks.guard import shell

        if len(script) > MAX_COMMAND:
            return f"The command is over {MAX_COMMAND:,} characters. Write files with the Write tool."
        return next(filter(None, map(self._simple_command, shell.commands(script, self.cwd))), None)

    def _simple_command(self, command: Command) -> str | None:
        from agent_team.hooks.guard import effects

        if effects.steers_the_run(command):
            return USERS_ACT
        if effects.publishes(command):
            return "Nothing is pushed or published before the user approves the result at gate B. Leave it to them."
        verb, arguments, folder = effects.git_call(command)
        if effects.alters_git(verb, arguments):
            place = os.path.realpath(folder or self.cwd)
            if not (self.is_scratch(place) or (self._worktree(place) and verb in effects.GIT_LOCAL)):
                return (
                    f"`git {verb}` would change the user's branch, index or uncommitted work. Leave git as it is: "
                    "`git diff` and `git show` compare, and the user can commit at gate B."
                )
        paths = effects.written(command)
        if not (self.claim and self.claim["owns"]) and effects.edits_unnamed_files(command):
            paths.append(command.folder or self.cwd)
        for path in paths:
            real = os.path.realpath(path)
            if command.program in ("rm", "unlink", "ln") and os.path.islink(path):  # the link, not its target
                real = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
            if real != self.own_file and not self.is_scratch(real):
                why = self.write(real)
                if not why and command.program in ("rm", "mv") and os.path.isdir(real):
                    why = next(filter(None, map(self.write, self._protected_below(real))), None)
                if why and not self._is_disposable(real):
                    return why
        # An installed agent may have a shell where its role has none. It searches with it, so that stays open.
        if not self.is_lead and command.words and command.program not in effects.READERS:
            if not self.claim:
                return self._unclaimed()
            if "Bash" not in self.claim["tools"]:
                return f"A {self.claim['role']} runs no programs. Read and search only."
        return None

    def _protected_below(self, folder: str) -> list[str]:
        plain = (pattern for pattern in (*globs.PROTECTED, *self.rights["protected"]) if "*" not in pattern)
        paths = (os.path.join(self.project, pattern) for pattern in plain)
        return [path for path in paths if within(path, folder) and os.path.lexists(path)]

    def is_scratch(self, real: str) -> bool:
        """A temporary file, as long as the project, its neighbours and the settings are not in there too."""
        if within(real, "/dev") or within(real, "/proc"):
            return True
        tops = [os.path.normpath(os.path.join(self.project, label)) for label in self.rights["repositories"]]
        plugin = os.environ.get("CLAUDE_PLUGIN_ROOT") or self.project
        kept = [self.project, *tops, os.path.realpath(plugin), os.path.realpath(paths.client_folder())]
        if any(within(real, folder) or within(folder, real) for folder in kept):
            return False
        beside = os.path.dirname(self.project)
        for temporary in filter(None, (os.environ.get("TMPDIR"), "/tmp", "/var/tmp")):
            folder = os.path.realpath(temporary)
            if within(real, folder) and (within(folder, beside) or not within(real, beside)):
                return True
        return False

    def _is_disposable(self, real: str) -> bool:
        """Caches and build output: whatever is in a folder that git ignores."""
        name = self._name(real)
        if globs.escapes(name) or globs.is_protected(name, self.rights["protected"]):
            return False
        caches = [f"**/{cache.strip('/')}{below}" for cache in self.rights["caches"] for below in ("", "/**")]
        if globs.covers(caches, name):
            return True
        folder = name if os.path.isdir(real) else os.path.dirname(name)
        if folder in ("", "."):
            return False
        import subprocess

        ask = ["git", "-C", self.project, "check-ignore", "--quiet", "--", folder + "/"]
        return bool(self.rights["repositories"]) and subprocess.run(ask, capture_output=True).returncode == 0
