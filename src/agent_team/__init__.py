"""A Claude Code plugin that runs a small team of agents, with its rules kept in code."""
