# Each hook: its script's name, the client's event, and when the script starts.
#
#   when: run      only while a run is open; the shell tests for the marker, so no Python starts otherwise
#   when: led      as `run`, and also if the folder of the session's run is gone
#   when: changed  as `run`, and only if the guard has noted a call that may write, in .agent-team/calls
#   when: called   when the user or the model calls one of this plugin's skills
#
# Those that may run checks have the long timeout; the engine keeps checks inside it. `status` names them on screen.
- {name: typed, event: UserPromptExpansion, matcher: "^(agent-team:)?agent-team$", when: called, timeout: 7200}
- {name: skill, event: PreToolUse, matcher: Skill, when: called, timeout: 600}
- {name: guard, event: PreToolUse, matcher: "^(Edit|Write|MultiEdit|NotebookEdit|Bash|PowerShell|Monitor|CronCreate|ScheduleWakeup|WebFetch|WebSearch|mcp__.*)$", when: run, timeout: 600}
- {name: read, event: PreToolUse, matcher: Read, if: "Read(//**/.agent-team/**)", when: run, timeout: 7200, status: preparing the task}
- {name: before-call, event: PreToolUse, matcher: "Agent|Workflow|AskUserQuestion|SendMessage|TaskUpdate|ExitPlanMode|EnterWorktree|ExitWorktree", when: run, timeout: 7200, status: running any checks that are due}
- {name: hand-back, event: PreToolUse, matcher: SubagentHandback, when: run, timeout: 7200, status: running any checks that are due}
- {name: permission, event: PermissionRequest, matcher: "Write|Edit|MultiEdit", when: run, timeout: 60}
- {name: after-call, event: PostToolUse, matcher: "Agent|Workflow|AskUserQuestion|TaskStop|ExitPlanMode|EnterWorktree|ExitWorktree", when: run, timeout: 7200, status: running any checks that are due}
- {name: after-edit, event: PostToolUse, matcher: "Write|Edit|MultiEdit|NotebookEdit", when: run, timeout: 7200, status: running any checks that are due}
- {name: after-change, event: PostToolUse, matcher: "^(Bash|PowerShell|Monitor|mcp__.*)$", when: changed, timeout: 600}
- {name: change-failed, event: PostToolUseFailure, matcher: "^(Bash|PowerShell|Monitor|mcp__.*)$", when: changed, timeout: 600}
- {name: call-failed, event: PostToolUseFailure, matcher: "Agent|Workflow|SendMessage", when: run, timeout: 60}
- {name: prompt, event: UserPromptSubmit, when: led, timeout: 60}
- {name: session-start, event: SessionStart, when: run, timeout: 60}
- {name: stop, event: Stop, when: led, timeout: 7200, status: running any checks that are due}
- {name: watch, event: Stop, when: run, timeout: 86400, background: true}
- {name: stop-failure, event: StopFailure, when: run, timeout: 60}
- {name: subagent-stop, event: SubagentStop, when: run, timeout: 7200, status: running any checks that are due}
- {name: task-completed, event: TaskCompleted, when: run, timeout: 7200, status: running any checks that are due}
- {name: teammate-idle, event: TeammateIdle, when: run, timeout: 60}
