stages:
  - {gate: plan, prompt: Ask}
  - {id: make, from: plan, role: builder}
  - {id: audit, role: reveiwer, sees: [mkae]}
  - {id: audit, each: merge, min: 2}
  - {role: scout, back_to: [make]}
  - {id: argue, each: make, challenges: true}
  - {gate: ship}
