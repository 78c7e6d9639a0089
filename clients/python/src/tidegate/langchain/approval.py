"""An escalation as LangChain's own human-in-the-loop request."""

from langchain.agents.middleware.human_in_the_loop import HITLRequest
from langgraph.types import interrupt

from .._decision import Decision
from .._terminal import describe


def ask_by_interrupt(decision: Decision) -> bool:
    """Pauses the run. When it is resumed, gives whether the person approved."""
    description = f"Tidegate asks ({decision.id}) about {describe(decision)}"
    request: HITLRequest = {
        "action_requests": [{"name": decision.tool, "args": dict(decision.args), "description": description}],
        "review_configs": [{"action_name": decision.tool, "allowed_decisions": ["approve", "reject"]}],
    }
    # A run keeps each value that it was resumed with, so raising on a bad one would end the thread for good.
    while True:
        match interrupt(request):
            case {"decisions": [{"type": "approve"}]} | {"type": "approve"}:
                return True
            case {"decisions": [{"type": "reject"}]} | {"type": "reject"}:
                return False
        how = 'Resume with {"decisions": [{"type": "approve"}]}, or with the type "reject".'
        request["action_requests"][0]["description"] = f"{description}\n{how}"
