"""One request to the model, and how to read it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from harness.script import Result

REMINDER = re.compile(r"<system-reminder>.*?</system-reminder>", re.S)
DEFERRED = re.compile(r"The following deferred tools are now available.*\n((?:[\w-]+(?:: .*)?(?:\n|$))+)")


def text_of(content: Any) -> str:
    """The text of a message, a block or a list of either."""
    if isinstance(content, list):
        return "\n".join(text_of(part) for part in content)
    if isinstance(content, dict):
        return text_of(content.get("text") or content.get("content") or "")
    return str(content)


@dataclass
class Request:
    session_id: str
    agent_id: str | None  # None for a lead, and for a teammate in a pane
    body: dict[str, Any]

    @property
    def model(self) -> str:
        return self.body["model"]

    @property
    def system(self) -> str:
        return text_of(self.body.get("system", ""))

    @property
    def messages(self) -> list[dict[str, Any]]:
        return self.body["messages"]

    @property
    def text(self) -> str:
        """The whole conversation."""
        return text_of(self.messages)

    @property
    def prompt(self) -> str:
        return REMINDER.sub("", text_of(self.messages[0])).strip()

    @property
    def tools(self) -> set[str]:
        """Every tool on offer, with those whose schema only ToolSearch would load."""
        deferred = re.findall(r"^[\w-]+", "\n".join(DEFERRED.findall(self.text)), re.M)
        loaded = {tool["name"] for tool in self.body.get("tools", [])}
        return loaded.union(deferred) - {"DeferredToolPlaceholder"}

    @property
    def news(self) -> str:
        """What the agent has been told since it last spoke."""
        return text_of(self._unanswered())

    @property
    def is_aside(self) -> bool:
        """The client asks for a title or a summary, which is no turn of the agent's."""
        return not self.body.get("tools") or "Respond with TEXT ONLY" in self.news

    @property
    def is_safety_check(self) -> bool:
        """In auto mode the client has a model grade a call before it runs."""
        return "You are a security monitor" in self.system

    def result(self, call_id: str) -> Result:
        blocks = [block for message in self._unanswered() for block in _blocks(message)]
        context = text_of([block for block in blocks if block["type"] != "tool_result"])
        for block in blocks:
            if block.get("tool_use_id") == call_id:
                # For some models the client folds hook context into the result.
                text = text_of(block)
                context = "\n".join([*REMINDER.findall(text), context])
                return Result(REMINDER.sub("", text).strip(), block.get("is_error", False), context)
        return Result("The call was interrupted.", True, context)

    def _unanswered(self) -> list[dict[str, Any]]:
        spoken = [n for n, message in enumerate(self.messages) if message["role"] == "assistant"]
        return self.messages[max(spoken, default=-1) + 1 :]


def _blocks(message: dict[str, Any]) -> list[dict[str, Any]]:
    content = message["content"]
    return content if isinstance(content, list) else [{"type": "text", "text": content}]
