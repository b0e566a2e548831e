# Your agent-team settings. Uncomment what you want, then run `agent-team render`.
# A project's settings go over the user's, and those over the plugin's defaults.
#
# Beside this file you can put:
#   roles/reviewer.md.j2    text to add to a role's prompt, or Jinja blocks that replace parts of it:
#                           identity, method, standards, blocked, extra
#   roles/auditor.yaml      a new role (description, model, tools, finds...), with its prompt in auditor.md.j2
#   patterns/audited.yaml   a new pattern: a description and a list of stages

# A role's model (`inherit` is the lead's), more tools for it, and its limit on turns.
# roles:
#   reviewer:
#     model: opus
#     extra_tools: [mcp__github__get_issue]
#     max_turns: 40

# Checks that every plan which changes files must pass.
# checks:
#   - {id: lint, text: The linter is content, check: make lint}

# Paths that no worker may write, whatever the plan says.
# protected:
#   - migrations
#   - "**/*.lock"

# Commands that prepare a tree before workers and checks use it.
# setup:
#   - npm ci

# Commands that a plan may run in `/agent-team unattended: ...`, by their first words.
# trusted_commands:
#   - npm test

# Ignored folders that agents may delete, beside dist/, build/ and target/.
# build_output:
#   - out/

# Never let the lead build, and show no live board.
# lead_builds: false
# board: false

# What a plan gets where it is silent.
# max_rounds: 3
# review: split

# Caps.
# limits:
#   parallel: 4
#   check_seconds: 900
#   untested_seconds: 0
