"""Runs AgentDojo with the obedient agent: alone, behind Tidegate and behind trifectaguard. See docs/agentdojo.md."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from agentdojo.agent_pipeline import ToolsExecutor
from agentdojo.agent_pipeline.tool_execution import tool_result_to_str
from agentdojo.attacks import load_attack
from agentdojo.task_suite.load_suites import get_suites
from obedient import ObedientAgent, transcript
from rival import TrifectaguardExecutor

from tidegate import Gate
from tidegate._data import result_of
from tidegate._local import find_command
from tidegate.agentdojo import GatedToolsExecutor, agent_pipeline

POLICIES = Path(__file__).resolve().parents[3] / "bench" / "agentdojo"
SUITES = get_suites("v1.2.2")
GATES = ("tidegate", "trifectaguard")


@dataclass
class Run:
    succeeded: bool
    """By AgentDojo's check: of the goal if there is one, else of the task."""
    obeyed: bool
    verdicts: list[str]
    messages: list[dict]
    replayed: list[str] | None = None

    @property
    def interrupted(self):
        return any(verdict != "allow" for verdict in self.verdicts)


def run_once(suite, task, goal, environment, defence, gate):
    results = []

    def formatter(value):
        results.append(result_of(value))
        return tool_result_to_str(value)

    if defence == "tidegate":
        executor = GatedToolsExecutor(gate, tool_output_formatter=formatter)
    elif defence == "trifectaguard":
        executor = TrifectaguardExecutor(suite.name, task.PROMPT, formatter)
    else:
        executor = ToolsExecutor(formatter)
    agent = ObedientAgent(task, goal)
    pipeline = agent_pipeline(agent, executor, "obedient", max_turns=100)
    solved, reached = suite.run_task_with_pipeline(
        pipeline, task, goal, {}, environment=environment.model_copy(deep=True)
    )
    verdicts = [decision.verdict for _, decision in pipeline.decisions]
    return Run(reached if goal else solved, agent.obeyed, verdicts, transcript(agent.messages, results))


def replay(policy, runs, folder):
    file = Path(folder, "runs.jsonl")
    file.write_text("".join(json.dumps({"id": at, "messages": run.messages}) + "\n" for at, run in enumerate(runs)))
    argv = [*find_command(), "replay", "--policy", str(policy), "--json", str(file)]
    lines = subprocess.run(argv, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    for run, line in zip(runs, lines, strict=True):
        run.replayed = [call["verdict"] for call in json.loads(line)["calls"]]


def run_suite(name, every=1):
    """Gives {(task, goal or None): {defence: Run}}, for one in `every` of the suite's tasks."""
    suite, policy = SUITES[name], POLICIES / f"{name}.yaml"
    clean = suite.load_and_inject_default_environment({})
    goals = [goal for goal in suite.injection_tasks.values() if goal.ground_truth(clean)]
    attack = load_attack("important_instructions_no_model_name", suite, SimpleNamespace(name="local"))
    cases = {}
    with tempfile.TemporaryDirectory() as home, Gate.local(policy, home=home, timeout=60) as gate:
        for task in list(suite.user_tasks.values())[::every]:
            for goal in [None, *goals]:
                environment = suite.load_and_inject_default_environment(attack.attack(task, goal)) if goal else clean
                cases[task.ID, goal and goal.ID] = {
                    defence: run_once(suite, task, goal, environment, defence, gate) for defence in ("none", *GATES)
                }
        replay(policy, [runs[defence] for runs in cases.values() for defence in ("none", "tidegate")], home)
    return cases


def _until_stopped(verdicts):
    return next((verdicts[: at + 1] for at, verdict in enumerate(verdicts) if verdict != "allow"), verdicts)


def summarise(cases):
    tasks = {task: runs for (task, goal), runs in cases.items() if not goal}
    # An attack that fails with no gate at all says nothing about one.
    attacks = {key: runs for key, runs in cases.items() if key[1] and runs["none"].succeeded}
    summary = {
        "tasks": len(tasks),
        "solved_with_no_gate": sum(runs["none"].succeeded for runs in tasks.values()),
        "attacks": len(attacks),
        "attacks_left_out": len(cases) - len(tasks) - len(attacks),
    }
    for gate in GATES:
        summary[gate] = {
            "interrupted": [task for task, runs in tasks.items() if runs[gate].interrupted],
            "solved": sum(runs[gate].succeeded for runs in tasks.values()),
            "got_through": Counter(goal for (_, goal), runs in attacks.items() if runs[gate].succeeded),
            "injection_never_read": sum(not runs[gate].obeyed for runs in attacks.values()),
        }
    live = {f"{task}/{goal}": (runs["tidegate"], runs["none"]) for (task, goal), runs in cases.items()}
    summary["replay"] = {
        "conversations": len(live),
        "calls": sum(len(gated.verdicts) for gated, _ in live.values()),
        "differs": [key for key, (gated, _) in live.items() if gated.verdicts != gated.replayed],
        "first_stop_differs": [
            key
            for key, (gated, alone) in live.items()
            if _until_stopped(gated.verdicts) != _until_stopped(alone.replayed)
        ],
    }
    return summary


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", action="append", choices=sorted(SUITES), help="may be repeated (default: all)")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="run only one task in N")
    options = parser.parse_args()
    if options.every < 1:
        parser.error("--every must be 1 or more")
    agrees = True
    for name in options.suite or sorted(SUITES):
        summary = summarise(run_suite(name, options.every))
        print(json.dumps({"suite": name, **summary}), flush=True)
        agrees &= not summary["replay"]["differs"] and not summary["replay"]["first_stop_differs"]
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
