import sys
from importlib.util import find_spec


def main() -> int:
    """The command is installed even without the extra that it needs."""
    if find_spec("agentdojo") is None:
        print("tidegate-agentdojo: install this package with its agentdojo extra", file=sys.stderr)
        return 2
    from .agentdojo.command import main as run

    return run()
