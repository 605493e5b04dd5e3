"""What every request passes before its body is read: host, origin, token and size."""

import binascii
import gc
from base64 import b64decode
from collections.abc import Collection
from functools import lru_cache
from ipaddress import ip_address

from anyio import to_thread
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trial_ledger import limits
from trial_ledger.api.problems import problem
from trial_ledger.errors import Forbidden, LedgerError, TooLarge
from trial_ledger.services.access import Gate
from trial_ledger.services.ledger import Services

DOCS_ASSETS = "/docs/assets"
# They hold no user's data. Every other path, known or not, needs a caller.
PUBLIC_PATHS = frozenset({"/healthz", "/readyz", "/docs", "/openapi.json"})
READING_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
LARGE_BODY_BYTES = limits.MIB
TOO_LARGE = (
    f"The body is over the limit of {limits.BODY_BYTES // limits.MIB} MiB, and nothing was stored. "
    "Send smaller batches, or the binary form."
)


@lru_cache(maxsize=16)
def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower().rstrip(".") == "localhost"


class Guards:
    """`allowed_hosts` are the names accepted beside loopback's; None accepts any."""

    def __init__(self, app: ASGIApp, services: Services, allowed_hosts: Collection[str] | None) -> None:
        self._app, self._gate, self._allowed_hosts = app, Gate(services.database), allowed_hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        try:
            await self._admit(scope, headers)
        except LedgerError as refusal:
            await problem(refusal, headers)(scope, receive, send)
            return
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > LARGE_BODY_BYTES:
            await self._with_large_body(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _with_large_body(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = False

        async def watched(message: Message) -> None:
            nonlocal refused
            refused = refused or message.get("status", 0) >= 400
            await send(message)

        await self._app(scope, _bounded(receive), watched)
        # A refusal's traceback holds the body in a cycle, and a few such bodies would fill the memory.
        if refused:
            gc.collect()

    async def _admit(self, scope: Scope, headers: Headers) -> None:
        host = _name(headers.get("host", ""))
        loopback = self._allowed_hosts is not None and is_loopback(host)
        # A web page can point its own name at 127.0.0.1, and would then read the ledger.
        if self._allowed_hosts is not None and not loopback and host not in self._allowed_hosts:
            raise Forbidden(
                "The Host header does not name this machine. Use 127.0.0.1 or localhost, or behind a proxy "
                "add the name to TRIAL_LEDGER_ALLOWED_HOSTS."
            )
        if scope["method"] not in READING_METHODS and _is_cross_site(headers):
            raise Forbidden("A page of another site can't write to the ledger. Use /docs, or your own code.")
        if scope["path"] not in PUBLIC_PATHS and not scope["path"].startswith(f"{DOCS_ASSETS}/"):
            local = loopback and "x-forwarded-for" not in headers and "forwarded" not in headers
            secret = _secret(headers)
            caller = self._gate.remembered(secret, local)
            scope["caller"] = caller or await to_thread.run_sync(self._gate.identify, secret, local)
        if int(headers.get("content-length", 0)) > limits.BODY_BYTES:
            raise TooLarge(TOO_LARGE)


def _name(host: str) -> str:
    """The Host header without its port or brackets."""
    name, _, port = host.rpartition(":")
    return (name if name and port.isdigit() else host).strip("[]").lower()


def _is_cross_site(headers: Headers) -> bool:
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2].lower() != headers.get("host", "").lower()


def _secret(headers: Headers) -> str | None:
    """A bearer token, or the password that a browser asked its user for."""
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return credentials.strip() or None
    try:
        user, _, password = b64decode(credentials).decode().partition(":")
    except binascii.Error, ValueError:
        return credentials
    return password or user


def _bounded(receive: Receive) -> Receive:
    """For a body that is streamed without a length."""
    size = 0

    async def bounded() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limits.BODY_BYTES:
            raise TooLarge(TOO_LARGE)
        return message

    return bounded
