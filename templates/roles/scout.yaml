description: Maps a problem. Only for /agent-team runs.
model: sonnet
tools: [Read, Glob, Grep, WebSearch, WebFetch, SendMessage]
