description: a job of several parts, each built, reviewed and committed in turn
stages:
  - {gate: plan}
  - {id: steps, from: plan, takes: any, review_each: true}
  - {id: join, role: integrator, optional: true}
  - {gate: ship}
