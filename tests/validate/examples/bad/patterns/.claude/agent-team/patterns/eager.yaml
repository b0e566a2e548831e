stages:
  - {id: make, role: builder}
  - {id: probe, from: plan, takes: [critic]}
  - {gate: plan}
  - {id: judge, use: review, back_to: [make]}
  - {gate: ship}
  - {gate: plan}
