"""Find every fault of a plugin, customization, agent, skill or plan, each with its line, cause and fix."""
