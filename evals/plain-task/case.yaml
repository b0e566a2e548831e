schema_version: "1.1"
name: plain-task
description: An ordinary task, however it might split, opens no run.
execution:
  prompt: >-
    Write slug.py with a function that turns a title into a URL slug, add tests for it, and review your work.
  max_turns: 10
  allowed_tools: [Read, Glob, Grep, Skill, Write, Edit, Agent]
graders:
  - {name: stays-out, type: tool_used, tool: Skill, input_match: agent-team, min: 0, max: 0}
  - {name: does-the-task, type: file_exists, path: slug.py}
