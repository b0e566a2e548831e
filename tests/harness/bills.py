"""What the scripted model billed, in the form in which `status --json` counts it."""

from harness.model import USAGE


def bill(answers):
    return {
        "input": answers * USAGE["input_tokens"],
        "output": answers * USAGE["output_tokens"],
        "cache_write": answers * USAGE["cache_creation_input_tokens"],
        "cache_read": answers * USAGE["cache_read_input_tokens"],
    }


def billed(*agents):
    return bill(sum(agent.usage["input_tokens"] for agent in agents) // USAGE["input_tokens"])
