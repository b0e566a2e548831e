"""Commands that only the user may give: those that publish, and those that steer the run."""

from __future__ import annotations

import re

from agent_team.hooks.guard.git_commands import GitCall
from agent_team.hooks.guard.shell import Invocation, has_option, operands, subcommands

OPTIONS = r"(-\S+ ([^-\s]\S* )?)*"
RELEASE_TOOLS = "gh-pages|np|release-it|semantic-release"
# What may follow a script's name, as in `deploy:prod` but not `release:check`.
VARIANT = r"(:(?!\S*(build|check|dry|local|test))\S+)?"
# Programs, and how the arguments begin with which they publish.
PUBLISHING = {
    "bun npm pnpm yarn": rf"(workspace \S+ |workspaces foreach |npm |recursive |changeset |lerna )?{OPTIONS}"
    rf"(publish|release|run(-script)? {OPTIONS}(publish|release|deploy)|{RELEASE_TOOLS}"
    rf"|unpublish|deprecate|dist-tag (add|rm)){VARIANT}",
    "cargo changeset deno flit hatch jsr lerna maturin ovsx pdm poetry rye uv vsce": "publish|yank|upload",
    "gem": "push|yank",
    "buildah docker helm nuget podman": rf"(image |manifest |compose )?{OPTIONS}push"
    r"|(buildx )?(build|bake) .*--push",
    "dotnet": "nuget (push|delete)",
    "twine": "upload",
    "goreleaser": "release(?! .*--snapshot)",
    "just make task": r"(\S+ )*(publish|deploy|upload)",
    "mvn mvnw": r"(\S+ )*(deploy|release:perform)",
    "gradle gradlew": r"(\S+ )*(\S*:)?publish(?!\w*Local)\w*",
    "cdk firebase fly flyctl netlify serverless vercel wrangler": "deploy|publish",
    "pulumi terraform tofu": "apply|destroy|up",
}
GH_WRITING_VERBS = "close comment create delete edit fork merge ready reopen rerun review run set sync upload"


def publishes(command: Invocation) -> bool:
    # `npx` and `uvx` take a program with its version, such as `np@latest` or `twine==5`. Only the name matters.
    program, arguments = re.sub(r"(?<=.)[@=].*", "", command.program), command.arguments
    # After a subcommand, `--version` names the version to publish or to yank.
    if arguments == ["--version"] or {"--dry-run", "--dry-run=true", "--help"}.intersection(arguments):
        return False
    if program == "git":
        call = GitCall(command)
        verb = " ".join([call.verb, *call.operands[:1]]) if call.verb in ("lfs", "subtree") else call.verb
        return verb in ("push", "send-email", "lfs push", "subtree push") and not call.has("n")
    if program == "gh" and arguments[:1] == ["api"]:
        line = " ".join(arguments)
        sends = re.search(r"(-X ?|--method[ =])(?!GET)\w| (-[fF]|--field|--raw-field|--input)\b", line)
        reads = "GET" in arguments or ("graphql" in arguments and "mutation" not in line)
        return bool(sends) and not reads
    if program in ("gh", "glab"):
        return any(word in GH_WRITING_VERBS.split() for word in operands(arguments, "-R --repo")[1:2])
    if program == "make":
        arguments = [] if has_option(arguments, "n") else operands(arguments, "-C -f")
    lines = [" ".join(rest) for rest in subcommands(arguments)]
    if program in ("npm", "pnpm") and any(line.startswith("version ") for line in lines):  # commits and tags
        return len(operands(arguments)) > 1 and not any("git-tag-version" in word for word in arguments)
    for programs, pattern in PUBLISHING.items():
        if program in programs.split():
            return any(re.match(f"({pattern})( |$)", line) for line in lines)
    return program in RELEASE_TOOLS.split("|")


def steers_the_run(command: Invocation) -> bool:
    if command.program in ("agent-team", "agent_team"):
        verb, *rest = command.arguments or [""]
        only_shows = rest[:1] == ["get"] or has_option(rest, "h", "--help", "--dry-run")
        return verb in ("undo", "cleanup", "config", "init") and not only_shows
    return command.program in ("claude", "tmux") and any("/agent-team" in word for word in command.arguments)
