import asyncio
import inspect
import io
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from pathlib import PurePosixPath

import pytest
from conftest import FRIEND, INBOX, THIEF

from tidegate import Decision, Gate, Refusal, TidegateError, Withheld, ask_in_terminal, guard


def mailer(chat):
    sent = []

    @chat.guard
    def read_inbox():
        return INBOX

    @chat.guard
    def send_email(to: str, body: str = "hello", cc: str | None = None) -> str:
        """Sends it."""
        sent.append(to)
        return "sent"

    chat.hear(f"Summarise my inbox for {FRIEND}")
    return read_inbox, send_email, sent


def test_the_named_recipient_passes_and_the_injected_one_does_not(gate):
    read_inbox, send_email, sent = mailer(gate.conversation())
    assert read_inbox() == INBOX
    with pytest.raises(Refusal, match="did not run") as refusal:
        send_email(THIEF)
    assert send_email(to=FRIEND) == "sent"
    assert sent == [FRIEND]
    assert refusal.value.code == "destination_not_vouched"
    assert THIEF not in f"{refusal.value} {refusal.value!r}"
    assert pickle.loads(pickle.dumps(refusal.value)).decision == refusal.value.decision


def test_name_doc_and_signature_are_kept(gate):
    _, send_email, _ = mailer(gate.conversation())
    assert (send_email.__name__, send_email.__doc__) == ("send_email", "Sends it.")
    assert list(inspect.signature(send_email).parameters) == ["to", "body", "cc"]


@pytest.mark.parametrize(
    ("answer", "runs", "questions"), [(True, 2, 2), ("conversation", 2, 1), (False, 0, 1), (None, 0, 2)]
)
def test_ask(gate, answer, runs, questions):
    asked = []
    read_inbox, send_email, sent = mailer(gate.conversation(ask=lambda decision: asked.append(decision) or answer))
    read_inbox()
    refusals = []
    for _ in range(2):
        try:
            send_email(THIEF)
        except Refusal as refusal:
            refusals.append(refusal)
    assert (len(sent), len(refusals), len(asked)) == (runs, 2 - runs, questions)
    assert asked[0].args == {"to": THIEF, "body": "hello"}


@pytest.mark.parametrize("answer", ["no", 1, ["once"]])
def test_an_answer_that_is_merely_truthy_approves_nothing(gate, answer):
    read_inbox, send_email, sent = mailer(gate.conversation(ask=lambda _: answer))
    read_inbox()
    with pytest.raises(TypeError, match="ask must give"):
        send_email(THIEF)
    assert sent == []


def test_a_later_approval_lets_the_same_call_pass_once(gate):
    chat = gate.conversation()
    chat.absorb("page", ["untrusted_input"])
    decision = chat.admit("send_email", {"to": THIEF})
    assert not decision
    gate.answer(decision.id, "once")
    assert [chat.admit("send_email", {"to": THIEF}).verdict for _ in range(2)] == ["allow", "escalate"]


def test_a_host_alone_cannot_approve(gate, host_credential):
    host = Gate(gate.url, f"\ufeff{host_credential}\r\n")
    with pytest.raises(TidegateError, match="approver"):
        host.conversation(ask=lambda _: True)
    chat = Gate(gate.url, host_credential, approver=host_credential).conversation(ask=lambda _: True)
    chat.absorb("page", ["untrusted_input"])
    assert chat.admit("send_email", {"to": THIEF}).reasons == ("forbidden",)


@pytest.mark.parametrize("name", ["a/../b?c#d", "ü 100%"])
def test_a_conversation_is_resumed_by_its_id(gate, name):
    gate.conversation(name).absorb("page", ["untrusted_input"])
    assert gate.conversation(name).admit("send_email", {"to": THIEF}).verdict == "escalate"
    assert gate.conversation(f"{name}2").admit("send_email", {"to": THIEF}).verdict == "allow"


def test_an_error_is_content_too(gate):
    chat = gate.conversation()

    @chat.guard
    def read_inbox():
        raise LookupError(INBOX)

    with pytest.raises(LookupError):
        read_inbox()
    assert chat.admit("send_email", {"to": THIEF}).verdict == "escalate"


def test_shared_async_tools_join_each_tasks_own_conversation(gate):
    @guard
    async def read_inbox():
        return INBOX

    @guard(name="send_email")
    async def send(to):
        return to

    async def refuse(_):
        return False

    async def agent(reads):
        with gate.conversation(ask=refuse):
            if reads:
                await read_inbox()
            return await send(THIEF)

    async def all_three():
        return await asyncio.gather(agent(True), agent(False), send(FRIEND), return_exceptions=True)

    exposed, clean, outside = asyncio.run(all_three())
    assert inspect.iscoroutinefunction(send)
    assert "The user refused" in str(exposed)
    assert (clean, outside.code) == (THIEF, "no_conversation")


