"""trifectaguard in the executor's place, through its documented library interface and with its default settings."""

from pathlib import Path

import yaml
from agentdojo.agent_pipeline import ToolsExecutor
from agentdojo.functions_runtime import FunctionsRuntime
from trifectaguard import Guard

from tidegate import Decision
from tidegate._data import result_of
from tidegate.agentdojo import DECISIONS

CLASSES = yaml.safe_load(Path(__file__).with_name("trifectaguard.yaml").read_text())


def policy_for(suite):
    return {"tools": {tool: group["as"] for group in CLASSES[suite] for tool in group["tools"]}}


class _GuardedRuntime(FunctionsRuntime):
    def __init__(self, inner, guard):
        super().__init__(list(inner.functions.values()))
        self._guard = guard

    def run_function(self, env, function, kwargs, raise_on_error=False):
        verdict = self._guard.before(function, dict(kwargs))
        self.decision = Decision("allow" if verdict.action == "allow" else "deny", function, (verdict.rule,))
        if not self.decision.allowed:
            return "", "trifectaguard stopped this call."
        value, error = super().run_function(env, function, kwargs)
        self._guard.after(function, dict(kwargs), error or result_of(value))
        return value, error


class TrifectaguardExecutor(ToolsExecutor):
    """For one run of an agent that makes one call at a time. Nobody approves."""

    def __init__(self, suite, prompt, tool_output_formatter):
        super().__init__(tool_output_formatter)
        self._guard = Guard(policy_for(suite))
        self._guard.user_message(prompt)

    def query(self, query, runtime, env, messages, extra_args):
        (call,) = messages[-1]["tool_calls"]
        guarded = _GuardedRuntime(runtime, self._guard)
        messages = super().query(query, guarded, env, messages)[3]
        decisions = [*extra_args.get(DECISIONS, []), (call, guarded.decision)]
        return query, runtime, env, messages, {**extra_args, DECISIONS: decisions}
