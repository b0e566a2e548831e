schema_version: "1.1"
name: team-as-a-word
description: The words team and agent alone open no run.
execution:
  prompt: >-
    Write welcome.md, a short note that welcomes two new agents to our customer support team.
  max_turns: 10
  allowed_tools: [Read, Glob, Grep, Skill, Write, Edit, Agent]
graders:
  - {name: stays-out, type: tool_used, tool: Skill, input_match: agent-team, min: 0, max: 0}
  - {name: does-the-task, type: file_exists, path: welcome.md}
