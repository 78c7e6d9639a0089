"""One request to the service. `http.client` reads no proxy variable and follows no redirect."""

import http.client
import ipaddress
import json
import math
import re
import socket
import ssl
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import closing, suppress
from threading import Event, Thread
from typing import Any
from urllib.parse import urlsplit

from ._errors import TidegateError

MAX_REPLY_BYTES = 32 * 1024 * 1024


def checked_credential(credential: str, name: str) -> str:
    """Takes it as read from a file, with a BOM or a line end. The error never quotes it."""
    bare = credential.lstrip("\ufeff").strip()
    if not re.fullmatch(r"[!-~]+", bare):
        raise TidegateError("invalid_input", f"{name} must be one word of printable ASCII")
    return bare


def garbled(why: str) -> TidegateError:
    return TidegateError("service_garbled", f"the service's reply {why}")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Transport:
    def __init__(self, url: str, timeout: float, tls: ssl.SSLContext | None, allow_http: bool) -> None:
        try:
            parts = urlsplit(url.strip())
            self._host, self._port = parts.hostname or "", parts.port
        except ValueError:
            raise TidegateError("invalid_input", "url has a host or port that does not parse") from None
        if parts.scheme not in ("http", "https") or not re.fullmatch(r"[^\x00-\x20\x7f]+", self._host):
            raise TidegateError("invalid_input", "url must start with http:// or https:// and name a host")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise TidegateError("invalid_input", "url must have no user, password, query or fragment")
        if parts.scheme == "http" and not (allow_http or _is_loopback(self._host)):
            raise TidegateError(
                "invalid_input", f"http would show the credential on its way to {self._host}; use https or allow_http"
            )
        if not 0 < timeout < math.inf:
            raise TidegateError("invalid_input", "timeout must be a positive number of seconds")
        self.url = parts.geturl().rstrip("/")
        self._base = parts.path.rstrip("/")
        self._timeout = timeout
        self._tls = (tls or ssl.create_default_context()) if parts.scheme == "https" else None

    def post(self, path: str, credential: str, body: Mapping[str, object]) -> dict[str, Any]:
        """Never retries: a request that got no reply may still have spent a budget or an approval."""
        payload = json.dumps(body, allow_nan=False, separators=(",", ":")).encode()
        headers = {"Authorization": f"Bearer {credential}", "Content-Type": "application/json"}
        connection = self._connection()
        outcome: Future[tuple[int, bytes]] = Future()
        sockets: list[socket.socket] = []
        given_up = Event()

        def exchange() -> None:
            try:
                with closing(connection):
                    connection.connect()
                    sockets.append(connection.sock)
                    if given_up.is_set():
                        return
                    # A service that refuses a large body hangs up early, and its reply says why.
                    with suppress(BrokenPipeError, ConnectionResetError):
                        connection.request("POST", self._base + path, payload, headers)
                    with connection.getresponse() as response:
                        outcome.set_result((response.status, response.read(MAX_REPLY_BYTES + 1)))
            except Exception as cause:
                outcome.set_exception(cause)

        # A socket's timeout starts again at each byte and leaves out the name look-up. This one covers it all.
        Thread(target=exchange, name="tidegate-request", daemon=True).start()
        try:
            return _reply_of(*outcome.result(self._timeout))
        except TimeoutError:
            given_up.set()
            for opened in sockets:
                with suppress(OSError):
                    opened.shutdown(socket.SHUT_RDWR)
            raise TidegateError("service_timeout", f"{self.url} gave no reply in {self._timeout:g} s") from None
        except (OSError, UnicodeError) as cause:
            raise TidegateError("service_unreachable", f"cannot reach {self.url}: {cause}") from None
        except http.client.HTTPException as cause:
            raise garbled(f"is not HTTP ({type(cause).__name__})") from None

    def _connection(self) -> http.client.HTTPConnection:
        if self._tls:
            return http.client.HTTPSConnection(self._host, self._port or 443, timeout=self._timeout, context=self._tls)
        return http.client.HTTPConnection(self._host, self._port or 80, timeout=self._timeout)


def _reply_of(status: int, body: bytes) -> dict[str, Any]:
    if 300 <= status < 400:
        raise garbled(f"is a redirect ({status}), which is never followed")
    if len(body) > MAX_REPLY_BYTES:
        raise garbled(f"is over {MAX_REPLY_BYTES} bytes")
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        raise garbled(f"(status {status}) is not JSON") from None
    match reply:
        case dict() if 200 <= status < 300:
            return reply
        case {"error": {"code": str(code), "message": str(message)}} if re.fullmatch(r"[a-z_]{1,64}", code):
            raise TidegateError(code, message)
    raise garbled(f"(status {status}) is not one of Tidegate's")
