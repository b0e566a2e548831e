description: a fault with several possible causes, to be diagnosed
leads_to: build
stages:
  - {gate: plan}
  - id: probe
    from: plan
    takes: readers
    min: 2
    prompt: >-
      Test your hypothesis. Work out what must be seen if it is true and what would rule it out, then look.
      Ruling it out is as useful as confirming it.
  - id: refute
    each: probe
    sees: [probe]
    prompt: >-
      Try to refute the other hypotheses, each with an observation that it cannot explain. Then say whether
      your own still stands.
  - id: weigh
    role: evaluator
    sees: [probe, refute]
    prompt: >-
      Name the cause that survived, the evidence for it, what ruled out each of the others, and the fix that
      you would make. If none survived, say what to measure next. Your message is the document that the user reads.
  - {gate: ship}
