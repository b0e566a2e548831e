description: judge uncommitted work, a path or a branch, changing nothing
diff: true
leads_to: build
stages:
  - {gate: plan}
  - {id: find, from: plan, takes: readers}
  - id: weigh
    role: evaluator
    sees: [find]
    prompt: Confirm or drop each of the critics' findings.
  - id: merge
    role: synthesizer
    optional: true
    sees: [find, weigh]
    prompt: >-
      Write the review: the findings that the evaluator confirmed, the worst first, each with its place and
      the critic who raised it. List the dropped ones briefly, with the reason.
  - {gate: ship}
