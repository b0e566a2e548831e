description: steps in order, with the user's approval between them
stages:
  - {gate: plan}
  - {id: steps, from: plan, takes: any, chain: true, approve_each: true}
  - {id: join, role: integrator, optional: true}
  - {gate: ship}
