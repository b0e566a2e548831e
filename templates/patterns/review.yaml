description: judge uncommitted work, a path or a branch, changing nothing
diff: true
leads_to: build
stages:
  - {gate: plan}
  - {id: find, from: plan, takes: readers}
  - id: weigh
    role: evaluator
    optional: true
    sees: [find]
    prompt: Confirm or withdraw each blocking finding that no command shows.
  - id: merge
    role: synthesizer
    optional: true
    sees: [find, weigh]
    prompt: >-
      Write the review: the findings that stand, the worst first, each with its place and who raised it.
      List the withdrawn ones briefly, with the reason.
  - {gate: ship}
