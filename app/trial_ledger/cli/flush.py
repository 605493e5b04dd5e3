"""trial-ledger flush: delivers what processes left in the spool, and settles refused trials."""

import json
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from trial_ledger import settings
from trial_ledger.cli.options import AsJson, Url
from trial_ledger.errors import InvalidInput, Refused

if TYPE_CHECKING:
    from trial_ledger.client.ledger import Ledger

SHOWN = 20


def flush(
    project: Annotated[
        str | None, typer.Argument(metavar="[PROJECT]", help="Default: every project in the spool.")
    ] = None,
    url: Url = None,
    retry: Annotated[bool, typer.Option("--retry", help="Send the refused trials again.")] = False,
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="FIELD=VALUE",
            help="Send them again with this change. status=failed counts them without results; "
            "id=null gives them new ids.",
        ),
    ] = None,
    discard: Annotated[bool, typer.Option("--discard", help="Delete the refused trials for good.")] = False,
    timeout: Annotated[float, typer.Option(min=0, help="Seconds to wait for a ledger that is down.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Deliver this machine's spooled trials, and list refusals.

    Exits 1 while a refused trial is missing from the count.

    \b
    Example:
      trial-ledger flush
      trial-ledger flush momentum --set periods_per_year=252
    """
    from trial_ledger.client.destination import resolve
    from trial_ledger.client.ledger import Ledger
    from trial_ledger.client.spool import spools

    if discard and (retry or changes):
        raise InvalidInput("--discard deletes what --retry and --set would send. Use one or the other.")
    fields = dict(map(_change, changes or ())) if retry or changes else None
    destination, known = resolve(url).name, spools(settings.home())
    names = (
        [project] if project else sorted(spool.project for spool in known if spool.destination == destination)
    )
    results = [_settle(Ledger(name, url, timeout=timeout), fields, discard) for name in names]
    elsewhere = [
        {"url": spool.destination, "project": spool.project}
        for spool in known
        if spool.destination != destination and spool.is_waiting()
    ]
    if as_json:
        print(json.dumps({"url": destination, "projects": results, "elsewhere": elsewhere}, indent=2))
    else:
        _show(destination, results, elsewhere)
    if any(not refusal["counted"] for result in results for refusal in result["refused"]):
        sys.exit(1)


def _change(text: str) -> tuple[str, Any]:
    field, equals, value = text.partition("=")
    if not equals:
        raise InvalidInput(f"--set {text!r}: Write it as FIELD=VALUE, such as periods_per_year=252.")
    with suppress(ValueError):
        return field, json.loads(value)
    return field, value


def _settle(ledger: Ledger, changes: dict[str, Any] | None, discard: bool) -> dict[str, Any]:
    # Only what the user could have seen listed: this flush may set aside more.
    discarded = ledger.refused() if discard else []
    for refusal in discarded:
        refusal.discard()
    try:
        delivery = ledger.flush() if changes is None else ledger.retry_refused(**changes)
    except Refused:
        delivery = ledger.flush()
    shown = ("id", "name", "family", "counted", "error")
    return {
        "project": ledger.project,
        **{count: getattr(delivery, count) for count in ("recorded", "repeats", "retried")},
        "discarded": len(discarded),
        "refused": [{key: getattr(refusal, key) for key in shown} for refusal in ledger.refused()],
    }


def _show(destination: str, results: list[dict[str, Any]], elsewhere: list[dict[str, str]]) -> None:
    from trial_ledger.render.words import harmless

    lines = []
    for result in results:
        refused = result["refused"]
        counts = {
            "recorded": result["recorded"],
            "of them re-runs": result["repeats"],
            "held already": result["retried"],
            "discarded": result["discarded"],
            "refused": len(refused),
        }
        if any(counts.values()):
            lines.append(
                f"{result['project']}: " + ", ".join(f"{n:,} {what}" for what, n in counts.items() if n)
            )
        for refusal in refused[:SHOWN]:
            fate = "counted as failed" if refusal["counted"] else "NOT COUNTED"
            lines.append(f"  {refusal['name'] or refusal['id'] or 'unreadable'} ({fate}): {refusal['error']}")
        if len(refused) > SHOWN:
            lines.append(f"  and {len(refused) - SHOWN:,} more, which --json lists")
    if any(result["refused"] for result in results):
        lines.append("Send those not counted again with --retry or --set FIELD=VALUE; --discard deletes all.")
    lines = lines or [f"Nothing is waiting for {destination}."]
    lines += [
        f"Trials of {other['project']} wait for {other['url']}: pass that as --url." for other in elsewhere
    ]
    print(*map(harmless, lines), sep="\n")
