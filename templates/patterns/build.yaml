description: one change, by one builder, then reviewed
stages:
  - {id: scout, from: plan, optional: true}
  - {gate: plan}
  - {id: make, from: plan}
  - {id: join, role: integrator, optional: true}
  - {id: judge, use: review, back_to: [make, join]}
  - {gate: ship}
