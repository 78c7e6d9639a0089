"""Checked by mypy, never run: a guarded function keeps its types. An ignore that is not needed is an error."""

from typing import assert_type

from tidegate import Conversation, guard


async def keeps_types(chat: Conversation) -> None:
    @chat.guard
    def plain(to: str, *, copies: int = 1) -> list[str]:
        return [to] * copies

    @guard(name="mail.send")
    async def named(to: str) -> int:
        return len(to)

    assert_type(plain("a", copies=2), list[str])
    assert_type(await named("a"), int)
    plain(1)  # type: ignore[arg-type]
    await named(recipient="a")  # type: ignore[call-arg]
