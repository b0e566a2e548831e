pattern: biuld
review: double
max_rounds: 0
protectd: [LICENSE]
reviews:
  quick: [critic]
  secure: [auditor, reviewer]
