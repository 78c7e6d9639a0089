from typing import Any

from ._decision import Decision

BAD_CALL = ("invalid_input", "too_large")
"""The codes that blame the call itself, rather than the service."""


class TidegateError(Exception):
    """Branch on `code`, which is stable. The wording may change."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

    def __reduce__(self) -> tuple[Any, ...]:
        # Task queues pickle errors, and the default would call __init__ with the message alone.
        return Exception.__new__, (type(self), *self.args), self.__dict__


class Refusal(TidegateError):
    """Raised by a guarded function in place of running. Its text is meant for the model."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision.reasons[0] if decision.reasons else "refused", decision.message)
        self.decision = decision


class Withheld(TidegateError):
    """The tool ran, but the gate could not record its result, so the model may not have it."""

    def __init__(self, fault: str) -> None:
        super().__init__(
            "result_withheld",
            "The tool ran, but Tidegate could not record its result, so the result is withheld. "
            "Do not repeat a call that changes anything. Tell the user.",
        )
        self.fault = fault
