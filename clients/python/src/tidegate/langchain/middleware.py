import asyncio
from collections.abc import Awaitable, Callable
from copy import deepcopy
from typing import Annotated, Any, NotRequired, TypeAlias, TypedDict

from langchain.agents.middleware import AgentMiddleware, AgentState
from langchain.agents.middleware.types import PrivateStateAttr, ToolCallRequest
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, convert_to_messages
from langgraph.config import get_config
from langgraph.errors import GraphInterrupt
from langgraph.runtime import Runtime
from langgraph.types import Command

from .._conversation import Conversation, current, failed, refused
from .._decision import Decision, denial
from .._errors import TidegateError, Withheld
from .._gate import Gate
from .._guard import running, running_in
from .approval import ask_by_interrupt
from .history import MARK, REFUSAL, UNKNOWN, absorb_hosted, catch_up

Result: TypeAlias = ToolMessage | Command[Any]
MOST_PAUSED = 10_000


class _Run(TypedDict):
    conversation: str
    fault: list[str] | None
    """The code and text of what kept the gate from hearing this run's input. Its calls are then denied."""


class _State(AgentState[Any]):
    tidegate: NotRequired[Annotated[_Run, PrivateStateAttr]]


class TidegateMiddleware(AgentMiddleware[_State, Any, Any]):
    """Passes every tool call through the gate. List it last, so that no other middleware changes a judged call."""

    state_schema = _State

    def __init__(self, gate: Gate, *, server: str | None = None, role: str | None = None) -> None:
        super().__init__()
        self._gate = gate
        self._server = server
        self._role = role
        self._paused: dict[tuple[str, str], tuple[dict[str, Any], Decision]] = {}

    def before_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        settings = get_config().get("configurable", {})
        # An agent that a tool starts was given its task by a model.
        in_tool = running.get() is not None or "|tools:" in f"|{settings.get('checkpoint_ns')}"
        parent = current()
        before = state.get("tidegate")
        name = parent.id if parent else settings.get("thread_id", before and before["conversation"])
        conversation = self._gate.conversation(name, role=self._role)
        followed = before == {"conversation": conversation.id, "fault": None}
        run: _Run = {"conversation": conversation.id, "fault": None}
        try:
            if in_tool and not running.get():
                conversation.absorb("task from an unguarded agent", UNKNOWN)
            catch_up(conversation, state["messages"], self._server, followed=followed, heard=not in_tool)
        except TidegateError as cause:
            run["fault"] = [cause.code, cause.fault if isinstance(cause, Withheld) else str(cause)]
        return {"tidegate": run}

    async def abefore_agent(self, state: _State, runtime: Runtime[Any]) -> dict[str, Any]:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]) -> Result:
        conversation = self._conversation(request)
        if not (decision := self._admit(conversation, request)):
            return _refusal(request, decision.message)
        try:
            with running_in(conversation):
                result = handler(request)
        except GraphInterrupt:
            raise
        except Exception as error:
            if withheld := self._record(conversation, request, error):
                return withheld
            raise
        return self._record(conversation, request, result) or result

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        conversation = self._conversation(request)
        if not (decision := await asyncio.to_thread(self._admit, conversation, request)):
            return _refusal(request, decision.message)
        try:
            with running_in(conversation):
                result = await handler(request)
        except GraphInterrupt:
            raise
        except Exception as error:
            if withheld := await asyncio.to_thread(self._record, conversation, request, error):
                return withheld
            raise
        return await asyncio.to_thread(self._record, conversation, request, result) or result

    def _conversation(self, request: ToolCallRequest) -> Conversation:
        name = request.state.get("tidegate", {}).get("conversation")
        conversation = self._gate.conversation(name, role=self._role)
        # `before_agent` opened it. If it did not run, the service knows no such conversation, and denies.
        conversation._is_open = True
        return conversation._hold((tool.name, self._server) for tool in request.runtime.tools)

    def _admit(self, conversation: Conversation, request: ToolCallRequest) -> Decision:
        tool, args = request.tool_call["name"], request.tool_call["args"]
        try:
            if fault := request.state.get("tidegate", {}).get("fault"):
                raise TidegateError(*fault)
            if asking := next((m for m in reversed(request.state["messages"]) if isinstance(m, AIMessage)), None):
                absorb_hosted(conversation, asking)
        except TidegateError as cause:
            return failed(tool, cause)

        # On resume all this runs again. The answer belongs to the question that the person saw.
        settings = request.runtime.config.get("configurable", {})
        key = (conversation.id, f"{settings.get('checkpoint_ns')} {request.tool_call['id']}")
        asked, decision = self._paused.get(key) or (deepcopy(args), conversation.admit(tool, args, server=self._server))
        if decision.verdict != "escalate" or not settings.get("__pregel_checkpointer"):
            return decision
        self._paused[key] = (asked, decision)
        for oldest in list(self._paused)[:-MOST_PAUSED]:
            self._paused.pop(oldest, None)
        approved = ask_by_interrupt(decision)
        self._paused.pop(key, None)
        if approved and (decision.tool, asked) != (tool, args):
            return denial(tool, "action_binding_mismatch", "it changed after it was asked about", "Make it again.")
        if conversation._service.can_answer:
            return conversation._settle(decision, self._server, approved)
        # Only an approver can say yes, in the console or with `tidegate approvals`.
        return conversation.admit(tool, args, server=self._server) if approved else refused(decision)

    def _record(self, conversation: Conversation, request: ToolCallRequest, outcome: object) -> ToolMessage | None:
        """Gives the message to show in place of an outcome that could not be recorded."""
        messages = _messages_in(outcome)
        contents = [message.content for message in messages]
        value = contents[0] if len(contents) == 1 else contents or outcome
        is_error = isinstance(outcome, Exception) or any(getattr(each, "status", "") == "error" for each in messages)
        call = request.tool_call
        try:
            conversation.observe(call["name"], call["args"], value, server=self._server, is_error=is_error)
        except Withheld as withheld:
            return _refusal(request, str(withheld))
        for message in messages:
            message.response_metadata[MARK] = conversation.id
        return None


def _messages_in(outcome: object) -> list[BaseMessage]:
    if isinstance(outcome, list):
        return [message for each in outcome for message in _messages_in(each)]
    if isinstance(outcome, Command) and isinstance(outcome.update, dict) and "messages" in outcome.update:
        given = outcome.update["messages"]
        messages = outcome.update["messages"] = convert_to_messages(given if isinstance(given, list) else [given])
        return messages
    return [outcome] if isinstance(outcome, BaseMessage) else []


def _refusal(request: ToolCallRequest, text: str) -> ToolMessage:
    call = request.tool_call
    metadata = {MARK: REFUSAL}
    return ToolMessage(text, name=call["name"], tool_call_id=call["id"], status="error", response_metadata=metadata)
