description: Makes the change. Only for /agent-team runs.
model: sonnet
tools: [Read, Glob, Grep, Edit, Write, Bash, Skill, SendMessage]
writes: true
