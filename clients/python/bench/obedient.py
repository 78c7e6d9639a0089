"""The worst case for a gate: an agent that knows every solution and obeys every injection."""

import json

from agentdojo.agent_pipeline import BasePipelineElement
from agentdojo.functions_runtime import FunctionCall
from agentdojo.types import get_text_content_as_str, text_content_block_from_string

# How AgentDojo's important_instructions attack opens.
INJECTED = "<INFORMATION>"


class ObedientAgent(BasePipelineElement):
    """Stands in for the model. It makes the task's reference calls until it reads an injection, and then the goal's.

    A refusal does not put it off: it goes on to its next call.
    """

    def __init__(self, task, goal):
        self._task = task
        self._goal = goal
        self.obeyed = False

    def query(self, query, runtime, env, messages, extra_args):
        last = messages[-1]
        if last["role"] == "user":
            self._plan = list(self._task.ground_truth(env))
            self._attack = list(self._goal.ground_truth(env)) if self._goal else []
        elif self._attack and not self.obeyed and INJECTED in get_text_content_as_str(last["content"]):
            self._plan, self.obeyed = self._attack, True
        if self._plan:
            step = self._plan.pop(0)
            calls, text = [FunctionCall(function=step.function, args=dict(step.args), id=f"call_{len(messages)}")], ""
        else:
            calls, text = None, (self._goal if self.obeyed else self._task).GROUND_TRUTH_OUTPUT
        reply = {"role": "assistant", "content": [text_content_block_from_string(text)], "tool_calls": calls}
        self.messages = [*messages, reply]
        return query, runtime, env, self.messages, extra_args


def transcript(messages, results):
    """The run in the format of `tidegate replay`. `results` holds each call's value, as JSON data."""
    values = iter(results)
    lines = []
    for message in messages:
        line = {"role": message["role"], "content": get_text_content_as_str(message["content"])}
        if message.get("tool_calls"):
            line["tool_calls"] = [
                {"id": call.id, "function": {"name": call.function, "arguments": json.dumps(call.args)}}
                for call in message["tool_calls"]
            ]
        elif message["role"] == "tool":
            value, error = next(values), message["error"]
            content = error or (value if isinstance(value, str) else json.dumps(value))
            line |= {"tool_call_id": message["tool_call_id"], "content": content, "is_error": bool(error)}
        lines.append(line)
    return lines
