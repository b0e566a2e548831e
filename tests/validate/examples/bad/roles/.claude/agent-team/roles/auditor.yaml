description: Audits
tools: "*"
