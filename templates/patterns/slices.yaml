description: a change that splits into parts built side by side, or a migration of many files
stages:
  - {id: scout, from: plan, optional: true}
  - {gate: plan}
  - {id: make, from: plan}
  - id: join
    role: integrator
    optional: true
    sees: [make]
    prompt: Join the slices into one working whole that keeps the contract and passes the checks.
  - {id: judge, use: review, back_to: [make, join]}
  - {gate: ship}
