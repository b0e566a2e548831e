description: Finds flaws. Only for /agent-team runs.
model: sonnet
tools: [Read, Glob, Grep, Bash, SendMessage]
finds: true
