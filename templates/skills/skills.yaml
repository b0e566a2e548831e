# Each skill: its template, then its frontmatter.
agent-team:
  template: lead.md.j2
  verbs: true
  frontmatter:
    description: Run a task with a small team of agents, with your approval of the plan and of the result.
    argument-hint: "<task> | approve | revise: <what> | follow up | remember: <rule> | status | diff | undo | abort | help"
    # Typing this skill is how the user approves, so the model must not be able to invoke or schedule it.
    disable-model-invocation: true
start:
  template: lead.md.j2
  verbs: false
  frontmatter:
    description: >-
      Use when the user asks for a team of agents, several agents, a debate between agents or an
      independently reviewed build. Not for ordinary tasks where they ask for none.
    user-invocable: false
customize:
  template: customize.md.j2
  frontmatter:
    description: Change the team's roles, models, tools, patterns or standing checks, from one sentence.
    argument-hint: "<what to change, such as: make the reviewer strict about SQL injection>"
    # The team's rules are the user's to change, so the model does not start this by itself.
    disable-model-invocation: true
