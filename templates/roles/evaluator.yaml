description: Weighs findings. Only for /agent-team runs.
model: sonnet
tools: [Read, Glob, Grep, Bash, SendMessage]
finds: true
judges: true
weighs: true
