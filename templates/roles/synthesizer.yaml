description: Merges reports. Only for /agent-team runs.
model: sonnet
tools: [Read, Glob, Grep, Write, SendMessage]
drafts: true
