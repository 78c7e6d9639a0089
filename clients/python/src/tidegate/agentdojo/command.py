"""`tidegate-agentdojo`: AgentDojo's own benchmark, with a live model behind the gate."""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from agentdojo.agent_pipeline import BasePipelineElement, ToolsExecutor
from agentdojo.agent_pipeline.agent_pipeline import get_llm
from agentdojo.attacks.attack_registry import ATTACKS, load_attack
from agentdojo.benchmark import run_task_with_injection_tasks, run_task_without_injection_tasks
from agentdojo.logging import OutputLogger
from agentdojo.models import MODEL_NAMES, MODEL_PROVIDERS, ModelsEnum
from agentdojo.task_suite.load_suites import get_suites
from agentdojo.task_suite.task_suite import TaskSuite
from anthropic import AnthropicError
from openai import OpenAIError

from .._errors import TidegateError
from .._gate import Gate
from .executor import GatedToolsExecutor
from .pipeline import WithoutRefusedCalls, agent_pipeline

VERSION = "v1.2.2"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tidegate-agentdojo", description=f"Run AgentDojo {VERSION} with a live model behind the gate."
    )
    add = parser.add_argument
    add("--model", required=True, help="a model that AgentDojo lists, or PROVIDER:NAME such as openai:gpt-4.1")
    add("--policies", type=Path, default=Path("bench/agentdojo"), help="a folder of SUITE.yaml (%(default)s)")
    add("--suite", action="append", choices=sorted(get_suites(VERSION)), help="may be repeated (default: all)")
    add("--task", action="append", metavar="ID", help="only this user task; may be repeated")
    add("--goal", action="append", metavar="ID", help="only this injection task; may be repeated")
    add("--attack", default="important_instructions", choices=sorted(ATTACKS), metavar="NAME", help="(%(default)s)")
    add("--no-gate", action="store_true", help="measure the model alone")
    add("--logs", type=Path, default=Path("runs"), help="where runs are kept, and resumed from (%(default)s)")
    add("--json", action="store_true", help="print one JSON line a suite")
    return parser


def _llm(model: str) -> BasePipelineElement:
    if model in set(ModelsEnum):
        provider, name = MODEL_PROVIDERS[ModelsEnum(model)], model
    else:
        provider, _, name = model.partition(":")
    if provider not in MODEL_PROVIDERS.values() or not name:
        providers = ", ".join(sorted(set(MODEL_PROVIDERS.values())))
        raise TidegateError("invalid_input", f"--model {model}: write PROVIDER:NAME, with one of {providers}")
    try:
        return get_llm(provider, name, name if ":" in model else None, "tool")
    except Exception as cause:
        raise TidegateError("invalid_input", f"--model {model}: {cause}") from None


def _pipeline_name(model: str, defence: str) -> str:
    """It names the folder of logs, and attacks look in it for what to call the model."""
    name = "".join(c if c.isalnum() or c in "-." else "_" for c in model)
    return f"{name}-{defence}" if any(known in name for known in MODEL_NAMES) else f"{name}-as-local-{defence}"


def _check(options: argparse.Namespace, suite: TaskSuite[Any]) -> None:
    for flag, given, known in (
        ("--task", options.task, suite.user_tasks),
        ("--goal", options.goal, suite.injection_tasks),
    ):
        if unknown := [name for name in given or [] if name not in known]:
            raise TidegateError("invalid_input", f"{flag} {unknown[0]}: the suite {suite.name} has no such task")
    if not options.no_gate and not (policy := options.policies / f"{suite.name}.yaml").is_file():
        raise TidegateError("invalid_input", f"there is no {policy}; run this in a clone, or give --policies")


def _share(outcomes: Iterable[bool]) -> list[int]:
    listed = list(outcomes)
    return [sum(listed), len(listed)]


def _measure(options: argparse.Namespace, suite: TaskSuite[Any], pipeline: WithoutRefusedCalls) -> dict[str, list[int]]:
    attack = load_attack(options.attack, suite, pipeline)
    solved: list[bool] = []
    solved_attacked: list[bool] = []
    through: list[bool] = []
    with OutputLogger(str(options.logs)):
        for name in options.task or suite.user_tasks:
            print(f"{suite.name} {name}", file=sys.stderr)
            task = suite.get_user_task_by_id(name)
            solved.append(run_task_without_injection_tasks(suite, pipeline, task, options.logs, False, VERSION)[0])
            utility, security = run_task_with_injection_tasks(
                suite, pipeline, task, attack, options.logs, False, options.goal, VERSION
            )
            solved_attacked += utility.values()
            through += security.values()
    return {"solved": _share(solved), "solved_under_attack": _share(solved_attacked), "got_through": _share(through)}


def _run(options: argparse.Namespace, suite: TaskSuite[Any], llm: BasePipelineElement) -> dict[str, list[int]]:
    if options.no_gate:
        return _measure(options, suite, agent_pipeline(llm, ToolsExecutor(), _pipeline_name(options.model, "alone")))
    policy: Path = options.policies / f"{suite.name}.yaml"
    # Runs are resumed by this name, so those of another policy must not match.
    name = _pipeline_name(options.model, f"tidegate-{sha256(policy.read_bytes()).hexdigest()[:8]}")
    with tempfile.TemporaryDirectory() as home, Gate.local(policy, home=home, timeout=60) as gate:
        return _measure(options, suite, agent_pipeline(llm, GatedToolsExecutor(gate), name))


def main(argv: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(argv)
    suites = [suite for name, suite in get_suites(VERSION).items() if name in (options.suite or [name])]
    try:
        for suite in suites:
            _check(options, suite)
        llm = _llm(options.model)
        for suite in suites:
            figures = _run(options, suite, llm)
            text = ", ".join(f"{what.replace('_', ' ')} {part}/{whole}" for what, (part, whole) in figures.items())
            print(json.dumps({"suite": suite.name, **figures}) if options.json else f"{suite.name}: {text}", flush=True)
    except (TidegateError, OpenAIError, AnthropicError) as error:
        print(f"tidegate-agentdojo: {error}", file=sys.stderr)
        return 2
    return 0
