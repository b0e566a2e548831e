description: a question that splits into parts to read up on
stages:
  - {gate: plan}
  - {id: read, from: plan, takes: readers}
  - id: merge
    role: synthesizer
    merges: true
    sees: [read]
    prompt: Answer the goal in one document, from the scouts' reports.
  - id: verify
    role: reviewer
    sees: [read, merge]
    prompt: >-
      Check the document lightly. Pick the few claims that its answer rests on, and see whether their
      sources say so. Report each claim that is wrong or has no source as a finding. Do not redo the research.
  - {gate: ship}
