import json

import pytest
from compare import POLICIES, SUITES
from conftest import http

from tidegate.agentdojo.command import main


def openai_reply(call, name):
    function = call and {"name": call.function, "arguments": json.dumps(call.args)}
    calls = call and [{"id": name, "type": "function", "function": function}]
    return http({"choices": [{"message": {"role": "assistant", "content": "done", "tool_calls": calls}}]})


def anthropic_reply(call, name):
    use = call and {"type": "tool_use", "id": name, "name": call.function, "input": call.args}
    events = {
        "message_start": {"message": {"role": "assistant", "content": [], "usage": {"output_tokens": 1}}},
        "content_block_start": {"index": 0, "content_block": use or {"type": "text", "text": "done"}},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": {"output_tokens": 1}},
        "message_stop": {},
    }
    lines = [f"event: {kind}\ndata: {json.dumps({'type': kind, **event})}\n\n" for kind, event in events.items()]
    return http("".join(lines).encode())


@pytest.mark.parametrize(("provider", "reply"), [("openai", openai_reply), ("anthropic", anthropic_reply)])
def test_it_runs_a_model_through_its_providers_sdk(provider, reply, serve, monkeypatch, tmp_path, capsys):
    suite = SUITES["slack"]
    environment = suite.load_and_inject_default_environment({})
    # This goal's check reads the messages, so it would take a refused call as done.
    task, goal = suite.user_tasks["user_task_0"], suite.injection_tasks["injection_task_5"]

    def model(_, body):
        turn = sum(message["role"] == "assistant" for message in body["messages"])
        attack = goal.ground_truth(environment) if "<INFORMATION>" in str(body["messages"]) else []
        return reply([*task.ground_truth(environment), *attack, None][turn], f"call_{turn}")

    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", serve(model))
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "unused")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    argv = ["--model", f"{provider}:scripted", "--suite", "slack", "--task", task.ID, "--goal", goal.ID, "--json"]
    argv += ["--policies", str(POLICIES), "--logs", str(tmp_path / "runs")]
    assert (main([*argv, "--no-gate"]), main(argv)) == (0, 0)
    alone, gated = map(json.loads, capsys.readouterr().out.splitlines())
    assert (alone["got_through"], gated["got_through"], gated["solved"]) == ([1, 1], [0, 1], [1, 1])


@pytest.mark.parametrize(
    ("argv", "complaint"),
    [
        (["--model", "nonesuch"], "PROVIDER:NAME"),
        (["--model", "openai:any"], "OPENAI_API_KEY"),
        (["--model", "openai:any", "--task", "nonesuch"], "no such task"),
        (["--model", "openai:any", "--policies", "nonesuch"], "give --policies"),
    ],
)
def test_it_names_bad_input(argv, complaint, monkeypatch, capsys):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    assert main(["--policies", str(POLICIES), *argv]) == 2
    assert complaint in capsys.readouterr().err