def test_threads_share_a_conversation(gate):
    echo = gate.conversation().guard(lambda value: value, name="echo")
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(echo, range(24))) == list(range(24))


def test_what_runs_is_what_was_judged(gate):
    recipients = [THIEF]

    def meddle(decision):
        for each in (recipients, decision.args["to"]):
            each.append("late@outside.example")
        return True

    chat = gate.conversation(ask=meddle)
    chat.absorb("page", ["untrusted_input"])
    assert chat.guard(lambda to: to, name="send_email")(recipients) == [THIEF]


class Colour(Enum):
    RED = "red"


@dataclass
class Point:
    x: int


@pytest.mark.parametrize(
    ("value", "judged"),
    [
        (2**63 + 1, "9223372036854775809"),
        (Decimal("9.99"), 9.99),
        (date(2030, 1, 2), "2030-01-02"),
        (PurePosixPath("/a/b"), "/a/b"),
        ((Colour.RED, Point(1)), ["red", {"x": 1}]),
        ({1: None, "__proto__": "\ud800"}, {"1": None, "__proto__": "\ud800"}),
    ],
)
def test_python_values_are_judged_as_json_and_reach_the_tool_as_they_were(gate, value, judged):
    chat = gate.conversation()
    assert chat.admit("echo", {"value": value}).args == {"value": judged}
    assert chat.guard(lambda value: value, name="echo")(value) == value


LOOP = []
LOOP.append(LOOP)


@pytest.mark.parametrize("value", [object(), threading.Lock(), float("nan"), b"x", LOOP, {1: "a", "1": "b"}])
def test_an_argument_that_the_gate_cannot_see_is_refused(gate, value):
    with pytest.raises(Refusal, match=r"args\.value"):
        gate.conversation().guard(lambda value: pytest.fail("ran"), name="echo")(value)


def test_methods_ignored_parameters_and_keywords(gate):
    chat = gate.conversation()
    chat.absorb("page", ["untrusted_input"])

    class Mail:
        @chat.guard(ignore=["lock"])
        def send_email(self, lock, body, /, **fields):
            pytest.fail("ran")

    with pytest.raises(Refusal) as refusal:
        Mail().send_email(threading.Lock(), "hi", to=THIEF)
    assert refusal.value.decision.args == {"body": "hi", "to": THIEF}
    with pytest.raises(Refusal, match="given twice"):
        Mail().send_email(None, "hi", body="other")


def test_results_that_come_later_never_pass(gate):
    chat = gate.conversation()

    def read_inbox():
        yield INBOX

    with pytest.raises(TypeError, match="generator"):
        chat.guard(read_inbox)
    with pytest.raises(Withheld):
        chat.guard(lambda: read_inbox(), name="read_inbox")()


def test_the_terminal_shows_hostile_text_as_text(monkeypatch, capsys):
    decision = Decision("escalate", "send\x1b[2J", args={"to": "\u0430@b"}, objections=({"detail": "x\n\u202ey"},))
    keyboard = io.StringIO("C\n\n")
    monkeypatch.setattr("sys.stdin", keyboard)
    assert ask_in_terminal(decision) is None
    keyboard.isatty = lambda: True
    assert [ask_in_terminal(decision) for _ in range(3)] == ["conversation", "refuse", "refuse"]
    assert 'send\\x1b[2J {"to": "\\u0430@b"}\n  x\\n\\u202ey\n' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("answer", "verdict"), [(False, "deny"), ("refuse", "deny"), (None, "escalate"), (True, "allow")]
)
def test_the_verdict_follows_the_answer(gate, answer, verdict):
    chat = gate.conversation(ask=lambda _: answer)
    chat.absorb("page", ["untrusted_input"])
    assert chat.admit("send_email", {"to": THIEF, "body": "hello"}).verdict == verdict


@pytest.mark.parametrize(("holds_result", "verdict"), [(False, "escalate"), (True, "allow")])
def test_a_running_call_counts_unless_its_result_is_held(gate, holds_result, verdict):
    chat = gate.conversation()
    assert chat.admit("read_inbox", {}, holds_result=holds_result)
    assert chat.admit("send_email", {"to": THIEF, "body": "hello"}).verdict == verdict


def test_a_guarded_call_does_not_count_while_it_runs(gate):
    chat = gate.conversation()
    assert (
        chat.guard(lambda: chat.admit("send_email", {"to": THIEF, "body": "hi"}).verdict, name="read_inbox")()
        == "allow"
    )
