description: a decision between options that each have a real case
stages:
  - {gate: plan}
  - id: open
    from: plan
    takes: readers
    min: 2
    prompt: >-
      Make the strongest honest case for your position, from evidence that you looked up. State your claims
      so that they can be quoted and tested. Others argue the other positions.
  - id: rebut
    each: open
    sees: [open]
    challenges: true
    prompt: >-
      Read the openings. Answer the strongest claim against your position, not the easiest, with evidence.
      Concede what is true.
  - id: close
    each: open
    sees: [open, rebut]
    prompt: >-
      Give your closing position, which need not be the one that you opened with. Say what changed your
      mind and whose argument it was, or why nothing did.
  - id: merge
    role: synthesizer
    sees: [open, rebut, close]
    prompt: >-
      Write the decision: what to do, the arguments that survived and whose they were, who changed their
      mind, and what is still disputed.
  - id: verify
    role: reviewer
    optional: true
    sees: [merge]
    prompt: Judge the document by the criteria. Do not argue the debate again.
  - {gate: ship}
