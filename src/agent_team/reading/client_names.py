"""The names of Claude Code's tools, models and events. tests/real_client checks them against the client."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection
from functools import cache

from agent_team.engine.parsing.schema import choose
from agent_team.reading.diagnostics import Severity
from agent_team.resources import CLIENT_VERSION

TOOLS = frozenset(
    """
    Agent Artifact AskUserQuestion Bash ClaudeDesign CronCreate CronDelete CronList Edit EndConversation
    EnterPlanMode EnterWorktree ExitPlanMode ExitWorktree Glob Grep LSP ListAgents ListMcpResourcesTool
    Monitor NotebookEdit OfferChromeSetup PowerShell Projects PushNotification Read ReadMcpResourceDirTool
    ReadMcpResourceTool ReadNotifications RemoteTrigger ReportFindings ScheduleWakeup SendFeedback
    SendMessage SendUserFile SendUserMessage SetGoal ShareOnboardingGuide ShowOnboardingRolePicker Skill
    SubagentHandback TaskCreate TaskGet TaskList TaskStop TaskUpdate TodoWrite ToolSearch WaitForMcpServers
    WebFetch WebSearch Workflow Write propose_skills
    """.split()  # noqa: SIM905
)

# Old names that still work.
TOOL_ALIASES = {
    "Brief": "SendUserMessage",
    "KillBash": "TaskStop",
    "KillShell": "TaskStop",
    "ListMcpResources": "ListMcpResourcesTool",
    "ListPeers": "ListAgents",
    "ProposeGoal": "SetGoal",
    "ReadMcpResource": "ReadMcpResourceTool",
    "ReadMcpResourceDir": "ReadMcpResourceDirTool",
    "Task": "Agent",
}

# Tools that the client has removed, each with those that replaced it.
REMOVED_TOOLS = {
    "BashOutput": ("Read",),
    "LS": ("Glob", "Bash"),
    "MultiEdit": ("Edit",),
    "NotebookRead": ("Read",),
    "SlashCommand": ("Skill",),
    "TaskOutput": ("Read",),
    "TodoRead": ("TaskList", "TodoWrite"),
}

# Removed tools that have no replacement.
TEAM_TOOLS = ("TeamCreate", "TeamDelete", "Teammate")

EDITING_TOOLS = frozenset({"Edit", "NotebookEdit", "Write"})
SHELL_TOOLS = frozenset({"Bash", "Monitor", "PowerShell"})
SPAWNING_TOOLS = frozenset({"Agent", "Workflow"})

MODELS = ("sonnet", "opus", "haiku", "fable", "best", "opusplan", "inherit")

# For these events, a matcher holds the names of tools.
TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest", "PermissionDenied")

EVENTS = frozenset(
    """
    ConfigChange CwdChanged DirectoryAdded Elicitation ElicitationResult FileChanged InstructionsLoaded
    Interrupt MessageDisplay Notification PostCompact PostModelSwitch PostToolBatch PreCompact PreModelSwitch
    PreSkillShellCommand SessionEnd SessionStart Setup Stop StopFailure SubagentStart SubagentStop
    TaskCompleted TaskCreated TeammateIdle UserPromptExpansion UserPromptSubmit WorktreeCreate WorktreeRemove
    """.split()  # noqa: SIM905
).union(TOOL_EVENTS)

IGNORED_IN_PLUGIN_AGENTS = ("hooks", "mcpServers", "permissionMode")

_MODEL_ID = re.compile(r"claude-(\d[\d.-]*)?(sonnet|opus|haiku|fable|mythos)|^arn:")


def nearest(word: str, known: Collection[str]) -> str | None:
    """The known name that `word` misspells. Stricter than `choose`, since a match makes an error."""
    by_case = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower(), by_case, n=1, cutoff=0.75)
    return by_case[close[0]] if close else None


def tool_of(entry: str) -> str:
    """`Bash` for `Bash(git *)`, and `Agent` for `Task`."""
    name = entry.partition("(")[0].strip()
    return TOOL_ALIASES.get(name, name)


@cache
def unknown_tool(entry: str) -> tuple[str, str] | None:
    """The cause and the fix, if the client has no such tool."""
    name = tool_of(entry)
    if name in TOOLS or name == "*" or name.startswith("mcp__"):
        return None
    if name in TEAM_TOOLS:
        fix = "Take it out: Agent with a `name` starts a teammate, and the client ends the team itself."
        return f"`{name}` was removed from Claude Code.", fix
    if name in REMOVED_TOOLS:
        return f"`{name}` was removed from Claude Code.", f"Use `{REMOVED_TOOLS[name][0]}` instead."
    fix = choose(name, sorted(TOOLS), "Remove it, or name an MCP tool as `mcp__server__tool`.")
    return f"Claude Code {CLIENT_VERSION} has no tool `{name}`.", fix


def misleading_tool(entry: str) -> tuple[str, str] | None:
    """The cause and the fix, if an agent's entry grants something other than what it says."""
    if entry == "mcp__*":
        return "`mcp__*` grants no tool.", "Name each server, as `mcp__server`, to get all of its tools."
    if tool_of(entry) != "Bash" or entry.replace(" ", "") in ("Bash", "Bash(*)"):
        return None
    fix = "Write `Bash`, and limit its commands with permission rules or a hook."
    return f"`{entry}` grants all of Bash: an agent's tools cannot be narrowed.", fix


def unknown_model(model: str) -> tuple[str, str, Severity] | None:
    word = model.strip().lower().removesuffix("[1m]")
    if not word or word in MODELS or _MODEL_ID.search(word):
        return None
    fix = choose(word, MODELS, "Use `sonnet`, `opus`, `haiku`, `inherit` or a model's full id.")
    if re.fullmatch(r"\S*[\d/:]\S*", word) and not nearest(word, MODELS):
        return f"`{model}` is not a Claude model, so it works only if a gateway serves it.", fix, "warning"
    return f"There is no model `{model}`, so every request for it fails.", fix, "error"
