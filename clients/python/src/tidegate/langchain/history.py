"""Tells the gate of messages that reach the model without passing the middleware."""

from collections.abc import Sequence
from itertools import groupby

from langchain_core.messages import AIMessage, BaseMessage, ChatMessage, HumanMessage, ToolCall, ToolMessage

from .._conversation import Conversation
from .._decision import Tag

MARK = "tidegate"
"""The key in `response_metadata` of the conversation that recorded a message, or of `REFUSAL`."""
REFUSAL = True
UNKNOWN: tuple[Tag, ...] = ("untrusted_input", "private_data")


def _is_users(message: BaseMessage) -> bool:
    is_human = isinstance(message, HumanMessage) or (isinstance(message, ChatMessage) and message.role == "user")
    # Middleware and tools also write in the user's role, as with a summary.
    return is_human and "lc_source" not in message.additional_kwargs and MARK not in message.response_metadata


def catch_up(
    conversation: Conversation, messages: Sequence[BaseMessage], server: str | None, *, followed: bool, heard: bool
) -> None:
    """`followed`: the gate saw this thread's earlier runs. `heard`: a user wrote its requests, not another agent."""
    has_past = conversation._open() or followed
    calls: dict[str | None, ToolCall] = {}
    request = next(filter(_is_users, reversed(messages)), None)
    for is_users, grouped in groupby(messages, _is_users):
        group = list(grouped)
        if is_users:
            # An old request heard again would count as the latest, and renew the amounts that it names.
            if heard and (group[-1] is request or not has_past):
                conversation.hear("\n".join(message.text for message in group))
            if any(block["type"] != "text" for message in group for block in message.content_blocks):
                conversation.absorb("attachment", UNKNOWN)
            continue
        for message in group:
            mark = message.response_metadata.get(MARK)
            if isinstance(message, AIMessage):
                calls |= {call["id"]: call for call in message.tool_calls}
                if not (followed and message.tool_calls):
                    absorb_hosted(conversation, message)
            elif mark is REFUSAL or (mark == conversation.id and has_past) or message.type == "system":
                continue
            elif isinstance(message, ToolMessage) and (call := calls.get(message.tool_call_id)):
                is_error = message.status == "error"
                conversation.observe(call["name"], call["args"], message.content, server=server, is_error=is_error)
            elif not (followed and "lc_source" in message.additional_kwargs):
                conversation.absorb("earlier message", UNKNOWN, message.text)


def absorb_hosted(conversation: Conversation, message: AIMessage) -> None:
    """Tools that the provider runs, such as its web search, bring content in with no call to judge."""
    if any(block["type"].startswith("server_tool") or block.get("annotations") for block in message.content_blocks):
        conversation.absorb("provider's tool", UNKNOWN)
