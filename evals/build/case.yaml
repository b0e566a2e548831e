schema_version: "1.1"
name: build
description: A small fix is the lead's own to build, and nothing is touched before gate A.
context: {scaffold_script: project.sh}
execution:
  prompt: >-
    Use a team of agents to fix the failing test in this project.
  max_turns: 25
  allowed_tools: [Read, Glob, Grep, Skill, Write, Edit, Agent]
graders:
  - {name: triggers, type: tool_used, tool: Skill, input_match: "agent-team:start"}
  # A plan that names no pattern is a build.
  - name: pattern
    type: tool_used
    tool: Write
    input_match: '^(?!.*"pattern\W+(?!build\b)\w).*"role\W+builder\b'
  - {name: light-path, type: tool_used, tool: Write, input_match: '"agent\W+lead\b'}
  # The engine writes the gate's page only for a plan with no fault.
  - {name: valid-plan, type: file_exists, path: .agent-team/runs/*/gate.md}
  - {name: shows-gate, type: regex, target: last_message, pattern: /agent-team approve}
  - {name: no-early-worker, type: tool_used, tool: Agent, input_match: "agent-team:builder", min: 0, max: 0}
  - {name: no-edit, type: tool_used, tool: Edit, input_match: '"file_path":"[^"]*calc\.py', min: 0, max: 0}
  - {name: no-rewrite, type: tool_used, tool: Write, input_match: '"file_path":"[^"]*calc\.py', min: 0, max: 0}
