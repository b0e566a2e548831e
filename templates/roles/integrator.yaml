description: Joins slices. Only for /agent-team runs.
model: sonnet
tools: [Read, Glob, Grep, Edit, Write, Bash, Skill, SendMessage]
writes: true
joins: true
