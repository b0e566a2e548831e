stages:
  - {id: make, from: plan}
