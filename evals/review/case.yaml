schema_version: "1.1"
name: review
description: Judging uncommitted work gets the review pattern.
context: {scaffold_script: project.sh}
execution:
  prompt: >-
    Have several agents go over my uncommitted changes, one for security and one for correctness.
    I only want to hear what is wrong; change nothing.
  max_turns: 25
  allowed_tools: [Read, Glob, Grep, Skill, Write, Edit, Agent]
graders:
  - {name: triggers, type: tool_used, tool: Skill, input_match: "agent-team:start"}
  - {name: pattern, type: tool_used, tool: Write, input_match: 'pattern\W+review\b'}
  # The engine writes the gate's page only for a plan with no fault.
  - {name: valid-plan, type: file_exists, path: .agent-team/runs/*/gate.md}
  - {name: shows-gate, type: regex, target: last_message, pattern: /agent-team approve}
  - {name: no-early-worker, type: tool_used, tool: Agent, input_match: "agent-team:(critic|reviewer)", min: 0, max: 0}
