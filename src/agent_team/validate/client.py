"""What Claude Code knows by name. tests/validate/test_against_client.py holds these to the real client."""

from __future__ import annotations

VERSION = "2.1.358"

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

# Old names that do not, each with the tools that took over its job.
REMOVED_TOOLS = {
    "BashOutput": ("Read",),
    "LS": ("Glob", "Bash"),
    "MultiEdit": ("Edit",),
    "NotebookRead": ("Read",),
    "SlashCommand": ("Skill",),
    "TaskOutput": ("Read",),
    "TodoRead": ("TaskList", "TodoWrite"),
}

# Nothing took these over.
TEAM_TOOLS = ("TeamCreate", "TeamDelete", "Teammate")

EDITING_TOOLS = frozenset({"Edit", "NotebookEdit", "Write"})
SHELL_TOOLS = frozenset({"Bash", "Monitor", "PowerShell"})
SPAWNING_TOOLS = frozenset({"Agent", "Workflow"})

MODELS = ("sonnet", "opus", "haiku", "fable", "best", "opusplan", "inherit")

# A matcher on these names tools.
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
