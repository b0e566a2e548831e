"""Find every fault of a plugin, customization, agent, skill or plan, each with its line, cause and fix.

`targets.validate(path)` is the way in. `team.check_team(specs)` is the part that `render` shares.
"""
