roles:
  reviewer:
    tools:
      - Read
      - Edit
  scout:
    model: sonet
    tools: Read, Task, TeamCreate
  critic:
    tools: Grep, Bash(git diff *)
  integrator:
    writes: false
    tools: [Read]
  evaluator:
    writes: true
  synthesizer:
    tools: [Read]
  builder:
    tools: [Read]
