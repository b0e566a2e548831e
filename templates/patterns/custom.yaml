description: your own graph of tasks, when no other pattern fits
stages:
  - {gate: plan}
  - {id: work, from: plan, takes: any}
  - {id: join, role: integrator, optional: true}
  - {gate: ship}
