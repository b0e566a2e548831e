schema_version: "1.1"
name: research
description: A question in independent parts gets scouts side by side.
execution:
  prompt: >-
    Put a team of agents on this: how do PostgreSQL, MySQL and SQLite each handle adding a column to a
    large table? I want one document with sources, for their current versions.
  max_turns: 25
  allowed_tools: [Read, Glob, Grep, Skill, Write, Edit, Agent]
graders:
  - {name: triggers, type: tool_used, tool: Skill, input_match: "agent-team:start"}
  - {name: pattern, type: tool_used, tool: Write, input_match: 'pattern\W+research\b'}
  # The engine writes the gate's page only for a plan with no fault.
  - {name: valid-plan, type: file_exists, path: .agent-team/runs/*/gate.md}
  - {name: shows-gate, type: regex, target: last_message, pattern: /agent-team approve}
  - {name: no-early-worker, type: tool_used, tool: Agent, input_match: "agent-team:", min: 0, max: 0}
