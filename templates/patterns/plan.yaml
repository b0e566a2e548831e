description: a large change whose approach is open; delivers a plan
leads_to: build
stages:
  - {gate: plan}
  - id: draft
    from: plan
    takes: readers
    min: 2
    prompt: >-
      Draft a plan for the goal from your angle, grounded in the code: steps, the files that each touches,
      how each is tested, and the risks.
  - id: cross
    each: draft
    sees: [draft]
    prompt: >-
      Review the rival plans against the code. Say where each would fail, and what it does better than yours.
  - id: merge
    role: synthesizer
    sees: [draft, cross]
    delivers_plan: true
    prompt: |-
      Write one plan from the best of the drafts, saying what came from which and what is still disputed.
      End the document with that plan as a fenced `json` block that a team can run. Use the pattern `build`
      for one builder, or `slices` with a `contract` for several whose `owns` do not overlap:

      ```json
      {"pattern": "build", "goal": "Uploads are retried", "approach": "Wrap send() in a backoff loop.",
       "criteria": [{"id": "retry", "text": "A 503 is retried", "check": "pytest tests/test_upload.py"}],
       "tasks": [{"id": "retry", "role": "builder", "objective": "Retry send() on 5xx.", "owns": ["upload.py", "tests"]}]}
      ```
  - {gate: ship}
