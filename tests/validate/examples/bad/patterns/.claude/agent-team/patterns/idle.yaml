stages:
  - {gate: plan}
  - {gate: ship}
