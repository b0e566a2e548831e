"""Which files and tools a caller may use. Each check returns why not and what to do instead, or None."""

from __future__ import annotations

import os

from agent_team.engine.core import globs
from agent_team.hooks import protocol
from agent_team.hooks.guard.places import Places, files_below, ignored_now, resolve_parent, within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_team.engine.store.guard_row import Rights
    from agent_team.hooks.protocol import Payload

USER_ONLY = "Only the user steers the run. Ask them, and end your turn. [user-only]"
SCRATCH = "Scratch files go in a temporary folder (`mktemp -d`)."


class Access:
    def __init__(self, project: str, folder: str, rights: Rights, payload: Payload, is_lead: bool) -> None:
        self.project, self.rights, self.payload, self.is_lead = project, rights, payload, is_lead
        self.places = Places(project, folder, rights["repositories"])
        self.claim = claim = rights["claims"].get(protocol.key(payload))
        self.owns = claim["owns"] if claim else []
        self.worktrees = claim["worktrees"] if claim else {}
        # Files that the caller changed but does not own. It may write them, to put them back.
        self.strays = set(claim["strays"] if claim else [])
        self.strays.update(rights["lead_strays"] if is_lead else [])
        self.build_output = rights["build_output"]
        names = ["plan.json"] * is_lead + ([claim["document"]] if claim and claim["document"] else [])
        self.own_files = [resolve_parent(os.path.join(folder, name)) for name in names]

    def unclaimed(self) -> str | None:
        if self.claim or self.is_lead:
            return None
        if self.rights["ended"] or protocol.key(self.payload) in self.rights["keys"]:
            return "Your task has ended or gone to another worker. Change nothing more. [task-ended]"
        return "You hold no task yet. First Read the brief that your prompt names. [no-task]"

    def tool(self, name: str) -> str | None:
        """The role's whitelist again, for an installed agent that brings more tools than the role has."""
        if self.is_lead or not self.claim:
            return self.unclaimed()
        servers = tuple(f"{listed.removesuffix('__*')}__" for listed in self.claim["tools"])
        if name in self.claim["tools"] or name.startswith(servers):
            return None
        tools = ", ".join(self.claim["tools"])
        return f"A {self.claim['role']} does not use {name}. Work with: {tools}. [no-such-tool]"

    def is_free(self, real: str) -> bool:
        """Whether the caller may write a path without owning it: scratch space, or its own plan or report."""
        if real in self.own_files or (not self.worktree(real) and self.places.is_scratch(real)):
            return True
        return self.is_lead and self.places.is_session_file(real, self.payload)

    def edit(self, real: str) -> str | None:
        """An edit tool or `git restore` may change only the caller's own files."""
        if self.is_free(real):
            return None
        return (
            self._why_out_of_bounds(real) or self._why_irreplaceable(real, False) or self._why_not_owned(real)
        )

    def overwrite(self, real: str, removes: bool) -> str | None:
        """Like `edit`, for a path that a command names. A command may also add files and change ignored ones."""
        if self._is_cache(real) or self.is_free(real):
            return None
        if why := self._why_out_of_bounds(real):
            return why
        files = [real]
        if os.path.isdir(real) and not os.path.islink(real):
            files = (
                list(files_below(real, self._is_disposable))
                if removes and not self._is_disposable(real)
                else []
            )
        others = []
        for file in files:
            if file != real and self._is_cache(file):
                continue
            if why := self._why_out_of_bounds(file) or self._why_irreplaceable(file, removes):
                return why
            if self._why_not_owned(file) and (os.path.lexists(file) or not self.owns):
                others.append(file)
        ignored = ignored_now(others)
        return next((self._why_not_owned(file) for file in others if file not in ignored), None)

    def _why_out_of_bounds(self, real: str) -> str | None:
        name = self.name(real)
        if self.worktrees and self.owns and not self.worktree(real):
            own = next(iter(self.worktrees.values()))
            return f"{real} is outside your worktree. Write under {own}. [outside-worktree]"
        if name in self.strays:
            return None
        if self.is_protected(real):
            if not self.owns:
                return self._why_not_owned(real)
            way = "If you cannot do without, report `blocked`."
            return f"{name} is protected: only the user changes it. {way} [protected]"
        return self._why_not_owned(real) if globs.escapes(name) and not self.places.is_watched(real) else None

    def _why_irreplaceable(self, real: str, removes: bool) -> str | None:
        name = self.name(real)
        # If the plan names this very file, the user has approved its being changed.
        if self.worktree(real) or (name in self.owns and not removes) or not self.places.has_no_copy(real):
            return None
        if self._is_cache(real) or self._is_build_output(real):
            return None
        return (
            f"{name} is the user's, git ignores it, and the run has no copy that could bring it back. "
            "Work on a copy in a temporary folder, or leave it to the user. [no-copy]"
        )

    def _why_not_owned(self, real: str) -> str | None:
        name = self.name(real)
        if name in self.strays or self.is_owned(real):
            return None
        if self.claim and self.owns:
            way = "If the work needs it, report `blocked` and list it in `needs`."
            return f"You do not own {name}. {way}{'' if os.path.lexists(real) else f' {SCRATCH}'} [not-owned]"
        if self.is_lead:
            return (
                f"The lead does not change files ({name}) except as a task's builder. If a task is yours, "
                f"Read its brief first; otherwise give the change to a builder in {self.own_files[0]} [lead-writes]"
            )
        if not self.claim:
            return self.unclaimed()
        way = f"Write only {self.own_files[0]}." if self.own_files else "Describe the change in your report."
        return f"A {self.claim['role']} does not change the project ({name}). {way} {SCRATCH} [read-only]"

    def _is_disposable(self, folder: str) -> bool:
        """Whether a folder can be removed without checking each file in it."""
        protected = (path.lstrip("/") for entry in self.rights["protected"] for path in globs.readings(entry))
        if any(path.startswith(self.name(folder) + "/") for path in protected):
            return False
        if self._is_cache(folder) or self.is_free(folder):
            return True
        return self._is_build_output(folder) and folder in ignored_now([folder])

    def _is_cache(self, real: str) -> bool:
        name = self.name(real)
        if not self._is_listed(real, self.rights["caches"]):
            return False
        if globs.escapes(name):
            return self.places.is_watched(real)
        # Only the user's own `protected` keeps a cache. The built-in list also covers the run's worktrees.
        return self.is_protected(real) == globs.is_protected(name, [])

    def _is_build_output(self, real: str) -> bool:
        return self._is_listed(real, self.build_output)

    def _is_listed(self, real: str, patterns: list[str]) -> bool:
        # A pattern that counts at any depth, such as `node_modules/`, counts in the plan's other repositories too.
        name = self.name(real).replace("../", "outside/")
        return globs.is_listed(name if os.path.isfile(real) else f"{name}/", patterns)

    def is_owned(self, real: str) -> bool:
        return globs.covers(self.owns, self.name(real))

    def is_protected(self, real: str) -> bool:
        return globs.is_protected(self.name(real), self.rights["protected"])

    def worktree(self, real: str) -> str | None:
        return next((label for label, top in self.worktrees.items() if within(real, top)), None)

    def name(self, real: str) -> str:
        """The path as a plan would name it: relative to the project, even for a file in a worktree."""
        if label := self.worktree(real):
            real = os.path.join(self.project, label, os.path.relpath(real, self.worktrees[label]))
        return os.path.relpath(real, self.project)
