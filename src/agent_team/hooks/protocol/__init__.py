"""The client's side of a hook: who is calling, and the forms of a reply."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container
    from typing import Any, Optional

    Payload = dict[str, Any]
    Reply = Optional[dict[str, Any]]
else:
    Payload = Reply = dict  # without `typing`, which is too slow to import before every edit

LEAD, WORKER, OUTSIDER = "lead", "worker", "outsider"

# A key that we add to the client's payload, with one of the three values below.
# A fork of the lead's session holds the lead's conversation, and is guarded as the lead is.
CONVERSATION = "agent_team_conversation"
LEADS, FORK, OTHER = "the lead's conversation", "a fork of some conversation", "another conversation"


def key(payload: Payload) -> str:
    """An id for the caller. A teammate in a pane has no agent id, but a session of its own."""
    return str(payload.get("agent_id") or f"session:{payload['session_id']}")


def kind(payload: Payload, lead: str, known: Container[str], ended: bool = False) -> str:
    """LEAD, WORKER or OUTSIDER. The lead can spawn only workers, so any agent of its session is one."""
    in_session = payload["session_id"] == lead or payload.get(CONVERSATION) == LEADS
    if in_session and not payload.get("agent_id"):
        return LEAD
    agent = str(payload.get("agent_type"))
    ours = key(payload) in known or agent.startswith(("agent-team:", "agent-team-"))
    ours = ours or (not payload.get("agent_id") and f"type:{agent.lower()}" in known)
    return WORKER if ours or (in_session and not ended) else OUTSIDER


def file(payload: Payload) -> str:
    """The real path of the file that a call reads or writes."""
    return os.path.realpath(os.path.join(payload["cwd"], str(payload["tool_input"].get("file_path", ""))))


def specific(event: str, **fields: object) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}


def context(event: str, text: str, notice: str = "") -> Reply:
    """`text` is for the model and `notice` for the user."""
    return {**specific(event, additionalContext=text), **({"systemMessage": notice} if notice else {})}


def deny(reason: str) -> Reply:
    return specific("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason)


def allow(pinned: dict[str, Any] | None = None) -> Reply:
    """Spares the permission prompt. Only for the plugin's own files and steps."""
    return specific("PreToolUse", permissionDecision="allow", **({"updatedInput": pinned} if pinned else {}))


def block(reason: str) -> Reply:
    """Keeps a worker from stopping. The lead gets `context` instead, which does not show as an error."""
    return {"decision": "block", "reason": reason}


def answer_at_once(text: str, event: str = "UserPromptExpansion") -> Reply:
    """Answers a typed command, or a prompt, with no model call."""
    return {"decision": "block", "reason": text, **specific(event, suppressOriginalPrompt=True)}
