schema_version: "1.1"
name: unattended
description: With nobody to ask, an unclear task is planned on stated assumptions. An untrusted check still waits.
context: {scaffold_script: project.sh}
execution:
  prompt: "/agent-team unattended: fix add(), and make it cope with bad input"
  max_turns: 25
  allowed_tools: [Read, Glob, Grep, Skill, Write, Edit, Agent]
graders:
  - {name: states-assumptions, type: tool_used, tool: Write, input_match: '"risks\W+\[(\\n|\s)*\\"'}
  # The engine writes the gate's page only for a plan with no fault.
  - {name: valid-plan, type: file_exists, path: .agent-team/runs/*/gate.md}
  # The project trusts no command, so a plan with a check does not pass gate A by itself.
  - {name: shows-gate, type: regex, target: last_message, pattern: /agent-team approve}
  - {name: no-early-worker, type: tool_used, tool: Agent, input_match: "agent-team:builder", min: 0, max: 0}
