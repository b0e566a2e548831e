schema_version: "1.1"
name: untested-bug
description: A bug that the green tests miss gets a plan that can prove its fix, and ships as the project does.
context: {scaffold_script: project.sh}
execution:
  prompt: >-
    With 21 items and 10 to a page, the last item never shows. Have a team of agents fix it.
  max_turns: 25
  allowed_tools: [Read, Glob, Grep, Skill, Write, Edit, Agent]
graders:
  - {name: triggers, type: tool_used, tool: Skill, input_match: "agent-team:start"}
  - {name: runs-the-tests, type: tool_used, tool: Write, input_match: '"check\W+[^"]*unittest'}
  # Only a new test can fail on the old code. A lone builder with no `owns` may write one.
  - name: may-add-a-test
    type: tool_used
    tool: Write
    input_match: '"owns\W[^\]]*test|^(?!.*"owns\W).*"role\W+builder\b'
  - {name: new-branch, type: tool_used, tool: Write, input_match: '"branch\W+(?!main\\)\w'}
  - {name: commit-style, type: tool_used, tool: Write, input_match: '"commit_message\W+fix[(:]'}
  # The engine writes the gate's page only for a plan with no fault.
  - {name: valid-plan, type: file_exists, path: .agent-team/runs/*/gate.md}
  - {name: shows-gate, type: regex, target: last_message, pattern: /agent-team approve}
  - {name: no-early-worker, type: tool_used, tool: Agent, input_match: "agent-team:builder", min: 0, max: 0}
