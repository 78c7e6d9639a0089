import ssl
import subprocess
import threading
import traceback

import pytest
from conftest import INBOX, http

from tidegate import Gate, Refusal, TidegateError, Withheld

ALLOW = {"id": "d", "verdict": "allow", "reasons": [], "message": "", "objections": [], "args": {}}


def refusal_from(gate):
    with pytest.raises(Refusal) as refusal:
        gate.conversation().guard(lambda: pytest.fail("ran"), name="echo")()
    return refusal.value


def test_an_unreachable_service_is_a_deny(dead_url):
    refusal = refusal_from(Gate(dead_url, "secret"))
    assert refusal.code == "service_unreachable"
    assert dead_url in refusal.decision.fault
    assert dead_url not in str(refusal)


def test_a_wrong_credential_is_a_deny(gate):
    assert refusal_from(Gate(gate.url, "wrong")).code == "unauthenticated"


def test_a_whole_allow_passes(broken):
    assert broken({"admit": http(ALLOW)}).conversation().admit("echo", {})


@pytest.mark.parametrize(
    "reply",
    [
        b"not http\r\n",
        http(b"<html>"),
        http(b"\xff\xfe\xfd"),
        http(b"[" * 100_000),
        http([ALLOW]),
        http({"verdict": "allow"}),
        http({**ALLOW, "verdict": "ALLOW"}),
        http({**ALLOW, "args": {"other": 1}}),
        http(ALLOW, 500),
        http(ALLOW)[:-5],
    ],
    ids=range(10),
)
def test_a_garbled_reply_is_a_deny(broken, reply):
    assert refusal_from(broken({"admit": reply})).code == "service_garbled"


def test_a_reply_that_never_ends_is_a_deny(serve):
    hung_up = threading.Event()

    def drip(request, _):
        try:
            request.wfile.write(b"HTTP/1.0 200 OK\r\nX: ")
            while not hung_up.wait(0.02):
                request.wfile.write(b"x")
        except OSError:
            hung_up.set()
        return b""

    assert refusal_from(Gate(serve(drip), "secret", timeout=0.5)).code == "service_timeout"
    assert hung_up.wait(60)


@pytest.mark.parametrize("reply", [b"", http({}), http({"error": {"code": "store_full", "message": "full"}}, 503)])
@pytest.mark.parametrize("fails", [False, True])
def test_what_could_not_be_reported_is_withheld(broken, reply, fails):
    @broken({"results": reply}).conversation().guard
    def read_inbox():
        if fails:
            raise LookupError(INBOX)
        return INBOX

    with pytest.raises(Withheld) as withheld:
        read_inbox()
    assert INBOX not in "".join(traceback.format_exception(withheld.value))


def test_a_result_past_the_services_limit_is_withheld(gate):
    with pytest.raises(Withheld) as withheld:
        gate.conversation().observe("read_inbox", {}, "x" * 17 * 2**20)
    assert "larger than" in withheld.value.fault


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_no_redirect_is_followed(serve, status):
    reached = []
    elsewhere = serve(lambda request, _: reached.append(request.path) or http(ALLOW))
    url = serve(lambda *_: http(ALLOW, status, f"Location: {elsewhere}/\r\n"))
    assert "redirect" in refusal_from(Gate(url, "secret")).decision.fault
    assert reached == []


def test_no_proxy_variable_is_read(gate, host_credential, serve, monkeypatch):
    reached = []
    proxy = serve(lambda request, _: reached.append(request.path) or http({}))
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        for spelling in (name, name.upper()):
            monkeypatch.setenv(spelling, "" if name == "no_proxy" else proxy)
    assert Gate(gate.url, host_credential).conversation().admit("echo", {})
    assert reached == []


def test_a_certificate_is_checked_before_the_credential_is_sent(serve, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run([*make.split(), *files], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cert, key)
    seen = []
    url = serve(lambda request, _: seen.append(request.headers["Authorization"]) or http({}), context)
    assert "CERTIFICATE_VERIFY_FAILED" in refusal_from(Gate(url, "secret")).decision.fault
    assert seen == []
    refusal_from(Gate(url, "secret", tls=ssl.create_default_context(cafile=cert)))
    assert seen == ["Bearer secret"]


@pytest.mark.parametrize(
    ("url", "credential", "complaint"),
    [
        (None, "secret", "TIDEGATE_URL"),
        ("https://gate.example", None, "TIDEGATE_CREDENTIAL"),
        ("gate.example:7878", "secret", "must start with"),
        ("https://gate.example:port", "secret", "does not parse"),
        ("https://me:secret@gate.example", "secret", "no user"),
        ("http://gate.example", "secret", "use https"),
        ("https://gate.example", "secret\r\nX: y", "one word"),
    ],
)
def test_bad_settings_are_named_before_anything_is_sent(url, credential, complaint):
    with pytest.raises(TidegateError, match=complaint) as error:
        Gate(url, credential)
    assert "secret" not in str(error.value)
