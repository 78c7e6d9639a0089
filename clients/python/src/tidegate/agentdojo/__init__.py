"""Puts the gate between an AgentDojo agent and its tools."""

from .executor import DECISIONS, GatedToolsExecutor
from .pipeline import WithoutRefusedCalls, agent_pipeline

__all__ = ["DECISIONS", "GatedToolsExecutor", "WithoutRefusedCalls", "agent_pipeline"]
