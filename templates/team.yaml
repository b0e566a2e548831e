# The defaults of every run. To change one, set it in .claude/agent-team/team.yaml.
version: 1

# What a plan gets where it is silent.
pattern: build
review: single
tier: subagents
max_rounds: 3

# Whether a plan may make the lead a task's builder.
lead_builds: true

# Whether a run's progress is shown live, in clients that can.
board: true

# The roles, in order, that a `use: review` stage stands for.
reviews:
  single: [reviewer]
  split: [critic, evaluator]

limits:
  send_backs: 2           # times a worker is sent back for a bad report or a red check
  nudges: 3               # times the lead is reminded of one step
  spawns_per_task: 6      # a run may start this many agents for each of its tasks
  parallel: 16            # workers at once; the client refuses more than 20
  check_seconds: 600      # a check's timeout, unless its criterion sets one
  silent_seconds: 1200    # a worker with no activity for this long is prompted, then replaced
  cost_warning_agents: 4  # gate A warns about cost from this many agents up
  untested_seconds: 120   # time spent looking for changes that no check notices; 0 turns that off
  inline_diff_bytes: 12000 # a diff up to this size stands in a reviewer's brief
  max_untracked_bytes: 50000000 # a larger untracked file is left out of snapshots
  max_ignored_bytes: 200000000  # of ignored data, such as .env or a database, this much is set aside at gate A

# Criteria with a `check`, added to every plan that changes files.
checks: []

# Commands that prepare a tree, run before the plan's own `setup`.
setup: []

# A command that every check and set-up is handed to, such as a sandbox or a container.
# It gets three more arguments: sh, -c and the command.
check_wrapper: ""

# Whether old and altered code is confined to its copy. With `false`, it can reach whatever your tests can,
# such as your database.
confine_trials: true

# An unattended run passes gate A only if each of its plan's commands starts with one of these.
trusted_commands: []

# Paths that no worker may write, whatever the plan says.
protected: []

# Untracked files that tools leave behind, in .gitignore syntax. They are nobody's work.
caches:
  - __pycache__/
  - "*.py[co]"
  - .pytest_cache/
  - .mypy_cache/
  - .ruff_cache/
  - .hypothesis/
  - .tox/
  - .venv/
  - "*.egg-info/"
  - .coverage
  - coverage.xml
  - node_modules/
  - .eslintcache
  - .DS_Store

# Ignored files that a build makes again. They are not set aside, and agents may delete them.
build_output:
  - dist/
  - build/
  - target/
  - coverage/
  - htmlcov/
  - .gradle/
  - .next/
  - .nuxt/
  - .svelte-kit/
  - .turbo/
  - "*.o"
  - "*.tsbuildinfo"

# What counts as a test. New tests are run on the old code, and changes to existing ones are shown at gate B.
tests:
  - "**/test/**"
  - "**/tests/**"
  - "**/__tests__/**"
  - "**/spec/**"
  - "**/test_*"
  - "**/*_test.*"
  - "**/*.test.*"
  - "**/*.spec.*"
  - "**/conftest.py"
  - "**/tests.*"
  - "**/test.*"
  - "**/*_spec.*"
  - "**/*Test.*"
  - "**/*Tests.*"
  - "**/*.Tests/**"
  - "**/testdata/**"
  - "**/fixtures/**"
  - "**/__fixtures__/**"
  - "**/__snapshots__/**"
  - "**/__mocks__/**"
  - "**/e2e/**"

# Overrides of a role's own spec, such as `reviewer: {model: opus}`.
roles: {}
