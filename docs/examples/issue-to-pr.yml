# Label an issue `agent-team`, and get a pull request. Only people with triage rights can set a label.
name: agent-team
on:
  issues:
    types: [labeled]
permissions:
  contents: write
  pull-requests: write
jobs:
  build:
    if: github.event.label.name == 'agent-team'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false # so that no agent can push
      - name: Install
        env:
          PLUGIN: ${{ vars.AGENT_TEAM_GIT_URL }}
        run: |
          npm install --global @anthropic-ai/claude-code
          git clone --depth 1 "$PLUGIN" "$RUNNER_TEMP/plugin"
          claude plugin marketplace add "$RUNNER_TEMP/plugin"
          claude plugin install agent-team@agent-team
          echo "$RUNNER_TEMP/plugin/scripts" >>"$GITHUB_PATH"
          git config user.name "github-actions[bot]"
          git config user.email "github-actions[bot]@users.noreply.github.com"
      - name: Build
        env:
          # Through the environment, and never written into the script, an issue's text stays text.
          TITLE: ${{ github.event.issue.title }}
          BODY: ${{ github.event.issue.body }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          printf '%s\n\n%s\n' "$TITLE" "$BODY" |
            "$RUNNER_TEMP/plugin/docs/examples/task-to-pr.sh" "$RUNNER_TEMP/pull-request.md"
          # This line is your answer to gate B. People review the pull request instead.
          claude -p "/agent-team approve and commit" --continue
      - name: Open the pull request
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: agent-team/issue-${{ github.event.issue.number }}
        run: |
          test "$(git rev-parse HEAD)" != "$GITHUB_SHA"
          gh auth setup-git
          git push --no-verify origin "HEAD:refs/heads/$BRANCH"
          gh pr create --head "$BRANCH" --title "$(git log -1 --format=%s)" --body-file "$RUNNER_TEMP/pull-request.md"
