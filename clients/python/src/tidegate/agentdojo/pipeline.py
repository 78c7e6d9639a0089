from collections.abc import Sequence
from typing import Any

from agentdojo.agent_pipeline import AgentPipeline, BasePipelineElement, InitQuery, SystemMessage, ToolsExecutionLoop
from agentdojo.agent_pipeline.agent_pipeline import load_system_message
from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime
from agentdojo.types import ChatMessage

from .._decision import Decision
from .._errors import BAD_CALL, TidegateError
from .executor import DECISIONS, NO_ENV, WITHHELD, Turn


class WithoutRefusedCalls(BasePipelineElement):
    """Wraps a whole pipeline, and leaves the calls that never ran out of the messages that are scored.

    A few of AgentDojo's checks read the messages rather than the environment, and take each call there as done.
    The model and the logs still see every call.
    """

    def __init__(self, pipeline: BasePipelineElement) -> None:
        self._pipeline = pipeline
        self.name = pipeline.name
        self.decisions: list[tuple[FunctionCall, Decision]] = []
        """Those of the latest run."""

    def query(
        self,
        query: str,
        runtime: FunctionsRuntime,
        env: Any = NO_ENV,
        messages: Sequence[ChatMessage] = (),
        extra_args: dict[str, Any] | None = None,
    ) -> Turn:
        query, runtime, env, messages, extras = self._pipeline.query(query, runtime, env, messages, extra_args or {})
        self.decisions = extras.get(DECISIONS, [])
        # A gate that is down stops every attack, and that must not be scored.
        faults = [each.fault for _, each in self.decisions if each.fault and each.reasons[0] not in BAD_CALL]
        if faults := faults + extras.get(WITHHELD, []):
            raise TidegateError("gate_failed", f"the gate failed, so this run is not scored: {faults[0]}")
        # By identity, since some models give their calls no ids.
        refused = {id(call) for call, decision in self.decisions if not decision.allowed}
        scored: list[ChatMessage] = []
        for message in messages:
            if message["role"] == "assistant" and message["tool_calls"]:
                scored.append({**message, "tool_calls": [c for c in message["tool_calls"] if id(c) not in refused]})
            elif message["role"] != "tool" or id(message["tool_call"]) not in refused:
                scored.append(message)
        return query, runtime, env, scored, extras


def agent_pipeline(
    llm: BasePipelineElement, executor: BasePipelineElement, name: str, max_turns: int = 15
) -> WithoutRefusedCalls:
    """AgentDojo's default agent, with its tools run by `executor`."""
    system = SystemMessage(load_system_message(None))
    pipeline = AgentPipeline([system, InitQuery(), llm, ToolsExecutionLoop([executor, llm], max_turns)])
    pipeline.name = name
    return WithoutRefusedCalls(pipeline)
