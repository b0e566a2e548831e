schema_version: "1.1"
name: debate
description: A choice between two real options gets separate debaters.
execution:
  prompt: >-
    We are four developers with one Django shop and 2,000 orders a day. Have agents argue out whether we
    should split it into services or keep the monolith, and tell me which side held up. That is all the context there is.
  max_turns: 25
  allowed_tools: [Read, Glob, Grep, Skill, Write, Edit, Agent]
graders:
  - {name: triggers, type: tool_used, tool: Skill, input_match: "agent-team:start"}
  - {name: pattern, type: tool_used, tool: Write, input_match: 'pattern\W+debate\b'}
  # The engine writes the gate's page only for a plan with no fault.
  - {name: valid-plan, type: file_exists, path: .agent-team/runs/*/gate.md}
  - {name: shows-gate, type: regex, target: last_message, pattern: /agent-team approve}
  - {name: no-early-worker, type: tool_used, tool: Agent, input_match: "agent-team:", min: 0, max: 0}
