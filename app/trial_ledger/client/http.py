"""A service over HTTP."""

import encodings.idna  # noqa: F401  The first connection would import it, on the sender's thread.
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from trial_ledger import errors, wire
from trial_ledger.client.destination import MALFORMED, Destination
from trial_ledger.schemas.base import Problem
from trial_ledger.schemas.listing import TrialDetail, TrialPage, TrialQuery
from trial_ledger.schemas.records import RecordIn
from trial_ledger.schemas.report import Report, ReportOptions
from trial_ledger.schemas.trials import BatchResult, Outcome, Receipt

if TYPE_CHECKING:
    from trial_ledger.schemas.audit import Verification

# A report on a large ledger takes its time.
TIMEOUT = httpx.Timeout(600, connect=5)
PASSING = (408, 429, 500, 502, 503, 504)
REFUSALS = {
    kind.status: kind
    for kind in (
        *(errors.Unauthenticated, errors.Forbidden, errors.NotFound),
        *(errors.Conflict, errors.TooLarge, errors.InvalidInput),
    )
}


class Http:
    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._opened: tuple[httpx.Client, int] | None = None
        self._client()

    def _client(self) -> httpx.Client:
        # A forked child must not talk on its parent's sockets.
        if (opened := self._opened) is None or opened[1] != os.getpid():
            self._opened = opened = _new_client(self._destination), os.getpid()
        return opened[0]

    @contextmanager
    def _exchange(self, method: str, path: str, **request: Any) -> Iterator[httpx.Response]:
        try:
            with self._client().stream(method, f"/v1/{path}", **request) as response:
                if not response.is_success:
                    raise self._error(response)
                yield response
        except httpx.RequestError as error:
            raise errors.Unavailable(
                f"{self._destination.name} does not answer ({str(error) or type(error).__name__}). "
                "Check the URL, and that the service is running."
            ) from None

    def _error(self, response: httpx.Response) -> errors.LedgerError:
        status = response.status_code
        try:
            detail = Problem.model_validate_json(response.read()).detail
        except ValidationError:
            detail = f"{self._destination.name} answered {status} {response.reason_phrase}. Check the URL."
        return (
            errors.Unavailable(detail)
            if status in PASSING
            else REFUSALS.get(status, errors.LedgerError)(detail)
        )

    def _call[Model: BaseModel](self, model: type[Model], method: str, path: str, **request: Any) -> Model:
        with self._exchange(method, path, **request) as response:
            try:
                return model.model_validate_json(response.read())
            except ValidationError:
                raise errors.LedgerError(
                    f"{self._destination.name} does not answer as a Trial Ledger does. Check the URL."
                ) from None

    def send(self, project: str, trials: Sequence[dict[str, Any]], timeout: float) -> list[Outcome]:
        try:
            return self._call(
                BatchResult,
                "POST",
                _path(project, "trials/batch"),
                content=wire.encode_batch(trials),
                headers={"Content-Type": wire.MEDIA_TYPE},
                timeout=httpx.Timeout(timeout, connect=TIMEOUT.connect),
            ).results
        except errors.TooLarge as error:
            # A proxy in front may take less than the service does.
            if len(trials) == 1:
                return [Outcome(status=error.status, error=str(error))]
            half = len(trials) // 2
            return self.send(project, trials[:half], timeout) + self.send(project, trials[half:], timeout)

    def record(self, project: str, request: RecordIn) -> Receipt:
        body = request.model_dump(mode="json", exclude_none=True)
        return self._call(Receipt, "POST", _path(project, request.path), json=body)

    def report(self, project: str, options: ReportOptions) -> Report:
        return self._call(Report, "GET", _path(project, "report"), params=_query(options))

    def page(self, project: str, options: ReportOptions) -> str:
        with self._exchange("GET", _path(project, "report.html"), params=_query(options)) as response:
            return response.read().decode()

    def dataset_report(self, dataset: str, options: ReportOptions) -> Report:
        return self._call(Report, "GET", f"datasets/{_segment(dataset)}/report", params=_query(options))

    def trials(self, project: str, query: TrialQuery) -> TrialPage:
        return self._call(TrialPage, "GET", _path(project, "trials"), params=_query(query))

    def get(self, project: str, id: str) -> TrialDetail:
        return self._call(TrialDetail, "GET", _path(project, f"trials/{_segment(id)}"))

    def export(self, project: str) -> Iterator[bytes]:
        return self._download(_path(project, "export"))

    def trials_csv(self, project: str) -> Iterator[bytes]:
        return self._download(_path(project, "trials.csv"))

    def _download(self, path: str) -> Iterator[bytes]:
        with self._exchange("GET", path) as response:
            yield from response.iter_bytes()

    def verify(self, project: str, receipts: Sequence[str]) -> Verification:
        from trial_ledger.schemas.audit import Verification

        return self._call(Verification, "GET", _path(project, "verify"), params={"receipt": receipts})

    def public_key(self) -> str:
        from trial_ledger.schemas.audit import PublicKey

        return self._call(PublicKey, "GET", "key").public_key

    def close(self) -> None:
        opened, self._opened = self._opened, None
        if opened and opened[1] == os.getpid():
            opened[0].close()


def _new_client(destination: Destination) -> httpx.Client:
    try:
        url = httpx.URL(destination.url)
    except httpx.InvalidURL:
        raise errors.InvalidInput(MALFORMED) from None
    return httpx.Client(
        # Without the password, since httpx logs each request's URL.
        base_url=destination.name,
        auth=(url.username, url.password) if url.userinfo and not destination.token else None,
        headers={"Authorization": f"Bearer {destination.token}"} if destination.token else None,
        timeout=TIMEOUT,
        # A transport of our own takes no proxy from the environment.
        transport=httpx.HTTPTransport(verify=url.scheme == "https") if _is_this_machine(url.host) else None,
    )


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return f".{host}".rstrip(".").endswith(".localhost")


def _segment(text: str) -> str:
    return quote(text, safe="").replace(".", "%2E")


def _path(project: str, rest: str) -> str:
    return f"projects/{_segment(project)}/{rest}"


def _query(model: BaseModel) -> dict[str, Any]:
    return model.model_dump(exclude_defaults=True)
