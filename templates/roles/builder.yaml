description: Makes the change. Only for /agent-team runs.
model: sonnet
tools: [Read, Glob, Grep, Edit, Write, Bash, SendMessage]
writes: true
